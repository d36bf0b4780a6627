/* What each probe costs, for -t. */
#include "runtime/core/handler.h"

static bool replace(uint64_t *word, uint64_t *expected, uint64_t value)
{
    return __atomic_compare_exchange_n(word, expected, value, true, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

void ptap_count_hit(struct ptap_probe_state *state, uint64_t start)
{
    uint64_t cycles = ptap_machine_cycles() - start;
    /* 0 stands for "no least yet", and a thread that moved can find the counter behind. */
    if ((int64_t)cycles <= 0)
        cycles = 1;
    __atomic_add_fetch(&state->hits, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&state->cycles, cycles, __ATOMIC_RELAXED);
    uint64_t least = __atomic_load_n(&state->least_cycles, __ATOMIC_RELAXED);
    while ((!least || cycles < least) && !replace(&state->least_cycles, &least, cycles))
        continue;
    uint64_t most = __atomic_load_n(&state->most_cycles, __ATOMIC_RELAXED);
    while (cycles > most && !replace(&state->most_cycles, &most, cycles))
        continue;
}
