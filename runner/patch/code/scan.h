/* Finding transfers and addresses in code by their bytes alone. The functions are the
   architecture's. */
#ifndef PTAP_RUNNER_PATCH_CODE_SCAN_H
#define PTAP_RUNNER_PATCH_CODE_SCAN_H

#include "binary/elf/instruction.h"
#include "machine/patch/scan.h"

enum crossing_kind {
    CROSSING_JUMP,
    CROSSING_CALL,
    CROSSING_ADDRESS, /* an instruction that puts the address in a register or in memory */
    CROSSING_POINTER, /* a word of data that has the address, or happens to */
    CROSSING_CERTAIN, /* a landing pad, or an address at which a thread has been seen to go on */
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

/* These report whatever looks like a far-reaching transfer or an address, or like a short transfer.
   Some finds are mere chance. `is_fixed`: the code runs where it was linked. */
void scan_long(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
               const struct crossing_search *search);
void scan_short(const uint8_t *bytes, size_t size, uint64_t address,
                const struct crossing_search *search);

/* The source that scan_long() reports for an instruction that takes an address. */
uint64_t scan_source_of(const struct instruction *instruction);
/* Whether arithmetic follows on the register into which the instruction at that source has put an
   address. */
bool scan_computes_from(struct binary *binary, uint64_t source);

#endif
