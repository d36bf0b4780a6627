/* Writing jumps into a paused space, and taking them out. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H
#define PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H

#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/threads/tracees.h"

/* The stretch of code that a plan changes, without the plan and with it. */
struct drawing {
    uint64_t address;
    size_t size;
    const uint8_t *original;
    uint8_t *patched; /* the caller frees it */
};

/* For a plan whose stub is installed. False if its object has no such bytes. */
bool patches_draw(const struct mapping *mapping, uint32_t number, struct drawing *drawing);
/* With their stubs installed and the injection ended. False if the memory cannot be written. */
bool patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes);
/* Whether the code still has any of the jumps or traps that were put in it. */
bool patches_are_there(const struct space *space, const struct mapping *mapping);
/* If it fails, some may still lead to their stubs. */
bool patches_remove(struct supervisor *supervisor, struct space *space, struct failure *failure);
/* For a space whose patches are not known: all that may have one is made what its file has. */
void patches_wipe(struct space *space);

#endif
