/* A unit: one run of code, as a rule a function, with the padding after it. It is decoded, planned
   and patched as a whole. */
#ifndef PTAP_RUNNER_PATCH_UNIT_H
#define PTAP_RUNNER_PATCH_UNIT_H

#include "runner/patch/crossings.h"

#define UNIT_NOWHERE SIZE_MAX

struct unit {
    uint64_t start, end; /* without the padding */
    const uint8_t *bytes;
    VECTOR(struct instruction) instructions;
    size_t code_count; /* after these comes the padding, as one instruction a byte */
    bool known;        /* false: nothing says where it begins or what leads into it */
};

/* The bounds that unit_decode() gives to the unit around `address`. */
bool unit_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);
/* Decodes as far as it can. False if there is no code at `address`. */
bool unit_decode(struct binary *binary, uint64_t address, struct unit *unit);
void unit_release(struct unit *unit);

/* The index of the instruction that starts at `address`, or UNIT_NOWHERE. */
size_t unit_find(const struct unit *unit, uint64_t address);
/* Likewise for the target of a direct jump. */
size_t unit_jump_target(const struct unit *unit, const struct instruction *instruction);
/* For each instruction, whether one of the unit's own jumps leads to it. The caller frees it. */
bool *unit_jump_targets(const struct unit *unit);

/* Sets `entered[i]` for each instruction that control may reach other than from the one before it
   or by one of the unit's own direct jumps. */
void unit_find_entrances(const struct unit *unit, struct crossings *crossings, bool *entered);

#endif
