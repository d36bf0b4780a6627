/* The table of Linux's system calls: rows.h has the rows, and the machine numbers them. The
   translator reads it too, for the names of probe points and variables. */
#ifndef PTAP_RUNTIME_SYSTEM_CALLS_TABLE_H
#define PTAP_RUNTIME_SYSTEM_CALLS_TABLE_H

#include "abi/types.h"

#define PTAP_ARGUMENTS_MOST 6

enum ptap_kind_trait {
    PTAP_IS_SIGNED = 1,
    PTAP_IS_WIDE = 2,  /* it has 64 bits, and not 32 */
    PTAP_HAS_TEXT = 4, /* SystemTap shows more of it than a number or an address */
    PTAP_IS_POINTER = 8,
    PTAP_IS_STRING = 16,
    PTAP_IS_FILLED = 32, /* by the call, so strace shows it at the return */

    PTAP_AS_UINT = 0,
    PTAP_AS_INT = PTAP_IS_SIGNED,
    PTAP_AS_ULONG = PTAP_IS_WIDE,
    PTAP_AS_LONG = PTAP_IS_SIGNED | PTAP_IS_WIDE,
    PTAP_AS_NAMED = PTAP_IS_SIGNED | PTAP_HAS_TEXT,
    PTAP_AS_WIDE_NAMED = PTAP_IS_WIDE | PTAP_HAS_TEXT,
    PTAP_AS_INPUT = PTAP_IS_WIDE | PTAP_IS_POINTER,
    PTAP_AS_OUTPUT = PTAP_AS_INPUT | PTAP_IS_FILLED,
    PTAP_AS_SHOWN = PTAP_AS_INPUT | PTAP_HAS_TEXT,
    PTAP_AS_SHOWN_OUTPUT = PTAP_AS_SHOWN | PTAP_IS_FILLED,
    PTAP_AS_STRING = PTAP_AS_SHOWN | PTAP_IS_STRING,
};

/* What an argument can be. Those with names for their values are in constants.c, and what pointers
   lead to is in structures.c. A size or count is the next argument, or for an output the result. */
