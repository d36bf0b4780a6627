/* Moving an instruction so that it can lie anywhere. What it used to count from its own address, it
   takes from a *literal*: a word of data nearby. */
#ifndef PTAP_ARCH_AARCH64_PATCH_OPERANDS_H
#define PTAP_ARCH_AARCH64_PATCH_OPERANDS_H

#include "arch/aarch64/patch/assembly.h"

/* Whether it needs a literal, and which: a call's return address, or the address of an operand. */
bool operands_literal(const struct instruction *instruction, uint64_t *value);
/* Adds an instruction that is no transfer. `literal` is an offset. */
void operands_add_moved(struct assembler *code, const struct instruction *instruction,
                        uint32_t literal);

/* How many of the instructions after the first must follow it at once: those up to the store of a
   load-exclusive. */
unsigned operands_count_bound(const uint8_t *bytes, size_t size);

enum {
    MOST_BOUND = 15,
};

#endif
