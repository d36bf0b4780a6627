/* arm64 instructions, as far as control flow and fixed addresses go. Each is one word, which
   `struct instruction` keeps in `encoding.word`. operation.h says what one does to registers.

   instruction_decode() gives adrp no target, since a page is the address of nothing. In a binary,
   instruction_at() gives the whole address to the addition, load or store that completes it. So
   a64_relative_form(), and not a flag, says whether an instruction must change when it is moved. */
#ifndef PTAP_ARCH_AARCH64_BINARY_INSTRUCTION_H
#define PTAP_ARCH_AARCH64_BINARY_INSTRUCTION_H

#include "arch/aarch64/binary/registers.h"
#include "binary/elf/instruction.h"

enum {
    A64_SIZE = 4,
    A64_PAGE_BITS = 12, /* adrp counts in 4 kB, whatever the size of the kernel's pages */
};

#define A64_NOP 0xd503201fU

static inline uint32_t a64_field(uint32_t word, unsigned lowest, unsigned bits)
{
    return word >> lowest & ((1U << bits) - 1);
}

static inline int64_t a64_signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

/* The ways in which an instruction counts from its own address. */
enum a64_relative_form {
    A64_ABSOLUTE,
    A64_RELATIVE_JUMP,    /* b, bl: 128 MB each way */
    A64_RELATIVE_BRANCH,  /* b.cond, bc.cond, cbz, cbnz: 1 MB */
    A64_RELATIVE_TEST,    /* tbz, tbnz: 32 kB */
    A64_RELATIVE_COMPARE, /* cb<cond>, of Armv9.6: 1 kB */
    A64_RELATIVE_LITERAL, /* ldr, ldrsw, prfm: 1 MB */
    A64_RELATIVE_ADDRESS, /* adr: 1 MB */
    A64_RELATIVE_PAGE,    /* adrp: 4 GB */
};

enum a64_relative_form a64_relative_form(uint32_t word);
/* What an instruction of one of those forms refers to when it lies at `address`. */
uint64_t a64_relative_target(uint32_t word, uint64_t address);
/* Makes it refer to `target` from `address`. False if that is out of its reach. */
bool a64_retarget(uint32_t *word, uint64_t address, uint64_t target);

/* Any other access to memory between a load-exclusive and its store may make the store fail, each
   time that the loop comes round. */
static inline bool a64_is_exclusive(uint32_t word)
{
    return (word & 0x3fa00000) == 0x08000000 || (word & 0xbfa00000) == 0x88200000;
}

static inline bool a64_is_load_exclusive(uint32_t word)
{
    return a64_is_exclusive(word) && a64_field(word, 22, 1);
}

/* A store-exclusive, or clrex. */
static inline bool a64_ends_exclusive(uint32_t word)
{
    return (a64_is_exclusive(word) && !a64_field(word, 22, 1)) || (word & 0xfffff0ff) == 0xd503305f;
}

static inline bool a64_is_bti(uint32_t word)
{
    return (word & 0xffffff3f) == 0xd503241f;
}

/* paciasp or pacibsp, which sign x30 with the stack pointer. Each also serves as `bti c`, and so is
   an INSTRUCTION_LANDING. */
static inline bool a64_signs_link(uint32_t word)
{
    return (word & 0xffffffbf) == 0xd503233f;
}

/* autiasp or autibsp. */
static inline bool a64_authenticates_link(uint32_t word)
{
    return (word & 0xffffffbf) == 0xd50323bf;
}

/* Of an indirect jump, an indirect call or a return: whether its goal is signed, as for retaa. */
static inline bool a64_goal_is_signed(uint32_t word)
{
    return a64_field(word, 11, 1);
}

/* Of the same: the register that holds the goal. */
static inline unsigned a64_goal_register(uint32_t word)
{
    bool is_signed_return = a64_field(word, 21, 4) == 2 && a64_goal_is_signed(word);
    return is_signed_return ? A64_LINK : a64_field(word, 5, 5);
}

/* What instruction_decode() makes of the word. Every word is some instruction. */
struct instruction a64_summarize(uint32_t word, uint64_t address);
/* False if the address is not aligned, or the file has no such bytes. */
bool a64_word_at(const struct binary *binary, uint64_t address, uint32_t *word);

#endif