// clang-format off
#define PTAP_ARGUMENT_KINDS(K)                                                                     \
    K(NONE, ULONG) K(UNUSED, ULONG) K(INT, INT) K(UINT, UINT) K(LONG, LONG) K(ULONG, ULONG)        \
    K(HEX, ULONG) K(HEX32, UINT) K(MODE, UINT) K(FD, INT) K(MAP_OFFSET, LONG)                      \
    K(VECTOR_OFFSET, LONG) K(IOCTL, INT)                                                           \
    /* These are shown or not, and in their own ways, as an earlier argument says. */              \
    K(CREATION_MODE, UINT) K(FCNTL_ARGUMENT, LONG) K(FUTEX_VALUE3, INT) K(PRCTL_ARGUMENT, ULONG)   \
    K(NEW_ADDRESS, ULONG) K(PROTOCOL, NAMED) K(SOCKET_OPTION, NAMED) K(FUTEX_TIME, INPUT)          \
    K(FUTEX_ADDRESS, INPUT) K(CLOSING, NAMED) K(FUTEX_MASK, NAMED) K(NETLINK, NAMED)               \
    K(FOLDER, NAMED) K(SIGNAL, NAMED) K(FILE_MODE, NAMED) K(IPC_FLAGS, NAMED) K(IPC_KEY, NAMED)    \
    K(CLONE_FLAGS, WIDE_NAMED) K(LIMIT, NAMED) K(IO_PRIORITY, NAMED) K(QUOTA_COMMAND, NAMED)       \
    K(OPEN_FLAGS, NAMED) K(FD_FLAGS, NAMED) K(AT_FLAGS, NAMED) K(ACCESS_FLAGS, NAMED)              \
    K(STATX_FLAGS, NAMED) K(STATX_MASK, NAMED) K(ACCESS, NAMED) K(WHENCE, NAMED)                   \
    K(PROTECTION, NAMED) K(MAP_FLAGS, NAMED) K(REMAP_FLAGS, NAMED) K(SYNC_FLAGS, NAMED)            \
    K(ADVICE, NAMED) K(FILE_ADVICE, NAMED) K(LOCK_ALL_FLAGS, NAMED) K(LOCK_FLAGS, NAMED)           \
    K(MASK_HOW, NAMED) K(ACTION_FLAGS, NAMED) K(STACK_FLAGS, NAMED) K(TIMER, NAMED)                \
    K(CLOCK, NAMED) K(TIMER_FLAGS, NAMED) K(FAMILY, NAMED) K(SOCKET_TYPE, NAMED)                   \
    K(SOCKET_FLAGS, NAMED) K(SOCKET_LEVEL, NAMED) K(MESSAGE_FLAGS, NAMED) K(SHUTDOWN, NAMED)       \
    K(WAIT_FLAGS, NAMED) K(WAIT_TYPE, NAMED) K(FCNTL, NAMED) K(FLOCK, NAMED) K(FUTEX, NAMED)       \
    K(USAGE, NAMED) K(PRIORITY, NAMED) K(POLICY, NAMED) K(PTRACE, NAMED) K(PRCTL, NAMED)           \
    K(MACHINE_PRCTL, NAMED) K(MOUNT_FLAGS, WIDE_NAMED) K(UMOUNT_FLAGS, NAMED)                      \
    K(SWAP_FLAGS, NAMED) K(REBOOT, NAMED) K(XATTR_FLAGS, NAMED) K(EPOLL_OPERATION, NAMED)          \
    K(EPOLL_FLAGS, NAMED) K(EPOLL_MASK, NAMED) K(POLL_MASK, NAMED) K(EVENTFD_FLAGS, NAMED)         \
    K(SIGNALFD_FLAGS, NAMED) K(TIMERFD_FLAGS, NAMED) K(INOTIFY_FLAGS, NAMED)                       \
    K(INOTIFY_MASK, NAMED) K(FANOTIFY_FLAGS, NAMED) K(FANOTIFY_MARK, NAMED)                        \
    K(FANOTIFY_MASK, WIDE_NAMED) K(SPLICE_FLAGS, NAMED) K(RANGE_FLAGS, NAMED)                      \
    K(FALLOCATE, NAMED) K(RENAME_FLAGS, NAMED) K(RANDOM_FLAGS, NAMED) K(MEMFD_FLAGS, NAMED)        \
    K(TRANSFER_FLAGS, NAMED) K(SECCOMP, NAMED) K(SECCOMP_FLAGS, NAMED) K(BPF, NAMED)               \
    K(BARRIER, NAMED) K(KCMP, NAMED) K(PERF_FLAGS, NAMED) K(MODULE_FLAGS, NAMED)                   \
    K(KEXEC_FLAGS, NAMED) K(KEXEC_FILE_FLAGS, NAMED) K(KEY_RIGHTS, NAMED) K(KEYCTL, NAMED)         \
    K(MEMORY_POLICY, NAMED) K(POLICY_FLAGS, NAMED) K(MOVE_FLAGS, NAMED) K(IO_WHO, NAMED)           \
    K(IPC_COMMAND, NAMED) K(SHM_FLAGS, NAMED) K(QUEUE_FLAGS, NAMED) K(CLOSE_FLAGS, NAMED)          \
    K(RESOLVE_FLAGS, NAMED) K(RING_FLAGS, NAMED) K(TIMEX_MODES, NAMED)                             \
    K(POINTER, INPUT) K(STRING, STRING) K(STRINGS, SHOWN) K(ENVIRONMENT, SHOWN) K(BUFFER, SHOWN)   \
    K(ADDRESS, SHOWN) K(TIMESPEC, SHOWN) K(TIMEVAL, SHOWN) K(TIMESPECS, SHOWN) K(TIMEVALS, SHOWN)  \
    K(ITIMERSPEC, SHOWN) K(ITIMERVAL, SHOWN) K(TIMEZONE, SHOWN) K(UTIMBUF, SHOWN) K(RLIMIT, SHOWN) \
    K(SIGSET, SHOWN) K(SIGACTION, SHOWN) K(SIGINFO, SHOWN) K(SIGSTACK, SHOWN) K(TIMEX, SHOWN)      \
    K(SCHED_ATTR, SHOWN) K(VECTORS, INPUT) K(MESSAGE, INPUT) K(POLL_FDS, INPUT) K(FD_SET, INPUT)   \
    K(EPOLL_EVENT, INPUT) K(OPTION_VALUE, INPUT) K(WAIT_MASK, INPUT) K(DEADLINE, INPUT)            \
    K(OPEN_HOW, INPUT) K(CLONE_ARGS, INPUT) K(OFFSET, INPUT)                                       \
    K(NEW_PIPE, SHOWN_OUTPUT) K(NEW_SYSINFO, SHOWN_OUTPUT) K(NEW_TIMES, SHOWN_OUTPUT)              \
    K(NEW_SIGINFO, SHOWN_OUTPUT) K(NEW_SCHED_ATTR, SHOWN_OUTPUT) K(NEW_RANDOM, SHOWN_OUTPUT)       \
    K(NEW_BUFFER, OUTPUT) K(NEW_STRING, OUTPUT) K(NEW_VECTORS, OUTPUT) K(NEW_MESSAGE, OUTPUT)      \
    K(NEW_SOCKADDR, OUTPUT) K(NEW_PAIR, OUTPUT) K(NEW_INT, OUTPUT) K(NEW_STATUS, OUTPUT)           \
    K(NEW_STAT, OUTPUT) K(NEW_STATX, OUTPUT) K(NEW_STATFS, OUTPUT) K(NEW_TIMESPEC, OUTPUT)         \
    K(NEW_TIMEVAL, OUTPUT) K(NEW_ITIMERSPEC, OUTPUT) K(NEW_ITIMERVAL, OUTPUT)                      \
    K(NEW_RLIMIT, OUTPUT) K(NEW_SIGSET, OUTPUT) K(NEW_SIGACTION, OUTPUT) K(NEW_SIGSTACK, OUTPUT)   \
    K(NEW_EVENTS, OUTPUT) K(NEW_ENTRIES, OUTPUT) K(NEW_UTSNAME, OUTPUT) K(NEW_OPTION, OUTPUT)

