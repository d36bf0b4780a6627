/* Direct jumps and calls into a stretch of code, found without decoding the whole binary. */
#ifndef PTAP_RUNNER_PATCH_CROSSINGS_H
#define PTAP_RUNNER_PATCH_CROSSINGS_H

#include "binary/binary.h"
#include "runner/patch/instruction.h"
#include "support/vector.h"

struct transfer {
    uint64_t source, target;
};

/* For one binary. The rest starts zeroed. */
struct crossings {
    struct binary *binary;
    VECTOR(struct transfer) transfers; /* by target, once `indexed` */
    unsigned queries;
    bool indexed;
};

/* Reports each transfer from outside [start, end) to after its start. `source` is somewhere in the
   instruction. A few are mere chance: crossings_confirm() tells. */
void crossings_find(struct crossings *crossings, uint64_t start, uint64_t end,
                    instruction_found *found, void *data);

/* Whether there really is a direct jump at `source`. */
bool crossings_confirm(const struct crossings *crossings, uint64_t source, uint64_t target);

#endif
