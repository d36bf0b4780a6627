/* Seeded choices, the same on every machine. Each thread has a sequence of its own. */
#ifndef PTAP_TESTSUITE_PROPERTIES_RANDOM_H
#define PTAP_TESTSUITE_PROPERTIES_RANDOM_H

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ONE_OF(array) ((array)[choose(COUNT_OF(array))])

static _Thread_local uint64_t random_state;

static inline unsigned choose(unsigned count)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (random_state >> 33) % count;
}

/* Of any magnitude and either sign, and often next to a power of two. */
static inline int64_t any_number(void)
{
    uint64_t bits = (uint64_t)choose(1U << 31) << 33;
    bits ^= (uint64_t)choose(1U << 31) << 2;
    unsigned shift = choose(64);
    uint64_t number = choose(3) ? bits >> shift : (1ULL << shift) + choose(3) - 1;
    return (int64_t)(choose(3) ? number : -number);
}

#endif