enum ptap_argument_kind {
#define PTAP_KIND_NAME(name, traits) PTAP_ARG_##name,
    PTAP_ARGUMENT_KINDS(PTAP_KIND_NAME)
    PTAP_ARG_KINDS
};
// clang-format on

static inline bool ptap_kind_has(enum ptap_argument_kind kind, enum ptap_kind_trait trait)
{
#define PTAP_KIND_TRAITS(name, traits) PTAP_AS_##traits,
    static const uint8_t traits[] = {PTAP_ARGUMENT_KINDS(PTAP_KIND_TRAITS)};
    return traits[kind] & trait;
}

/* What a call returns if it succeeds. */
enum ptap_result_kind {
    PTAP_RESULT_NUMBER,
    PTAP_RESULT_ADDRESS,
    PTAP_RESULT_BREAK, /* an address, which SystemTap shows in decimal */
    PTAP_RESULT_MODE,
    PTAP_RESULT_FD,
    PTAP_RESULT_READ,    /* a count of bytes */
    PTAP_RESULT_WRITTEN, /* likewise */
    PTAP_RESULT_READY,   /* a count of descriptors, which is 0 after a timeout */
    PTAP_RESULT_FCNTL,
    PTAP_RESULT_CHILD,   /* the child starts from the call too, with 0 */
    PTAP_RESULT_PROGRAM, /* another one, with its own stack and registers */
    PTAP_RESULT_NEVER,
};

/* Each has a variable, in a call that takes a socket address. */
enum ptap_address_part {
    PTAP_ADDRESS_FAMILY,
    PTAP_ADDRESS_HOST,
    PTAP_ADDRESS_PORT,
    PTAP_ADDRESS_FLOW,
    PTAP_ADDRESS_SCOPE,
};

struct ptap_system_call {
    char name[24];  /* "" for a number that has no call */
    char alias[24]; /* another name for its probe point, which SystemTap has; or "" */
    const char *words;
    uint8_t arguments[PTAP_ARGUMENTS_MOST]; /* enum ptap_argument_kind */
    uint8_t result;                         /* enum ptap_result_kind */
    bool is_renamed;                        /* the variable `name` is the alias */
};

/* By number, up to `count`. The remaining rows are those of calls that only other machines have. */
extern const struct ptap_system_call ptap_system_calls[];
extern const size_t ptap_system_call_count, ptap_system_call_rows;

/* NULL if no call has that number. */
static inline const struct ptap_system_call *ptap_system_call_at(uint64_t number)
{
    return number < ptap_system_call_count && ptap_system_calls[number].name[0]
               ? &ptap_system_calls[number]
               : NULL;
}

/* For rows.h and the machine's own rows, which give each call a NUMBER_name. */
#define PTAP_KINDS_OF(a, b, c, d, e, f, ...)                                                       \
    {                                                                                              \
        PTAP_ARG_##a, PTAP_ARG_##b, PTAP_ARG_##c, PTAP_ARG_##d, PTAP_ARG_##e, PTAP_ARG_##f         \
    }
#define PTAP_ROW(number, name, alias, is_renamed, result, words, ...)                              \
    [number] = {name,   alias,                                                                     \
                words,  PTAP_KINDS_OF(__VA_ARGS__, NONE, NONE, NONE, NONE, NONE, NONE),            \
                result, is_renamed},

#endif
