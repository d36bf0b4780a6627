/* The heap: a stretch of the shared mapping, handed out from the front. */
#include "runtime/user/internal.h"

void *ptap_host_allocate(size_t size)
{
    struct ptap_user_host *host = &ptap_user_host;
    uint64_t used = LOAD(&host->heap_used), rounded = (size + 63) & ~(uint64_t)63;
    do {
        if (rounded < size || rounded > host->heap_size - used)
            return NULL;
    } while (!__atomic_compare_exchange_n(&host->heap_used, &used, used + rounded, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return host->heap + used;
}

bool ptap_host_has_drained_machine(void)
{
    return false;
}
