/* Where a C library keeps a thread's descriptor. */
#ifndef PTAP_MACHINE_RUNTIME_THREADS_H
#define PTAP_MACHINE_RUNTIME_THREADS_H

#include "abi/types.h"

/* Whether pthread_self() returns `self` in the thread that has this pointer. In glibc and in musl
   the descriptor ends there. Its size depends on the version, but no two lie within a page. */
static inline bool ptap_machine_is_pthread(uint64_t self, uint64_t thread_pointer)
{
    return thread_pointer - self < 4096;
}

#endif
