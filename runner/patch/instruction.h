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
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct transfer, or an address that it mentions, or 0 */
    uint8_t length, flow, flags;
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

typedef void instruction_found(void *data, uint64_t source, uint64_t target);

/* Without decoding, finds whatever looks like a far-reaching direct transfer into [start, end),
   or like a short one. Some finds are mere chance. */
void instruction_scan_long(const uint8_t *bytes, size_t size, uint64_t address, uint64_t start,
                           uint64_t end, instruction_found *found, void *data);
void instruction_scan_short(const uint8_t *bytes, size_t size, uint64_t address, uint64_t start,
                            uint64_t end, instruction_found *found, void *data);

enum {
    JUMP_SIZE = 5,
    HOP_SIZE = 2, /* a short jump, and how far it reaches from its end */
    HOP_REACH = 127,
};

#endif
