/* A compiled regular expression, as translator/regex/ makes it and the runtime runs it. */
#ifndef PTAP_RUNTIME_REGEX_PROGRAM_H
#define PTAP_RUNTIME_REGEX_PROGRAM_H

#include "abi/types.h"

enum ptap_regex_operation {
    PTAP_REGEX_BYTE,  /* takes a byte of the set `first` */
    PTAP_REGEX_SPLIT, /* goes on at `first` and, less gladly, at `second` */
    PTAP_REGEX_JUMP,  /* to `first` */
    PTAP_REGEX_SAVE,  /* the position, as bound `first`: group n has 2n and 2n + 1 */
    PTAP_REGEX_BEGIN,
    PTAP_REGEX_END,
    PTAP_REGEX_MATCH,
};

struct ptap_regex_step {
    uint16_t operation, first, second;
};

struct ptap_regex_set {
    uint64_t bits[4];
};

static inline bool ptap_regex_set_has(const struct ptap_regex_set *set, unsigned char byte)
{
    return set->bits[byte / 64] >> byte % 64 & 1;
}

/* The first states of the deterministic automaton. The final zero leads to one of the first two. */
enum {
    PTAP_REGEX_REJECTED,
    PTAP_REGEX_ACCEPTED,
    PTAP_REGEX_START,
};

/* The automaton only says whether there is a match. The steps find the groups, and stand in for an
   automaton that would be too large. */
struct ptap_regex {
    const uint8_t *classes;      /* of each byte */
    const uint16_t *transitions; /* by state, then class; or NULL */
    const struct ptap_regex_step *steps;
    const struct ptap_regex_set *sets;
    uint32_t class_count, step_count;
    uint32_t group_count; /* with the whole match */
};

/* For each step: a mark, a thread in each of two lists, and a place on the stack. */
static inline size_t ptap_regex_workspace_size(const struct ptap_regex *regex)
{
    size_t thread = 1 + 2 * (size_t)regex->group_count;
    return sizeof(uint32_t) * ((regex->step_count + 2) * (1 + 2 * thread + 2));
}

#endif
