/* The numbers of the system calls that the user host makes, or looks out for. */
#ifndef PTAP_MACHINE_ABI_CALLS_H
#define PTAP_MACHINE_ABI_CALLS_H

#include "abi/types.h"
#include "machine/abi/page.h"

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

#define PTAP_CALL_SIZE 2 /* of the instruction */
/* From the stack pointer at rt_sigreturn to what the register for a result is going to be. */
#define PTAP_SIGNAL_FRAME_RESULT 144

/* All but rt_sigreturn, exit and exit_group come back to the next instruction. */
static inline bool ptap_call_returns(long number)
{
    return number != PTAP_CALL_RT_SIGRETURN && number != 60 && number != 231;
}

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
    case 112: /* setsid */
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

/* open, creat, openat and openat2. */
static inline bool ptap_call_opens(long number)
{
    return number == 2 || number == 85 || number == 257 || number == 437;
}

/* The address of the path that a call with these arguments may open for writing; or 0. */
static inline uint64_t ptap_call_path_to_write(long number, uint64_t first, uint64_t second,
                                               uint64_t third)
{
    const uint64_t writing = 3;
    if (number == 85 || (number == 2 && second & writing))
        return first;
    return number == 437 || (number == 257 && third & writing) ? second : 0;
}

/* The calls by which a program can put code in its memory. */
enum ptap_remap {
    PTAP_REMAP_MAPPING,
    PTAP_REMAP_PROTECTING,
    PTAP_REMAP_MOVING,
    PTAP_REMAPS, /* any other call */
};

static inline enum ptap_remap ptap_remap_of(long number)
{
    switch (number) {
    case 9: /* mmap */
        return PTAP_REMAP_MAPPING;
    case 10:  /* mprotect */
    case 329: /* pkey_mprotect */
        return PTAP_REMAP_PROTECTING;
    case 25: /* mremap */
        return PTAP_REMAP_MOVING;
    default:
        return PTAP_REMAPS;
    }
}

static inline bool ptap_call_remaps(long number)
{
    return ptap_remap_of(number) != PTAP_REMAPS;
}

static inline bool ptap_call_closes(long number)
{
    return number == 3;
}

static inline bool ptap_call_maps_code(long number, uint64_t third)
{
    return ptap_remap_of(number) == PTAP_REMAP_MAPPING && third & 4;
}

/* Whether a call may be one of those that the next two functions pick out. */
static inline bool ptap_call_concerns_code(long number)
{
    return number == 30 /* shmat */ || number == PTAP_CALL_RT_SIGACTION || ptap_call_remaps(number);
}

/* Whether a call with these arguments moves code out of the net, or gives SIGSYS an action. */
static inline bool ptap_call_upsets_net(long number, uint64_t first, uint64_t second,
                                        struct ptap_range net)
{
    const int sigsys = 31;
    if (number == PTAP_CALL_RT_SIGACTION)
        return net.end && (int)first == sigsys && second;
    return ptap_remap_of(number) == PTAP_REMAP_MOVING && first >= net.start && first < net.end;
}

/* Whether a call with these arguments makes memory executable, other than a file's pages that
   nobody can then change. */
static inline bool ptap_call_makes_code(long number, uint64_t third, uint64_t fourth)
{
    const uint64_t writable = 2, executable = 4, shared = 1, anonymous = 0x20,
                   attached_code = 0100000;
    switch (ptap_remap_of(number)) {
    case PTAP_REMAP_MAPPING:
        return third & executable && (third & writable || fourth & (shared | anonymous));
    case PTAP_REMAP_PROTECTING:
        return third & executable;
    default:
        return number == 30 && third & attached_code;
    }
}

/* madvise, by which a program can have pages of its code read from their file anew. */
static inline bool ptap_call_may_discard(long number)
{
    return number == 28;
}

/* MADV_DONTNEED and MADV_DONTNEED_LOCKED. */
static inline bool ptap_advice_discards(uint64_t advice)
{
    return (int)advice == 4 || (int)advice == 24;
}

/* Whether a call may change what is in the place of some code. */
static inline bool ptap_call_touches_code(long number)
{
    return ptap_call_remaps(number) || ptap_call_may_discard(number);
}

/* Whether a call with these five arguments may change, or let the program change, what is in that
   memory. It can also do so by writing to /proc/self/mem, so an offset in any file counts. */
static inline bool ptap_call_may_change(long number, const uint64_t *arguments,
                                        struct ptap_range memory)
{
    const uint64_t fixed = 0x10, moves_to_fixed = 2;
    uint64_t start = arguments[0], size = arguments[1];
    switch (number) {
    case 8: /* lseek */
        return arguments[1] >= memory.start && arguments[1] < memory.end;
    case 18:  /* pwrite64 */
    case 296: /* pwritev */
    case 328: /* pwritev2 */
        return arguments[3] >= memory.start && arguments[3] < memory.end;
    case 9: /* mmap */
        size = arguments[3] & fixed ? size : 0;
        break;
    case 25: /* mremap */
        if (arguments[3] & moves_to_fixed && arguments[4] < memory.end &&
            arguments[4] + arguments[2] > memory.start)
            return true;
        break;
    case 28: /* madvise */
        size = ptap_advice_discards(arguments[2]) ? size : 0;
        break;
    case 10:  /* mprotect */
    case 11:  /* munmap */
    case 329: /* pkey_mprotect */
        break;
    default:
        return false;
    }
    /* The kernel rounds the size up to whole pages. */
    return size && start < memory.end && start + size > (memory.start & -PTAP_PAGE_SIZE);
}

/* Whether a call with these arguments, from the second on, may bring code. Unless it maps a file
   privately, it must be for as many bytes as `least` has for its kind. */
static inline bool ptap_remap_is_announced(long number, uint64_t size, uint64_t third,
                                           uint64_t fourth, const uint64_t least[PTAP_REMAPS])
{
    const uint64_t executable = 4, shared = 1, fixed = 0x10, anonymous = 0x20, moves_to_fixed = 2;
    enum ptap_remap kind = ptap_remap_of(number);
    if (kind == PTAP_REMAPS ||
        !(kind == PTAP_REMAP_MOVING ? fourth & moves_to_fixed : third & executable))
        return false;
    if (kind == PTAP_REMAP_MAPPING && !(fourth & (shared | anonymous)))
        return true;
    /* New anonymous memory is empty, and matters only if it takes the place of something. */
    if (kind == PTAP_REMAP_MAPPING && (fourth & (fixed | anonymous)) == anonymous)
        return false;
    return size >= least[kind];
}

#endif
