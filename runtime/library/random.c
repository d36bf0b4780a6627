/* SplitMix64, with a state for each context so that threads share nothing once they have begun. */
#include "runtime/library/random.h"

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

uint32_t ptap_random_below(struct ptap_context *context, uint32_t bound)
{
    static struct ptap_state_key key;
    static uint64_t streams;
    uint64_t *state = ptap_state(context, &key, sizeof *state);
    if (!state)
        return 0;
    if (!*state)
        *state = mix(ptap_host_fact(context, PTAP_FACT_SEED) +
                     __atomic_add_fetch(&streams, 1, __ATOMIC_RELAXED));
    *state += 0x9e3779b97f4a7c15ULL;
    return (uint32_t)((unsigned __int128)mix(*state) * bound >> 64);
}
