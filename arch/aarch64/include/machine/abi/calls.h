/* The numbers of the system calls that the user host makes, or looks out for. */
#ifndef PTAP_MACHINE_ABI_CALLS_H
#define PTAP_MACHINE_ABI_CALLS_H

#include "abi/types.h"

/* Every system call that a handler can make. The runner checks a seccomp filter against them. */
enum ptap_call {
    PTAP_CALL_RT_SIGACTION = 134,
    PTAP_CALL_RT_SIGPROCMASK = 135,
    PTAP_CALL_RT_SIGRETURN = 139, /* only the program's own */
    PTAP_CALL_SCHED_YIELD = 124,
    PTAP_CALL_FUTEX = 98,
    /* Only where the vDSO cannot serve. */
    PTAP_CALL_CLOCK_GETTIME = 113,
    PTAP_CALL_GETCPU = 168,
    /* Only where the process may ask the kernel. */
    PTAP_CALL_GETSOCKNAME = 204,
    PTAP_CALL_GETPEERNAME = 205,
    PTAP_CALL_GETSOCKOPT = 209,
    PTAP_CALL_BRK = 214,
    PTAP_CALL_GETUID = 174,
    PTAP_CALL_GETGID = 176,
    PTAP_CALL_GETEUID = 175,
    PTAP_CALL_GETEGID = 177,
    PTAP_CALL_GETPPID = 173,
    PTAP_CALL_GETRUSAGE = 165,
    PTAP_CALL_GETPGRP = 155, /* getpgid, of 0 */
    PTAP_CALL_GETSID = 156,
    PTAP_CALL_PRCTL = 167,
    PTAP_CALL_TGKILL = 131,
    PTAP_CALL_READLINKAT = 78,
    /* Only outside the target. */
    PTAP_CALL_PREAD = 67,
    PTAP_CALL_PWRITE = 68,
};

/* The calls that the hooks look out for: see abi/user/call_kinds.h. */
enum {
    PTAP_CALL_EXIT = 93,
    PTAP_CALL_EXIT_GROUP = 94,
    PTAP_CALL_CLONE = 220,
    PTAP_CALL_CLONE3 = 435,
    PTAP_CALL_SETUID = 146,
    PTAP_CALL_SETGID = 144,
    PTAP_CALL_SETSID = 157,
    PTAP_CALL_SETREUID = 145,
    PTAP_CALL_SETREGID = 143,
    PTAP_CALL_SETRESUID = 147,
    PTAP_CALL_SETRESGID = 149,
    PTAP_CALL_MLOCKALL = 230,
    PTAP_CALL_PIVOT_ROOT = 41,
    PTAP_CALL_CHROOT = 51,
    PTAP_CALL_UNSHARE = 97,
    PTAP_CALL_SETNS = 268,
    PTAP_CALL_SECCOMP = 277,
    PTAP_CALL_LANDLOCK_RESTRICT_SELF = 446,
    PTAP_CALL_PTRACE = 117,
    PTAP_CALL_OPENAT = 56,
    PTAP_CALL_OPENAT2 = 437,
    PTAP_CALL_CLOSE = 57,
    PTAP_CALL_LSEEK = 62,
    PTAP_CALL_PWRITEV = 70,
    PTAP_CALL_PWRITEV2 = 287,
    PTAP_CALL_MMAP = 222,
    PTAP_CALL_MPROTECT = 226,
    PTAP_CALL_PKEY_MPROTECT = 288,
    PTAP_CALL_MUNMAP = 215,
    PTAP_CALL_MREMAP = 216,
    PTAP_CALL_MADVISE = 233,
    PTAP_CALL_SHMAT = 196,
    /* Only other machines have these. */
    PTAP_CALL_FORK = -2,
    PTAP_CALL_VFORK = -3,
    PTAP_CALL_OPEN = -4,
    PTAP_CALL_CREAT = -5,
};

#define PTAP_CALL_SIZE 4 /* of the instruction */
/* From the stack pointer at rt_sigreturn to what the register for a result is going to be. */
#define PTAP_SIGNAL_FRAME_RESULT 312

/* Whether a call that only this machine has is one that the supervisor must see. */
static inline bool ptap_machine_call_is_announced(long number, bool has_argument, long argument)
{
    (void)number, (void)has_argument, (void)argument;
    return false;
}

#endif
