/* The padding between units, which any unit nearby may use. A byte belongs for good to the first
   unit that uses it, so units can be planned and patched one at a time. */
#ifndef PTAP_RUNNER_PATCH_CODE_PADDING_H
#define PTAP_RUNNER_PATCH_CODE_PADDING_H

#include "machine/patch/jumps.h"
#include "runner/patch/code/unit.h"
#include "support/table.h"

enum {
    MOST_PADDING = 64,
};

/* Who has which bytes of one binary's padding. */
struct padding {
    struct binary *binary;
    struct table owners; /* by address: a unit's start, plus one */
};

/* How many bytes of padding start at `address`, where code that does not fall through has ended. */
size_t padding_length(struct binary *binary, uint64_t address);

bool padding_is_free(const struct padding *padding, const struct unit *unit, uint64_t address);
void padding_claim(struct padding *padding, const struct unit *unit, uint64_t address);

/* Claims JUMP_SIZE bytes that follow some other unit and start in [lowest, highest]. Returns
   their address, or 0. */
uint64_t padding_borrow(struct padding *padding, const struct unit *unit, uint64_t lowest,
                        uint64_t highest);

#endif
