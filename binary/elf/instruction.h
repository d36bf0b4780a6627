/* A machine instruction, as far as resolving probe points and patching care. The functions that are
   not inline are the architecture's. */
#ifndef PTAP_BINARY_ELF_INSTRUCTION_H
#define PTAP_BINARY_ELF_INSTRUCTION_H

#include "binary/elf/binary.h"
#include "machine/binary/instruction.h"
#include "support/vector.h"

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to `target`, or on to the next instruction */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_HALT, /* it always faults */
};

enum instruction_flag {
    INSTRUCTION_FILLER = 1,  /* what an assembler pads with: a nop or a breakpoint */
    INSTRUCTION_FIXED = 2,   /* it cannot run at another address */
    INSTRUCTION_NO_STEP = 4, /* it may enter the kernel, or upset the code of a step */
    INSTRUCTION_LANDING = 8, /* it marks the target of an indirect branch */
    INSTRUCTION_SYSTEM_CALL = 16,
    INSTRUCTION_ADDRESS = 32,  /* it computes `target`, and does not read what is there */
    INSTRUCTION_RELATIVE = 64, /* `target` is an operand that counts from the instruction */
    /* Its flow is FLOW_NEXT, yet no compiler counts on its going on: a breakpoint, for example. */
    INSTRUCTION_STOPS = 128,
    INSTRUCTION_UNLIKELY = 256, /* it is the kernel's alone, unknown, or what zeros decode as */
    /* The decoder leaves these two to whoever knows the function's bounds. */
    INSTRUCTION_FIRST = 512,   /* of a function */
    INSTRUCTION_LEAVES = 1024, /* it jumps out of its function */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct transfer, or any constant that may be an address, or 0 */
    uint16_t flags;
    uint8_t length, flow;
    struct instruction_encoding encoding;
};

static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->length;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static inline bool instruction_is_direct_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

/* Whether the next instruction can be reached only by a transfer from elsewhere. */
static inline bool instruction_ends_flow(const struct instruction *instruction)
{
    return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_BRANCH &&
           !instruction_is_call(instruction);
}

/* Whether compiled code goes on at the next instruction, at once or after a call. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
    return !instruction_ends_flow(instruction) && !(instruction->flags & INSTRUCTION_STOPS);
}

static inline bool instruction_is_nop(const struct instruction *instruction)
{
    return (instruction->flags & (INSTRUCTION_FILLER | INSTRUCTION_STOPS)) == INSTRUCTION_FILLER;
}

/* Where a direct call, jump or branch leads; 0 for any other instruction. */
static inline uint64_t instruction_destination(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction_is_direct_jump(instruction)
               ? instruction->target
               : 0;
}

/* The fixed address that the instruction computes or accesses; or 0. */
static inline uint64_t instruction_reference(const struct instruction *instruction)
{
    return instruction->flags & (INSTRUCTION_ADDRESS | INSTRUCTION_RELATIVE) ? instruction->target
                                                                             : 0;
}

/* Decodes bytes that lie at `address`. Any long constant is taken for a possible address. */
bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction);
/* Decodes a binary's code. A constant is an INSTRUCTION_ADDRESS only in a program that runs where
   it was linked. */
bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction);

/* Declares `each`, which is each instruction from `start` up to `end` in turn. */
#define INSTRUCTION_EACH(each, binary, start, end)                                                 \
    for (struct instruction each = {.address = (start)};                                           \
         instruction_end(&(each)) < (end) &&                                                       \
         instruction_at(binary, instruction_end(&(each)), &(each));)

/* Whether it is a call whose callee replaces the return address, and so jumps by returning. */
bool instruction_is_disguised_jump(const struct binary *binary, const struct instruction *call);

/* Whether it is the call by which -fsplit-stack runs its function's body on a new stack. The body
   then returns to the callee, and that to a second return instruction. `previous` is the address of
   the instruction before the call. */
bool instruction_grows_stack(const struct binary *binary, const struct instruction *call,
                             uint64_t previous);

/* In a Go function, the first instruction after the check that may restart it on a larger stack;
   `entry` itself if it has none. */
uint64_t go_after_stack_check(const struct binary *binary, uint64_t entry);

/* The function that a call of `address` reaches: that itself, unless a linker has put a veneer
   there to cover the rest of a long distance. */
uint64_t binary_past_veneer(struct binary *binary, uint64_t address);

/* An instruction that leads to a function through the global offset table. */
struct import {
    const char *name;
    uint64_t start, end; /* of the stub, up to the end of its jump; or of the one instruction */
    bool is_call;        /* rather than a jump */
    bool is_doubtful;    /* it has no place: some call may be of this function or of another */
};

typedef VECTOR(struct import) import_list;

/* These add to a vector on the heap: the stubs of the procedure linkage table; and the calls and
   jumps that do without it, as under -fno-plt, whether they read the table or a register. */
void binary_plt_stubs(struct binary *binary, import_list *imports);
void binary_got_calls(struct binary *binary, import_list *imports);

#endif
