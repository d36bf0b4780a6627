/* x86-64 for the user host's own files: system calls, and the processor state that only they read.
 */
#ifndef PTAP_RUNTIME_USER_KERNEL_X86_64_H
#define PTAP_RUNTIME_USER_KERNEL_X86_64_H

#include "runtime/user/x86_64.h"

/* Every system call that a handler can make. The runner checks a seccomp filter against them. */
enum ptap_call {
    PTAP_CALL_RT_SIGACTION = 13,
    PTAP_CALL_RT_SIGPROCMASK = 14,
    PTAP_CALL_RT_SIGRETURN = 15, /* only the program's own */
    PTAP_CALL_SCHED_YIELD = 24,
    PTAP_CALL_FUTEX = 202,
    /* Only where the vDSO cannot serve. */
    PTAP_CALL_CLOCK_GETTIME = 228,
    PTAP_CALL_GETCPU = 309,
    /* Only where the process may ask the kernel. */
    PTAP_CALL_GETUID = 102,
    PTAP_CALL_GETGID = 104,
    PTAP_CALL_GETEUID = 107,
    PTAP_CALL_GETEGID = 108,
    PTAP_CALL_GETPPID = 110,
    PTAP_CALL_GETPGRP = 111,
    PTAP_CALL_GETSID = 124,
    PTAP_CALL_PRCTL = 157,
    PTAP_CALL_ARCH_PRCTL = 158,
    PTAP_CALL_TGKILL = 234,
    /* Only in the supervisor. */
    PTAP_CALL_OPEN = 2,
    PTAP_CALL_CLOSE = 3,
    /* Only outside the target. */
    PTAP_CALL_PREAD = 17,
    PTAP_CALL_PWRITE = 18,
};

#define PTAP_OPEN_TO_READ 02000000 /* O_RDONLY | O_CLOEXEC */

/* Where a system call has its number, and where it leaves the address that follows it. */
#define PTAP_CALL_NUMBER PTAP_RAX
#define PTAP_CALL_RETURN PTAP_RCX

/* clone, fork, vfork and clone3. */
static inline bool ptap_call_clones(long number)
{
    return number == 56 || number == 57 || number == 58 || number == 435;
}

static inline long ptap_call_kernel(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void ptap_machine_relax(void)
{
    __asm__ volatile("pause");
}

static inline bool ptap_machine_store(uint64_t address, uint8_t byte)
{
    __asm__ volatile goto(PTAP_MAY_FAULT("movb %1, (%0)", fault)
                          :
                          : "r"(address), "q"(byte)
                          : "memory"
                          : fault);
    return true;
fault:
    return false;
}

#define PTAP_DIRECTION_FLAG 0x400

/* Compiled code needs the direction flag clear. Returns what it was. */
static inline uint64_t ptap_machine_go_forward(void)
{
    uint64_t flags;
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; pop %0; lea 128(%%rsp), %%rsp; cld"
                     : "=r"(flags)
                     :
                     : "memory");
    return flags & PTAP_DIRECTION_FLAG;
}

static inline void ptap_machine_go_backward(void)
{
    __asm__ volatile("std" ::: "memory");
}

/* The arithmetic flags, from what lahf and seto left. */
static inline uint64_t ptap_machine_flags(uint32_t saved)
{
    return (saved >> 8 & 0xff) | (saved & 1) << 11;
}

#endif
