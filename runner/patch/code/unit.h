/* A unit: one run of code, as a rule a function, with the padding after it. It is decoded, planned
   and patched as a whole. A function that has no room for its own jumps is joined with its
   neighbours, which are then the parts of one unit. */
#ifndef PTAP_RUNNER_PATCH_CODE_UNIT_H
#define PTAP_RUNNER_PATCH_CODE_UNIT_H

#include "binary/elf/instruction.h"

#define UNIT_NOWHERE SIZE_MAX

struct unit {
    uint64_t start, end; /* without the padding */
    const uint8_t *bytes;
    VECTOR(struct instruction) instructions;
    size_t code_count; /* after these comes the padding, as instructions of the least size */
    bool known;        /* false: nothing says where it begins or what leads into it */
};

struct unit_part {
    uint64_t start, end;
    bool known;
};

/* The bounds that unit_decode() gives to the unit around `address`. */
bool unit_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);
/* Decodes as far as it can. False if there is no code at `address`. */
bool unit_decode(struct binary *binary, uint64_t address, struct unit *unit);
bool unit_decode_part(struct binary *binary, struct unit_part part, struct unit *unit);
/* Decodes only the first instructions that have `least_size` bytes. False, with nothing to release,
   unless all are ordinary ones that go on to the next. */
bool unit_decode_head(struct binary *binary, struct unit_part function, size_t least_size,
                      struct unit *head);
void unit_release(struct unit *unit);

/* For code that nothing describes: how far control surely runs on from `address`, up to `limit`. */
uint64_t unit_run_end(struct binary *binary, uint64_t address, uint64_t limit);

/* Finds the part around `address`, and returns whether it is known. If not, it is one instruction.
 */
bool unit_find_part(struct binary *binary, uint64_t address, struct unit_part *part);
/* These find the neighbouring function. False unless only padding lies between the two. */
bool unit_next_part(struct binary *binary, struct unit_part part, struct unit_part *next);
bool unit_previous_part(struct binary *binary, struct unit_part part, struct unit_part *previous);
/* `next` is the decoded part that follows the unit's last. */
void unit_append(struct unit *unit, const struct unit *next);

/* The index of the instruction that starts at `address`, or UNIT_NOWHERE. */
size_t unit_find(const struct unit *unit, uint64_t address);
/* The index of the target of a direct jump that stays in its function, or UNIT_NOWHERE. */
size_t unit_jump_target(const struct unit *unit, const struct instruction *instruction);
/* For each instruction, whether one of the unit's own jumps leads to it. The caller frees it. */
bool *unit_jump_targets(const struct unit *unit);

#endif
