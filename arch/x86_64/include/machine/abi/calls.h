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
    /* Only outside the target. */
    PTAP_CALL_PREAD = 17,
    PTAP_CALL_PWRITE = 18,
};

/* clone, fork, vfork and clone3. */
static inline bool ptap_call_clones(long number)
{
    return number == 56 || number == 57 || number == 58 || number == 435;
}

/* Whether the supervisor must see a call: abi/user/calls.h says which. `argument` is the first. */
static inline bool ptap_call_is_announced(long number, bool has_argument, long argument)
{
    switch (number) {
    case 105: /* setuid */
    case 106: /* setgid */
    case 113: /* setreuid */
    case 114: /* setregid */
    case 117: /* setresuid */
    case 119: /* setresgid */
    case 151: /* mlockall */
    case 155: /* pivot_root */
    case 161: /* chroot */
    case 272: /* unshare */
    case 308: /* setns */
    case 317: /* seccomp */
    case 446: /* landlock_restrict_self */
        return true;
    case 56: /* clone: CLONE_UNTRACED */
        return !has_argument || argument & 0x800000;
    case 101: /* ptrace: PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE */
        return !has_argument || argument == 0 || argument == 16 || argument == 0x4206;
    case 157: /* prctl: PR_SET_NAME, PR_SET_SECCOMP, PR_SET_SYSCALL_USER_DISPATCH */
        return !has_argument || (int)argument == 15 || (int)argument == 22 || (int)argument == 59;
    case 158: /* arch_prctl: ARCH_SET_GS, ARCH_GET_GS, ARCH_SHSTK_ENABLE */
        return !has_argument || (int)argument == 0x1001 || (int)argument == 0x1004 ||
               (int)argument == 0x5001;
    default:
        return false;
    }
}

#endif
