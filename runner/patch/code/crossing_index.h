/* Scanning a whole binary for crossings, and the index that serves when there are many questions.
 */
#ifndef PTAP_RUNNER_PATCH_CODE_CROSSING_INDEX_H
#define PTAP_RUNNER_PATCH_CODE_CROSSING_INDEX_H

#include "abi/types.h"
#include "runner/patch/code/scan.h"

enum {
    MOST_TABLE_ENTRIES = 65536,
};

struct indexed_crossing {
    uint64_t target;
    uint64_t source : 61, kind : 3;
};

/* It leaves out the calls and pointers that lead to where a run of code starts. */
struct crossing_index {
    VECTOR(struct indexed_crossing) crossings; /* by target */
    struct ptap_range code;
    /* A bit for each byte of the code: whether it could be a case in any function's table of
       distances. NULL until the index is made. */
    uint8_t *cases;
};

/* Reports each far-reaching way into the search's stretch, from inside it too. */
void crossings_scan(struct binary *binary, const struct crossing_search *search);

/* It makes none if the code spans more than 4 GiB. */
void crossing_index_make(struct crossing_index *index, struct binary *binary);

static inline bool crossing_index_is_made(const struct crossing_index *index)
{
    return index->cases;
}

/* Like crossings_scan(), in the order of the targets. */
void crossing_index_find(const struct crossing_index *index, const struct crossing_search *search);
bool crossing_index_may_have_case(const struct crossing_index *index, struct ptap_range range);
void crossing_index_release(struct crossing_index *index);

#endif
