/* What the code cache's blocks and its prologue agree on. No branch goes far without a register, so
   a thread arrives at any `next` with the first pair pushed, and the instruction before it pops
   that pair. */
#ifndef PTAP_ARCH_AARCH64_CODECACHE_SEARCH_H
#define PTAP_ARCH_AARCH64_CODECACHE_SEARCH_H

#include "arch/aarch64/patch/assembly.h"
#include "runner/codecache/move.h"

/* The offsets of the prologue's first words, and of its first code. */
enum {
    PROLOGUE_TRAMPOLINE = 0,
    PROLOGUE_SPACE_KEY = 8,
    PROLOGUE_KEY_TABLE = 16,
    PROLOGUE_GATE = 24,
    PROLOGUE_LEAP = 32,
    PROLOGUE_SIZE_OF_CACHE = 40,
    /* With the first pair pushed: calls the trampoline with the record in x30, and goes on at x16
       unless that sends the thread elsewhere. */
    PROLOGUE_WAY_OUT = 48,
};

/* The offset of a field from the address of its struct ptap_thread. */
#define IN_THREAD(offset) ((offset) + PTAP_THREAD_SIZE)

static inline struct assembler assembler_for(struct block_output *output, struct origin origin)
{
    return (struct assembler){&output->bytes, output->origins, output->address - output->base,
                              origin};
}

/* Loads one of the prologue's words. */
void emit_prologue_load(struct assembler *code, unsigned to, uint32_t offset);
/* With both pairs pushed: leaves the address of the struct ptap_thread in x17, or 0. It changes x15
   and x30. */
void emit_thread_search(struct assembler *code);

#endif
