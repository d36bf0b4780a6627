/* A machine instruction, as far as patching cares. */
#ifndef PTAP_RUNNER_PATCH_INSTRUCTION_H
#define PTAP_RUNNER_PATCH_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to `target`, or on to the next */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_HALT,
};

enum instruction_flag {
    INSTRUCTION_FILLER = 1,    /* what an assembler pads with */
    INSTRUCTION_FIXED = 2,     /* it cannot run at another address */
    INSTRUCTION_NO_STEP = 4,   /* it may enter the kernel, or upset the code of a step */
    INSTRUCTION_LANDING = 8,   /* it marks the target of an indirect branch */
    INSTRUCTION_BACKWARD = 16, /* it sets the direction flag */
    INSTRUCTION_ADDRESS = 32,  /* it puts `target` in a register */
    INSTRUCTION_SYSTEM_CALL = 64,
    /* These two are set in a unit. */
    INSTRUCTION_FIRST = 128,  /* of a function */
    INSTRUCTION_LEAVES = 256, /* it jumps out of its function */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct transfer, or an address that it mentions, or 0 */
    uint16_t flags;
    uint8_t length, flow;
    uint8_t relative_field; /* the offset of 32 bits that count from its end, or 0 */
    uint8_t opcode_offset;  /* of a short branch's opcode, or an indirect call's operand */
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

/* These are the architecture's. */

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction);

enum crossing_kind {
    CROSSING_JUMP,
    CROSSING_CALL,
    CROSSING_ADDRESS, /* an instruction that puts the address in a register or in memory */
    CROSSING_POINTER, /* a word of data that has the address, or happens to */
    CROSSING_CERTAIN, /* a landing pad, or a place where a thread has been seen to go on */
};

/* A way to `target`. The source is somewhere in the instruction, if there is one. */
struct crossing {
    uint64_t source, target;
    enum crossing_kind kind;
};

/* A search for ways into [start, end). */
struct crossing_search {
    uint64_t start, end;
    void (*found)(void *data, struct crossing crossing);
    void *data;
};

/* Without decoding, finds whatever looks like a far-reaching transfer or an address, or like a
   short transfer. Some finds are mere chance. `is_fixed`: the code runs where it was linked. */
void instruction_scan_long(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
                           const struct crossing_search *search);
void instruction_scan_short(const uint8_t *bytes, size_t size, uint64_t address,
                            const struct crossing_search *search);

/* Whether arithmetic follows on the register into which an instruction has put an address. `source`
   is where instruction_scan_long() finds that instruction, two bytes or more into some code. */
bool instruction_computes_from(const uint8_t *source, size_t size);

enum {
    JUMP_SIZE = 5,
    HOP_SIZE = 2, /* a short jump, and how far it reaches from its end */
    HOP_REACH = 127,
};

#endif
