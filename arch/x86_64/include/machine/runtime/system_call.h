/* A system call without libc. It returns what the kernel does: an error is negative. */
#ifndef PTAP_MACHINE_RUNTIME_SYSTEM_CALL_H
#define PTAP_MACHINE_RUNTIME_SYSTEM_CALL_H

#include "machine/abi/calls.h"

static inline long ptap_call_kernel(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static inline long ptap_call_kernel_with_five(long number, long first, long second, long third,
                                              long fourth, long fifth)
{
    register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = fifth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
