#include "runtime/stacks/room.h"

static uint64_t bytes_used;

void *ptap_stack_allocate(size_t size)
{
    size = (size + 63) & ~(size_t)63;
    bool fits = __atomic_add_fetch(&bytes_used, size, __ATOMIC_RELAXED) <= PTAP_KNOWN_STACKS_SIZE;
    void *block = fits ? ptap_host_allocate(size) : NULL;
    if (fits && !block)
        __atomic_sub_fetch(&bytes_used, size, __ATOMIC_RELAXED);
    return block;
}

void *ptap_stack_allocate_once(void **slot, size_t size)
{
    void *block = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (PTAP_LIKELY(block))
        return block;
    void *made = ptap_stack_allocate(size);
    return __atomic_compare_exchange_n(slot, &block, made, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? made
               : block;
}
