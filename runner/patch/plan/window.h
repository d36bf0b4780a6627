/* A window: a run of whole instructions that is overwritten, and runs in a stub instead. The
   functions are the architecture's. */
#ifndef PTAP_RUNNER_PATCH_PLAN_WINDOW_H
#define PTAP_RUNNER_PATCH_PLAN_WINDOW_H

#include "abi/types.h"
#include "machine/binary/instruction.h"
#include "machine/patch/jumps.h"
#include "support/text.h"

/* Whether each instruction has room for a jump, so that no window has more than one. */
#define WINDOWS_ARE_SINGLE ((int)JUMP_SIZE <= (int)INSTRUCTION_LEAST_SIZE)

enum window_kind {
    WINDOW_JUMP,
    WINDOW_HOP, /* it is too small for a jump, and leads to one in spare bytes nearby */
    WINDOW_TRAP,
};

struct window {
    uint64_t start;
    struct window_route route;
    uint32_t size, stub_offset;
    uint8_t kind;
    /* A bit for each part of the jump's distance at which an instruction began. Those parts are
       chosen to trap where they can be, so that a way in that nobody foresaw is not fatal. It is
       always 0 where no instruction is shorter than a jump. */
    uint8_t guards;
};

/* How many bytes from its start the window counts on. It may be more than it overwrites. */
size_t window_span(const struct window *window);
/* Lists all that is overwritten for the window, itself first. Returns how many pieces there are. */
size_t window_pieces(const struct window *window, struct ptap_range pieces[WINDOW_MOST_PIECES]);
/* The address of the jump by which the window leaves the program's code. */
uint64_t window_jump(const struct window *window);
/* Whether that jump, or a hop on the way to it other than the first, is at `address`. */
bool window_passes(const struct window *window, uint64_t address);
/* Draws the way from the window to `landing`, a run-time address, over a copy of the binary's code
   from `base` on. */
void window_draw(const struct window *window, uint64_t landing, uint64_t bias, uint8_t *code,
                 uint64_t base);
/* Adds words for the way to the window's jump, each phrase after a comma; or none. */
void window_describe_route(const struct window *window, struct text *text);

#endif
