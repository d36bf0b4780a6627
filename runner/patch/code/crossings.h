/* The ways into a stretch of code from outside it, found without decoding the whole binary. */
#ifndef PTAP_RUNNER_PATCH_CODE_CROSSINGS_H
#define PTAP_RUNNER_PATCH_CODE_CROSSINGS_H

#include "binary/elf/binary.h"
#include "runner/patch/code/scan.h"
#include "support/vector.h"

/* The crossings of one binary. All but `binary` starts zeroed. */
struct crossings {
    struct binary *binary;
    VECTOR(struct crossing) transfers; /* of every kind; by target, once `indexed` */
    VECTOR(struct crossing) seen;      /* by target */
    unsigned queries;
    bool indexed;
    bool knows_recovery;
    uint64_t recovery; /* binary_recovery_callee() */
};

/* Reports each way from outside the search's stretch to after its start. A few are mere chance. */
void crossings_find_all(struct crossings *crossings, const struct crossing_search *search);
/* Reports only the direct jumps and calls. `source` is somewhere in the instruction. */
void crossings_find(struct crossings *crossings, uint64_t start, uint64_t end,
                    void (*found)(void *data, uint64_t source, uint64_t target), void *data);

/* Whether there really is a direct jump at `source`. */
bool crossings_confirm(const struct crossings *crossings, uint64_t source, uint64_t target);
/* Whether decoding shows that no instruction at the crossing's source names its target. */
bool crossings_refute(const struct crossings *crossings, struct crossing crossing);

/* Adds an address at which a thread will go on, or has gone on. False if it was known already. */
bool crossings_add_seen(struct crossings *crossings, uint64_t address);
size_t crossings_count_seen(const struct crossings *crossings, uint64_t start, uint64_t end);

#endif
