/* The choice of one unit's windows while it is being made. */
#ifndef PTAP_RUNNER_PATCH_PLAN_CHOOSER_H
#define PTAP_RUNNER_PATCH_PLAN_CHOOSER_H

#include "runner/patch/code/padding.h"
#include "runner/patch/plan/choice.h"

/* Moving an ordinary instruction costs 1. */
enum {
    NO_STEP_COST = 8,
    REDIRECT_COST = 16,
};

struct former_choice {
    size_t index;
    struct choice before;
};

typedef VECTOR(size_t) index_list;

struct chooser {
    const struct unit *unit;
    struct padding *padding;
    VECTOR(struct ptap_range) reserved; /* spare bytes that cramped windows use */
    const struct instruction *instructions;
    size_t count;
    struct choice *choices;
    bool *barrier;        /* the instruction cannot be in the middle of a window */
    bool *taken;          /* it belongs to a hop or a trap, or must stay as it is */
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

/* Puts the instruction in some jump's window. It changes nothing if it fails. */
bool chooser_cover(struct chooser *chooser, size_t index);
/* Puts a run of instructions in one window. They must be movable, with no barrier after the first.
   It changes nothing if it fails. */
bool chooser_cover_run(struct chooser *chooser, size_t first, size_t last);
/* Takes back what has been covered since the journal had the length `mark`. */
void chooser_undo(struct chooser *chooser, size_t mark);
/* Makes a window that no other can join. */
void chooser_take(struct chooser *chooser, size_t first, size_t last, enum window_kind kind);

/* Adds the unit's own jumps to that instruction. */
void chooser_list_sources(const struct chooser *chooser, size_t index, index_list *list);
/* Whether the plan's variant allows a jump at `address`. */
bool chooser_allows_jump(const struct chooser *chooser, uint64_t address);
/* Whether the instruction is padding that another unit has used. */
bool chooser_is_borrowed(const struct chooser *chooser, size_t index);
/* Whether any of the bytes is in `reserved`. */
bool chooser_is_reserved(const struct chooser *chooser, uint64_t start, size_t size);
/* What it would cost to cover a run of instructions. */
unsigned chooser_cost(const struct chooser *chooser, size_t first, size_t last);
/* Moves `last` on until that instruction ends at or after `end`. False if no window can go so far.
 */
bool chooser_extend(const struct chooser *chooser, size_t *last, uint64_t end);
/* The first instruction of the window that has instruction `index`; `index` if no window has it. */
size_t chooser_head(const struct chooser *chooser, size_t index);

#endif
