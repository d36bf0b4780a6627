/* Many small changes to a paused space's memory, made with few system calls. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_CANVAS_H
#define PTAP_RUNNER_PTRACE_PATCHING_CANVAS_H

#include "runner/ptrace/threads/tracees.h"

/* All but `space` and `first` starts zeroed. */
struct canvas {
    const struct space *space;
    struct canvas *first; /* one whose changes must reach the space before this one's; or NULL */
    uint64_t start;
    size_t size, changed_start, changed_end;
    uint8_t *bytes;
    bool has_failed;
};

/* A copy of that memory, which lasts until the next call; or NULL. */
uint8_t *canvas_view(struct canvas *canvas, uint64_t address, size_t size);
/* Says that part of the last view has been changed. */
void canvas_touch(struct canvas *canvas, uint64_t address, size_t size);
void canvas_write(struct canvas *canvas, uint64_t address, const void *bytes, size_t size);
/* The same for memory that is filled in rising order, and is not read first. A gap after the last
   such write may be zeroed if it is shorter than this. */
#define CANVAS_LONGEST_GAP 16
void canvas_fill(struct canvas *canvas, uint64_t address, const void *bytes, size_t size);
/* Writes what is left. False if anything could not be written. */
bool canvas_finish(struct canvas *canvas);

#endif
