/* The choice of one unit's windows while it is being made: what its three files share. */
#ifndef PTAP_RUNNER_PATCH_CHOOSER_H
#define PTAP_RUNNER_PATCH_CHOOSER_H

#include "runner/patch/plan.h"

/* Moving an ordinary instruction costs 1. */
enum {
    NO_STEP_COST = 8,
    REDIRECT_COST = 16,
};

struct former_choice {
    size_t index;
    struct choice before;
};

struct chooser {
    const struct unit *unit;
    struct padding *padding;
    VECTOR(struct ptap_range) pads; /* stones too */
    const struct instruction *instructions;
    size_t count;
    struct choice *choices;
    bool *barrier;        /* it cannot be in the middle of a window */
    bool *taken;          /* it belongs to a hop, a pad or a trap, or must stay as it is */
    size_t *first_source; /* lists of the jumps to each instruction, ending in UNIT_NOWHERE */
    size_t *next_source;
    VECTOR(struct former_choice) journal;
    unsigned attempts;
    bool is_crowded; /* see enum plan_variant */
};

static inline bool chooser_can_move(const struct chooser *chooser, size_t index)
{
    return !chooser->taken[index] && !(chooser->instructions[index].flags & INSTRUCTION_FIXED);
}

/* windows.c. The first two change nothing if they fail. */

/* Puts the instruction in some jump's window. */
bool chooser_cover(struct chooser *chooser, size_t index);
/* Puts these in one, which must be possible as far as they themselves go. */
bool chooser_cover_run(struct chooser *chooser, size_t first, size_t last);
bool chooser_allows_jump(const struct chooser *chooser, uint64_t address);
/* Whether it is padding that another unit has used. */
bool chooser_is_borrowed(const struct chooser *chooser, size_t index);
unsigned chooser_cost(const struct chooser *chooser, size_t first, size_t last);
/* Takes back what those two have done since the journal had this length. */
void chooser_undo(struct chooser *chooser, size_t mark);
/* Makes a window that no other can join. */
void chooser_take(struct chooser *chooser, size_t first, size_t last, enum window_kind kind);
/* Moves `last` on until that instruction ends at or after `end`. False if no window can go so far.
 */
bool chooser_extend(const struct chooser *chooser, size_t *last, uint64_t end);
/* The first instruction of its window; or itself. */
size_t chooser_head(const struct chooser *chooser, size_t index);

/* hops.c */

/* `follows_hook`: the instruction before it is to be covered too. */
bool hops_add(struct chooser *chooser, size_t index, bool follows_hook);

/* pads.c */

/* Takes five bytes that a hop at that address reaches. Returns their address, or 0. */
uint64_t pads_take(struct chooser *chooser, uint64_t hop);
bool pads_take_at(struct chooser *chooser, uint64_t start, size_t size);
bool pads_overlap(const struct chooser *chooser, uint64_t start, size_t size);

#endif
