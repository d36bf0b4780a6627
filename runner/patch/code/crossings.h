/* The ways into a stretch of code from outside it, found without decoding the whole binary. */
#ifndef PTAP_RUNNER_PATCH_CODE_CROSSINGS_H
#define PTAP_RUNNER_PATCH_CODE_CROSSINGS_H

#include "abi/types.h"
#include "binary/elf/binary.h"
#include "runner/patch/code/crossing_index.h"
#include "support/text.h"
#include "support/vector.h"

#define CROSSING_FOR_GOOD UINT64_MAX

/* An address at which a thread goes on, and when that was learnt: in which pause, or
 * CROSSING_FOR_GOOD. */
struct seen_crossing {
    uint64_t target, time;
};

/* The crossings of one binary. All but `binary` starts zeroed. */
struct crossings {
    struct binary *binary;
    struct crossing_index index;
    VECTOR(struct seen_crossing) seen; /* by target */
    unsigned queries;
    bool knows_recovery;
    uint64_t recovery; /* binary_recovery_callee() */
};

/* Reports each way from outside the search's stretch to after its start. A few are mere chance.
   Calls and pointers that lead to where a run of code starts may be left out. */
void crossings_find_all(struct crossings *crossings, const struct crossing_search *search);
/* The same with none left out. It scans the whole binary each time. */
void crossings_find_with_calls(struct binary *binary, const struct crossing_search *search);
/* Reports only the direct jumps. `source` is somewhere in the instruction. */
void crossings_find_jumps(struct crossings *crossings, uint64_t start, uint64_t end,
                          void (*found)(void *data, uint64_t source, uint64_t target), void *data);

/* Whether there really is a direct jump at `source`. */
bool crossings_confirm(const struct crossings *crossings, uint64_t source, uint64_t target);
/* Whether decoding shows that no instruction at the crossing's source names its target. */
bool crossings_refute(const struct crossings *crossings, struct crossing crossing);

/* Adds an address at which a thread will go on, or has gone on. False if it was known already. */
bool crossings_add_seen(struct crossings *crossings, uint64_t address, uint64_t time);
/* Forgets those in the range that were learnt before `time`. False if there are none. */
bool crossings_forget_seen(struct crossings *crossings, struct ptap_range range, uint64_t time);
/* Adds the addresses of those in the range to a key. */
void crossings_describe_seen(const struct crossings *crossings, struct ptap_range range,
                             struct text *key);

#endif
