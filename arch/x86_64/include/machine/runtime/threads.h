/* Where a C library keeps a thread's descriptor. */
#ifndef PTAP_MACHINE_RUNTIME_THREADS_H
#define PTAP_MACHINE_RUNTIME_THREADS_H

#include "abi/types.h"

/* Whether pthread_self() returns `self` in the thread that has this pointer, in glibc or in musl.
 */
static inline bool ptap_machine_is_pthread(uint64_t self, uint64_t thread_pointer)
{
    return self == thread_pointer;
}

#endif
