/* Where a C library keeps a thread's descriptor. */
#ifndef PTAP_MACHINE_RUNTIME_THREADS_H
#define PTAP_MACHINE_RUNTIME_THREADS_H

#include "abi/types.h"

/* What pthread_self() returns, in glibc and in musl. */
static inline uint64_t ptap_machine_pthread(uint64_t thread_pointer)
{
    return thread_pointer;
}

#endif
