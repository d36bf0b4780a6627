/* A system call without libc. It returns what the kernel does: an error is negative. */
#ifndef PTAP_MACHINE_RUNTIME_SYSTEM_CALL_H
#define PTAP_MACHINE_RUNTIME_SYSTEM_CALL_H

#include "machine/abi/calls.h"

/* The kernel clears all of SVE's registers at a system call, but for their parts that are v0 to
   v31. This keeps them. */
__attribute__((visibility("hidden"))) long ptap_call_keeping_vectors(long first, long second,
                                                                     long third, long fourth,
                                                                     long fifth, long number);

static inline long ptap_call_kernel(long number, long first, long second, long third, long fourth)
{
    return ptap_call_keeping_vectors(first, second, third, fourth, 0, number);
}

static inline long ptap_call_kernel_with_five(long number, long first, long second, long third,
                                              long fourth, long fifth)
{
    return ptap_call_keeping_vectors(first, second, third, fourth, fifth, number);
}

#endif
