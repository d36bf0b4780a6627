/* One flag for each thread, which takes no lock and costs a store, for events that are too frequent
   for an array. A thread that ends with its flag up may hand it on to a later one. */
#ifndef PTAP_RUNTIME_LIBRARY_THREAD_FLAG_H
#define PTAP_RUNTIME_LIBRARY_THREAD_FLAG_H

#include "runtime/core/context.h"

/* NULL after an error. */
#ifdef __KERNEL__
#define PTAP_THREAD_IDS (4 * 1024 * 1024) /* PID_MAX_LIMIT */

/* Here a context serves many threads. */
static inline bool *ptap_thread_flag(struct ptap_context *context)
{
    static bool *flags;
    bool *known = __atomic_load_n(&flags, __ATOMIC_ACQUIRE);
    if (!known) {
        bool *made = ptap_host_allocate(PTAP_THREAD_IDS);
        if (!made) {
            ptap_error(context, "out of memory for the threads' flags, check STP_MAXMEMORY");
            return NULL;
        }
        if (__atomic_compare_exchange_n(&flags, &known, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            known = made;
    }
    return known + ptap_host_fact(context, PTAP_FACT_TID) % PTAP_THREAD_IDS;
}
#else
static inline bool *ptap_thread_flag(struct ptap_context *context)
{
    static struct ptap_state_key key;
    return ptap_state(context, &key, sizeof(bool));
}
#endif

#endif
