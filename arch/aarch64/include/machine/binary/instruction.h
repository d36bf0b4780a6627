/* The sizes of instructions, and what the architecture's own files keep of each one. */
#ifndef PTAP_MACHINE_BINARY_INSTRUCTION_H
#define PTAP_MACHINE_BINARY_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INSTRUCTION_LEAST_SIZE = 4, /* every instruction starts at a multiple of this */
    INSTRUCTION_MOST_SIZE = 4,
    SLACK_MOST_SIZE = 0, /* of use after a segment of code: every instruction has room for a jump */
};

/* Portable code does not look inside. */
struct instruction_encoding {
    uint32_t word;
};

#endif
