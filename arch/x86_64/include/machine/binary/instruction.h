/* The sizes of instructions, and what the architecture's own files keep of each one. */
#ifndef PTAP_MACHINE_BINARY_INSTRUCTION_H
#define PTAP_MACHINE_BINARY_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INSTRUCTION_LEAST_SIZE = 1, /* every instruction starts at a multiple of this */
    INSTRUCTION_MOST_SIZE = 15,
    SLACK_MOST_SIZE = 144, /* of use after a segment of code: a short jump reaches no farther */
};

/* Portable code does not look inside. */
struct instruction_encoding {
    uint8_t relative_field; /* the offset of 32 bits that count from the instruction's end, or 0 */
    uint8_t opcode_offset;  /* of a short branch's opcode, or an indirect call's operand */
    bool sets_direction;    /* it sets the direction flag */
};

#endif
