/* The instructions with which moved code reaches the thread's slot, by way of GS. The slot holds a
   borrowed register, and the address at which to go on. */
#ifndef PTAP_ARCH_X86_64_CODECACHE_MOVE_H
#define PTAP_ARCH_X86_64_CODECACHE_MOVE_H

#include "arch/x86_64/patch/assembly.h"
#include "runner/codecache/move.h"

enum {
    MOVE_RAX = 0, /* as instructions number it */
};

/* Instructions with the operand %gs:OFFSET. */
void move_add_store(struct text *bytes, uint8_t number, int32_t offset);
void move_add_load(struct text *bytes, uint8_t number, int32_t offset);
void move_add_store_32(struct text *bytes, uint32_t value, int32_t offset);

void move_add_constant(struct text *bytes, uint8_t number, uint64_t value);

/* Calls the trampoline with that record, and goes on at the thread's `next`. */
void move_add_way_out(struct block_output *output, struct origin origin, uint32_t record);

#endif
