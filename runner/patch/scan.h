/* Finding transfers and addresses in code by their bytes alone. The functions are the
   architecture's. */
#ifndef PTAP_RUNNER_PATCH_SCAN_H
#define PTAP_RUNNER_PATCH_SCAN_H

#include "binary/elf/instruction.h"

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
