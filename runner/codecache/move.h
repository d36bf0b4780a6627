/* Moving instructions far from where they were, for blocks and for steps. Calls leave the return
   addresses that they always had. The functions that are not inline are the architecture's. */
#ifndef PTAP_RUNNER_CODECACHE_MOVE_H
#define PTAP_RUNNER_CODECACHE_MOVE_H

#include "binary/elf/instruction.h"
#include "machine/codecache/move.h"
#include "runner/codecache/block.h"

struct movable {
    struct instruction plain;
    movable_details full;
    const uint8_t *bytes;
    uint32_t exit; /* its callout's offset, or what `add_exit` takes; or 0 */
    uint32_t literal;
    /* How many of the next instructions must follow it with nothing of ptap's in between, as up to
       the store of a load-exclusive. */
    uint8_t bound;
    bool writes_memory;
    bool is_system_call; /* of the kind that the code cache makes */
};

struct mover {
    struct block_output *output;
    bool is_step; /* its exits lead to the output's `base`, and not to the trampoline */
    bool fresh;   /* nothing of the current instruction has happened yet */
    /* If it is not NULL, this adds an exit instead. */
    void (*add_exit)(const struct mover *mover, uint32_t exit);
};

static inline uint32_t move_offset(const struct block_output *output)
{
    return output->address - output->base + output->bytes.length;
}

static inline void move_add_origin(struct block_output *output, struct origin origin)
{
    origin.offset = move_offset(output);
    VECTOR_PUSH(output->origins, origin);
}

/* An origin from which a thread can be put back at the instruction, if it faults or has not begun.
 */
static inline struct origin move_origin_within(struct mover *mover, const struct movable *movable)
{
    enum origin_kind kind = mover->fresh                                 ? ORIGIN_BEFORE
                            : movable->plain.flags & INSTRUCTION_NO_STEP ? ORIGIN_NO_STEP
                                                                         : ORIGIN_MIDWAY;
    mover->fresh = false;
    return (struct origin){.original = movable->plain.address, .kind = kind};
}

/* Adds a callout, and returns its offset. */
static inline uint32_t move_add_record(struct block_output *output, struct ptap_callout *record)
{
    uint32_t offset = move_offset(output);
    record->unconventional = true;
    text_add_bytes(&output->bytes, record, sizeof *record);
    return offset;
}

bool movable_decode(struct movable *movable, const uint8_t *bytes, size_t size, uint64_t address);
bool movable_can_move(const struct movable *movable);
/* Adds the data that its code will need. */
void move_add_data(struct block_output *output, struct movable *movable);
void move_add_instruction(struct mover *mover, const struct movable *movable);
/* Goes on at the origin's `original`. */
void move_add_exit(const struct mover *mover, struct origin origin, uint32_t exit);

static inline void move_add_exit_to(const struct mover *mover, uint64_t target, uint32_t exit)
{
    VECTOR_PUSH(&mover->output->successors, target);
    move_add_exit(mover, (struct origin){.original = target, .kind = ORIGIN_BEFORE}, exit);
}

/* Adds a conditional branch whose goal is still open, and returns its end among the output's bytes;
   or 0, with nothing added, if it has no form that reaches across a block. */
size_t move_add_open_branch(struct block_output *output, const struct movable *movable);
/* Makes such a branch lead to what is added next. */
void move_land_branch(struct block_output *output, size_t end);

/* Adds a call of the trampoline. `origin` is for its first instruction. */
void move_add_hook_call(struct block_output *output, struct origin origin, uint32_t record);
/* Adds whatever must come just before a block's body that has no link's entry. */
void move_add_threshold(struct block_output *output, uint64_t address);
/* Adds traps up to a whole word. */
void move_align(struct block_output *output);

#endif
