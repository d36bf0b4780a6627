/* Single instructions that C cannot express. */
#ifndef PTAP_MACHINE_RUNTIME_PROCESSOR_H
#define PTAP_MACHINE_RUNTIME_PROCESSOR_H

#include "machine/abi/registers.h"

/* No routine is needed to go anywhere with every register intact: a jump does that. */
#define PTAP_MACHINE_LEAP 0

static inline void ptap_machine_prepare_to_write(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

static inline uint64_t ptap_machine_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* For each round of a loop that waits for another processor. */
static inline void ptap_machine_relax(void)
{
    __asm__ volatile("pause");
}

/* Compiled code needs the direction flag clear. Clears it, and returns it if it was set. */
static inline uint64_t ptap_machine_follow_convention(void)
{
    uint64_t flags;
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; pop %0; lea 128(%%rsp), %%rsp; cld"
                     : "=r"(flags)
                     :
                     : "memory");
    return flags & PTAP_DIRECTION_FLAG;
}

/* Sets again what ptap_machine_follow_convention() has cleared, if that was anything. */
static inline void ptap_machine_leave_convention(void)
{
    __asm__ volatile("std" ::: "memory");
}

#endif
