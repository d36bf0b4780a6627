/* Single instructions that C cannot express. */
#ifndef PTAP_MACHINE_RUNTIME_PROCESSOR_H
#define PTAP_MACHINE_RUNTIME_PROCESSOR_H

#include "machine/abi/registers.h"

/* The routine that goes anywhere with every register intact, which no branch can. */
extern const char ptap_leap[] __attribute__((visibility("hidden")));
#define PTAP_MACHINE_LEAP ptap_leap

static inline void ptap_machine_prepare_to_write(const void *address)
{
    __asm__("prfm pstl1keep, [%0]" : : "r"(address));
}

static inline uint64_t ptap_machine_cycles(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

/* For each round of a loop that waits for another processor. Most take no time over `yield`. */
static inline void ptap_machine_relax(void)
{
    __asm__ volatile("isb");
}

/* Compiled code asks nothing of the flags at a call, so there is nothing to clear or to set again.
 */
static inline uint64_t ptap_machine_follow_convention(void)
{
    return 0;
}

static inline void ptap_machine_leave_convention(void)
{
}

#endif
