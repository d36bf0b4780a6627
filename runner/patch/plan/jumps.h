/* Single jumps, relays and traps. The functions are the architecture's. */
#ifndef PTAP_RUNNER_PATCH_PLAN_JUMPS_H
#define PTAP_RUNNER_PATCH_PLAN_JUMPS_H

#include "runner/patch/code/unit.h"
#include "runner/patch/plan/choice.h"

bool jump_reaches(uint64_t from, uint64_t to);
/* Writes the JUMP_SIZE bytes of a jump that is to lie at `from`. */
void jump_write(uint8_t *bytes, uint64_t from, uint64_t to);
/* Reads JUMP_SIZE bytes that lie at `from`. False if they begin with neither a jump nor a hop. */
bool jump_read(const uint8_t *bytes, uint64_t from, uint64_t *to);
/* Writes the RELAY_SIZE bytes of a relay, which takes a jump on to any address. */
void jump_write_relay(uint8_t *bytes, uint64_t to);
/* Fills the bytes so that control traps wherever it enters them. */
void jump_write_traps(uint8_t *bytes, size_t size);
/* Whether a jump at `address` would need a guard that only a few stretches of addresses can give.
 */
bool jump_is_demanding(const struct unit *unit, const struct choice *choices, uint64_t address);

#endif
