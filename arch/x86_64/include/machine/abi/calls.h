/* The numbers of the system calls that the user host makes, or looks out for. */
#ifndef PTAP_MACHINE_ABI_CALLS_H
#define PTAP_MACHINE_ABI_CALLS_H

#include "abi/types.h"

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
    PTAP_CALL_GETSOCKNAME = 51,
    PTAP_CALL_GETPEERNAME = 52,
    PTAP_CALL_GETSOCKOPT = 55,
    PTAP_CALL_BRK = 12,
    PTAP_CALL_GETUID = 102,
    PTAP_CALL_GETGID = 104,
    PTAP_CALL_GETEUID = 107,
    PTAP_CALL_GETEGID = 108,
    PTAP_CALL_GETPPID = 110,
    PTAP_CALL_GETRUSAGE = 98,
    PTAP_CALL_GETPGRP = 111,
    PTAP_CALL_GETSID = 124,
    PTAP_CALL_PRCTL = 157,
    PTAP_CALL_ARCH_PRCTL = 158,
    PTAP_CALL_TGKILL = 234,
    PTAP_CALL_READLINKAT = 267,
    /* Only outside the target. */
    PTAP_CALL_PREAD = 17,
    PTAP_CALL_PWRITE = 18,
};

/* The calls that the hooks look out for: see abi/user/call_kinds.h. */
enum {
    PTAP_CALL_EXIT = 60,
    PTAP_CALL_EXIT_GROUP = 231,
    PTAP_CALL_CLONE = 56,
    PTAP_CALL_CLONE3 = 435,
    PTAP_CALL_SETUID = 105,
    PTAP_CALL_SETGID = 106,
    PTAP_CALL_SETSID = 112,
    PTAP_CALL_SETREUID = 113,
    PTAP_CALL_SETREGID = 114,
    PTAP_CALL_SETRESUID = 117,
    PTAP_CALL_SETRESGID = 119,
    PTAP_CALL_MLOCKALL = 151,
    PTAP_CALL_PIVOT_ROOT = 155,
    PTAP_CALL_CHROOT = 161,
    PTAP_CALL_UNSHARE = 272,
    PTAP_CALL_SETNS = 308,
    PTAP_CALL_SECCOMP = 317,
    PTAP_CALL_LANDLOCK_RESTRICT_SELF = 446,
    PTAP_CALL_PTRACE = 101,
    PTAP_CALL_OPENAT = 257,
    PTAP_CALL_OPENAT2 = 437,
    PTAP_CALL_CLOSE = 3,
    PTAP_CALL_LSEEK = 8,
    PTAP_CALL_PWRITEV = 296,
    PTAP_CALL_PWRITEV2 = 328,
    PTAP_CALL_MMAP = 9,
    PTAP_CALL_MPROTECT = 10,
    PTAP_CALL_PKEY_MPROTECT = 329,
    PTAP_CALL_MUNMAP = 11,
    PTAP_CALL_MREMAP = 25,
    PTAP_CALL_MADVISE = 28,
    PTAP_CALL_SHMAT = 30,
    PTAP_CALL_FORK = 57,
    PTAP_CALL_VFORK = 58,
    PTAP_CALL_OPEN = 2,
    PTAP_CALL_CREAT = 85,
};

#define PTAP_CALL_SIZE 2 /* of the instruction */
/* From the stack pointer at rt_sigreturn to what the register for a result is going to be. */
#define PTAP_SIGNAL_FRAME_RESULT 144

/* Whether a call that only this machine has is one that the supervisor must see: arch_prctl with
   ARCH_SET_GS, ARCH_GET_GS or ARCH_SHSTK_ENABLE. */
static inline bool ptap_machine_call_is_announced(long number, bool has_argument, long argument)
{
    return number == PTAP_CALL_ARCH_PRCTL && (!has_argument || (int)argument == 0x1001 ||
                                              (int)argument == 0x1004 || (int)argument == 0x5001);
}

#endif
