/* Moving instructions far from where they were, for blocks and for steps. Relative operands borrow
   a register. The thread's slot, by way of GS, holds that register meanwhile, and the address at
   which to go on. Calls push the return addresses that they always had. */
#ifndef PTAP_ARCH_X86_64_CODECACHE_MOVE_H
#define PTAP_ARCH_X86_64_CODECACHE_MOVE_H

#include "arch/x86_64/patch/assembly.h"
#include "binary/elf/instruction.h"
#include "runner/codecache/block.h"

#include <Zydis/Zydis.h>

enum {
    MOVE_RAX = 0, /* as instructions number it */
};

struct movable {
    struct instruction plain;
    ZydisDecodedInstruction full;
    const uint8_t *bytes;
    uint32_t exit; /* for `add_way_out` */
    uint32_t literal;
    bool writes_memory;
};

struct mover {
    struct block_output *output;
    int32_t next, spill; /* offsets from the thread's context */
    bool fresh;          /* nothing of the current instruction has happened yet */
    /* Adds what runs once `next` is set. `origin` is for the first instruction added. */
    void (*add_way_out)(struct block_output *output, struct origin origin, uint32_t exit);
    /* If it is not NULL, this adds all of an exit instead. */
    void (*add_exit)(const struct mover *mover, uint32_t exit);
};

static inline uint32_t move_offset(const struct block_output *output)
{
    return output->address - output->base + output->bytes.length;
}

void move_add_origin(struct block_output *output, struct origin origin);

/* Instructions with the operand %gs:OFFSET. */
void move_add_store(struct text *bytes, uint8_t number, int32_t offset);
void move_add_load(struct text *bytes, uint8_t number, int32_t offset);
void move_add_jump(struct text *bytes, int32_t offset);
void move_add_store_32(struct text *bytes, uint32_t value, int32_t offset);

void move_add_constant(struct text *bytes, uint8_t number, uint64_t value);

bool movable_decode(struct movable *movable, const uint8_t *bytes, size_t size, uint64_t address);
bool movable_can_move(const struct movable *movable);
/* Adds the data that its code will need. */
void move_add_data(struct block_output *output, struct movable *movable);
void move_add_instruction(struct mover *mover, const struct movable *movable);

/* Goes on at the origin's `original`. */
void move_add_exit(const struct mover *mover, struct origin origin, uint32_t exit);
void move_add_exit_to(const struct mover *mover, uint64_t target, uint32_t exit);

#endif
