/* Writing arm64 code: what stubs and the code cache have in common. None of it changes a flag.

   Where such code needs registers it keeps the program's on the stack, always in the same places,
   so that an origin's `stack` says which are there:

       sp-16    the red zone
       sp-32    x16 and x30, the *first pair*
       sp-48    x15 and x17, the *second pair* */
#ifndef PTAP_ARCH_AARCH64_PATCH_ASSEMBLY_H
#define PTAP_ARCH_AARCH64_PATCH_ASSEMBLY_H

#include "arch/aarch64/binary/instruction.h"
#include "runner/patch/plan/plan.h"

enum {
    X15 = 15,
    X16,
    X17,
    X30 = 30,
    SP,       /* or the zero register, as the instruction has it */
    WORD = 8, /* of data */
    ONE_PAIR = PTAP_STUB_FRAME,
    TWO_PAIRS = ONE_PAIR + 2 * WORD,
    HOOK_CALL_RETURN = 4 * A64_SIZE,
    HOOK_CALL_SIZE = 5 * A64_SIZE,
};

/* Instructions with all their operands zero. */
#define TRAP 0xd4200000U /* brk */
#define JUMP 0x14000000U
#define IF_ZERO 0xb4000000U
#define IF_NOT_ZERO 0xb5000000U
#define IF_BIT_CLEAR 0x36000000U
#define IF_BIT_SET 0x37000000U
#define JUMP_TO_REGISTER 0xd61f0000U
#define CALL_REGISTER 0xd63f0000U
#define RETURN_TO_REGISTER 0xd65f0000U
#define LOAD_LITERAL 0x58000000U
#define ADDRESS 0x10000000U
#define PAGE_ADDRESS 0x90000000U
#define LOAD 0xf9400000U
#define LOAD_32 0xb9400000U
#define STORE 0xf9000000U
#define STORE_32 0xb9000000U
#define LOAD_PAIR 0xa9400000U
#define STORE_PAIR 0xa9000000U
#define PUSH_PAIR 0xa9800000U /* the base moves first */
#define POP_PAIR 0xa8c00000U  /* the base moves afterwards */
#define ADD_CONSTANT 0x91000000U
#define SUBTRACT_CONSTANT 0xd1000000U
#define ADD 0x8b000000U
#define SUBTRACT 0xcb000000U
#define OR 0xaa000000U
#define AND_NOT 0x8a200000U
#define EXCLUSIVE_OR 0xca000000U
#define READ_THREAD_POINTER 0xd53bd040U

/* An operation on two registers, or on one and a constant of 12 bits. */
static inline uint32_t on_registers(uint32_t opcode, unsigned to, unsigned left, unsigned right)
{
    return opcode | right << 16 | left << 5 | to;
}

static inline uint32_t on_constant(uint32_t opcode, unsigned to, unsigned left, uint32_t constant)
{
    return opcode | constant << 10 | left << 5 | to;
}

static inline uint32_t with_right_shifted(uint32_t word, unsigned bits)
{
    return word | bits << 10;
}

static inline uint32_t copy_of(unsigned to, unsigned from)
{
    return on_registers(OR, to, SP, from);
}

/* ubfx */
static inline uint32_t bits_of(unsigned to, unsigned from, unsigned lowest, unsigned count)
{
    return 0xd3400000 | lowest << 16 | (lowest + count - 1) << 10 | from << 5 | to;
}

/* A load or a store, at an offset that is a multiple of its size. */
static inline uint32_t at_offset(uint32_t opcode, unsigned value, unsigned base, uint32_t offset)
{
    return on_constant(opcode, value, base, offset >> (opcode >> 30));
}

static inline uint32_t on_pair(uint32_t opcode, unsigned first, unsigned second, unsigned base,
                               int offset)
{
    return opcode | (offset / WORD & 0x7f) << 15 | second << 10 | base << 5 | first;
}

static inline uint32_t on_bit(uint32_t opcode, unsigned tested, unsigned bit)
{
    return opcode | bit >> 5 << 31 | (bit & 31) << 19 | tested;
}

static inline uint32_t by_register(uint32_t opcode, unsigned goal)
{
    return opcode | goal << 5;
}

/* Code that is being written. Offsets are those of its origins. */
struct assembler {
    struct text *bytes;
    struct origins *origins;
    uint32_t start;       /* the offset of the first of the bytes */
    struct origin origin; /* of the next instruction */
};

static inline uint32_t here(const struct assembler *code)
{
    return code->start + code->bytes->length;
}

static inline struct assembler assembler_for_stub(struct plan *plan, struct origin origin)
{
    return (struct assembler){&plan->stub, &plan->origins, 0, origin};
}

/* Adds an instruction with its origin, and returns its offset. */
uint32_t emit(struct assembler *code, uint32_t word);
/* Likewise for one that counts from its own address to the offset `goal`. */
void emit_towards(struct assembler *code, uint32_t word, uint32_t goal);
/* Makes the instruction at offset `at` refer to `goal`. */
void aim(const struct assembler *code, uint32_t at, uint32_t goal);
void emit_constant(struct assembler *code, unsigned to, uint64_t value);
/* Push and pop the first pair, or the second if that is next. */
void emit_push(struct assembler *code);
void emit_pop(struct assembler *code);
/* Adds traps up to a whole word of data. */
void emit_alignment(struct assembler *code);

/* Adds a call of the trampoline, whose address is at the offset `trampoline`. */
void hook_call_add(struct assembler *code, uint32_t trampoline, uint32_t callout);

#endif
