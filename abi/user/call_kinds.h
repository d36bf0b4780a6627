/* What a system call does, as far as the hooks and the supervisor care. */
#ifndef PTAP_ABI_USER_CALL_KINDS_H
#define PTAP_ABI_USER_CALL_KINDS_H

#include "machine/abi/calls.h"
#include "machine/abi/page.h"

/* All but rt_sigreturn, exit and exit_group come back to the next instruction. */
static inline bool ptap_call_returns(long number)
{
    return number != PTAP_CALL_RT_SIGRETURN && number != PTAP_CALL_EXIT &&
           number != PTAP_CALL_EXIT_GROUP;
}

static inline bool ptap_call_clones(long number)
{
    return number == PTAP_CALL_CLONE || number == PTAP_CALL_FORK || number == PTAP_CALL_VFORK ||
           number == PTAP_CALL_CLONE3;
}

/* Whether the supervisor must see a call: abi/user/calls.h says which. `argument` is the first. */
static inline bool ptap_call_is_announced(long number, bool has_argument, long argument)
{
    switch (number) {
    case PTAP_CALL_SETUID:
    case PTAP_CALL_SETGID:
    case PTAP_CALL_SETSID:
    case PTAP_CALL_SETREUID:
    case PTAP_CALL_SETREGID:
    case PTAP_CALL_SETRESUID:
    case PTAP_CALL_SETRESGID:
    case PTAP_CALL_MLOCKALL:
    case PTAP_CALL_PIVOT_ROOT:
    case PTAP_CALL_CHROOT:
    case PTAP_CALL_UNSHARE:
    case PTAP_CALL_SETNS:
    case PTAP_CALL_SECCOMP:
    case PTAP_CALL_LANDLOCK_RESTRICT_SELF:
        return true;
    case PTAP_CALL_CLONE: /* CLONE_UNTRACED */
        return !has_argument || argument & 0x800000;
    case PTAP_CALL_PTRACE: /* PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE */
        return !has_argument || argument == 0 || argument == 16 || argument == 0x4206;
    case PTAP_CALL_PRCTL: /* PR_SET_NAME, PR_SET_SECCOMP, PR_SET_SYSCALL_USER_DISPATCH */
        return !has_argument || (int)argument == 15 || (int)argument == 22 || (int)argument == 59;
    default:
        return ptap_machine_call_is_announced(number, has_argument, argument);
    }
}

static inline bool ptap_call_opens(long number)
{
    return number == PTAP_CALL_OPEN || number == PTAP_CALL_CREAT || number == PTAP_CALL_OPENAT ||
           number == PTAP_CALL_OPENAT2;
}

/* The address of the path that a call with these arguments may open for writing; or 0. */
static inline uint64_t ptap_call_path_to_write(long number, uint64_t first, uint64_t second,
                                               uint64_t third)
{
    const uint64_t writing = 3;
    if (number == PTAP_CALL_CREAT || (number == PTAP_CALL_OPEN && second & writing))
        return first;
    return number == PTAP_CALL_OPENAT2 || (number == PTAP_CALL_OPENAT && third & writing) ? second
                                                                                          : 0;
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
    case PTAP_CALL_MMAP:
        return PTAP_REMAP_MAPPING;
    case PTAP_CALL_MPROTECT:
    case PTAP_CALL_PKEY_MPROTECT:
        return PTAP_REMAP_PROTECTING;
    case PTAP_CALL_MREMAP:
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
    return number == PTAP_CALL_CLOSE;
}

static inline bool ptap_call_maps_code(long number, uint64_t third)
{
    return ptap_remap_of(number) == PTAP_REMAP_MAPPING && third & 4;
}

/* Whether a call may be one of those that the next two functions pick out. */
static inline bool ptap_call_concerns_code(long number)
{
    return number == PTAP_CALL_SHMAT || number == PTAP_CALL_RT_SIGACTION ||
           ptap_call_remaps(number);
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
        return number == PTAP_CALL_SHMAT && third & attached_code;
    }
}

/* madvise, by which a program can have pages of its code read from their file anew. */
static inline bool ptap_call_may_discard(long number)
{
    return number == PTAP_CALL_MADVISE;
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
    case PTAP_CALL_LSEEK:
        return arguments[1] >= memory.start && arguments[1] < memory.end;
    case PTAP_CALL_PWRITE:
    case PTAP_CALL_PWRITEV:
    case PTAP_CALL_PWRITEV2:
        return arguments[3] >= memory.start && arguments[3] < memory.end;
    case PTAP_CALL_MMAP:
        size = arguments[3] & fixed ? size : 0;
        break;
    case PTAP_CALL_MREMAP:
        if (arguments[3] & moves_to_fixed && arguments[4] < memory.end &&
            arguments[4] + arguments[2] > memory.start)
            return true;
        break;
    case PTAP_CALL_MADVISE:
        size = ptap_advice_discards(arguments[2]) ? size : 0;
        break;
    case PTAP_CALL_MPROTECT:
    case PTAP_CALL_MUNMAP:
    case PTAP_CALL_PKEY_MPROTECT:
        break;
    default:
        return false;
    }
    /* The kernel rounds the size up to whole pages. */
    return size && start < memory.end && start + size > (memory.start & -PTAP_LARGEST_PAGE_SIZE);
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
