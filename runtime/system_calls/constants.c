/* The names of the constants and flags that system calls take. They are written out here because a
   module reads no system header. What has no name shows in hexadecimal. */
#include "runtime/library/names.h"
#include "runtime/system_calls/printer.h"

enum notation {
    IN_BOTH,
    IN_SYSTEMTAP,
    IN_STRACE,
};

/* It fits if the bits of `mask` have this value, and no earlier name has taken any of them. */
struct constant {
    const char *name;
    uint32_t value, mask;
    enum notation notation;
};

/* Its constants are tried in order, and then its names: by value, or by the number of a bit. */
struct constant_set {
    const struct constant *constants;
    const char *prefix;
    const char *const *names;
    uint8_t constant_count, name_count;
    bool is_of_bits;
};

#define ALL 0xffffffff
#define BIT(name, value)                                                                           \
    {                                                                                              \
#name, value, value, IN_BOTH                                                               \
    }
#define IS(name, value)                                                                            \
    {                                                                                              \
#name, value, ALL, IN_BOTH                                                                 \
    }
#define PART(name, value, mask)                                                                    \
    {                                                                                              \
#name, value, mask, IN_BOTH                                                                \
    }
#define STAP(name, value, mask)                                                                    \
    {                                                                                              \
#name, value, mask, IN_SYSTEMTAP                                                           \
    }
#define STRACE(name, value, mask)                                                                  \
    {                                                                                              \
#name, value, mask, IN_STRACE                                                              \
    }

#define CONSTANTS(...)                                                                             \
    .constants = (const struct constant[]){__VA_ARGS__},                                           \
    .constant_count = sizeof((const struct constant[]){__VA_ARGS__}) / sizeof(struct constant)
#define VALUES(start, ...)                                                                         \
    .prefix = start, .names = (const char *const[]){__VA_ARGS__},                                  \
    .name_count = sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)
#define BITS(...) VALUES(__VA_ARGS__), .is_of_bits = true

#define CLOSE_ON_EXEC 02000000
#define NO_BLOCKING 04000
#define TEMPORARY (020000000 | PTAP_O_DIRECTORY)
#define AT_CONSTANTS                                                                               \
    BIT(AT_SYMLINK_NOFOLLOW, 0x100), BIT(AT_REMOVEDIR, 0x200), BIT(AT_SYMLINK_FOLLOW, 0x400),      \
        BIT(AT_NO_AUTOMOUNT, 0x800), BIT(AT_EMPTY_PATH, 0x1000), BIT(AT_RECURSIVE, 0x8000)
#define FUTEX(name, value)                                                                         \
    PART(FUTEX_##name, value, 0xff), PART(FUTEX_##name##_PRIVATE, 128 + (value), 0xff)

// clang-format off
static const struct constant_set sets[PTAP_ARG_POINTER] = {
    [PTAP_ARG_OPEN_FLAGS] = {CONSTANTS(
        PART(O_RDONLY, 0, 3), PART(O_WRONLY, 1, 3), PART(O_RDWR, 2, 3), PART(O_ACCMODE, 3, 3),
        BIT(O_CREAT, 0100), BIT(O_EXCL, 0200), BIT(O_NOCTTY, 0400), BIT(O_TRUNC, 01000),
        BIT(O_APPEND, 02000), BIT(O_NONBLOCK, NO_BLOCKING), BIT(O_SYNC, 04010000),
        BIT(O_DSYNC, 010000), STAP(O_ASYNC, 020000, 020000), BIT(O_DIRECT, PTAP_O_DIRECT),
        BIT(O_LARGEFILE, PTAP_O_LARGEFILE), STAP(O_TMPFILE, TEMPORARY, TEMPORARY),
        STAP(O_DIRECTORY, PTAP_O_DIRECTORY, PTAP_O_DIRECTORY), BIT(O_NOFOLLOW, PTAP_O_NOFOLLOW),
        BIT(O_NOATIME, 01000000), BIT(O_CLOEXEC, CLOSE_ON_EXEC), BIT(O_PATH, 010000000),
        BIT(O_TMPFILE, TEMPORARY), BIT(O_DIRECTORY, PTAP_O_DIRECTORY), BIT(FASYNC, 020000))},
    [PTAP_ARG_FD_FLAGS] = {CONSTANTS(BIT(O_TRUNC, 01000), BIT(O_NONBLOCK, NO_BLOCKING),
        STRACE(O_DIRECT, PTAP_O_DIRECT, PTAP_O_DIRECT), BIT(O_CLOEXEC, CLOSE_ON_EXEC),
        BIT(O_DIRECT, PTAP_O_DIRECT))},
    [PTAP_ARG_CLOSING] = {BITS("FD_", "CLOEXEC")},
    [PTAP_ARG_AT_FLAGS] = {CONSTANTS(AT_CONSTANTS)},
    [PTAP_ARG_ACCESS_FLAGS] = {CONSTANTS(BIT(AT_SYMLINK_NOFOLLOW, 0x100), BIT(AT_EACCESS, 0x200),
        BIT(AT_EMPTY_PATH, 0x1000))},
    [PTAP_ARG_STATX_FLAGS] = {CONSTANTS(STRACE(AT_STATX_SYNC_AS_STAT, 0, 0x6000),
        BIT(AT_STATX_FORCE_SYNC, 0x2000), BIT(AT_STATX_DONT_SYNC, 0x4000), AT_CONSTANTS)},
    [PTAP_ARG_STATX_MASK] = {CONSTANTS(STRACE(STATX_ALL, 0xfff, 0xfff),
        BIT(STATX_BASIC_STATS, 0x7ff)),
        BITS("STATX_", "TYPE", "MODE", "NLINK", "UID", "GID", "ATIME", "MTIME", "CTIME", "INO",
             "SIZE", "BLOCKS", "BTIME", "MNT_ID", "DIOALIGN", "MNT_ID_UNIQUE", "SUBVOL")},
    [PTAP_ARG_ACCESS] = {CONSTANTS(IS(F_OK, 0), BIT(R_OK, 4), BIT(W_OK, 2), BIT(X_OK, 1))},
    [PTAP_ARG_WHENCE] = {VALUES("SEEK_", "SET", "CUR", "END", "DATA", "HOLE")},
    [PTAP_ARG_RESOLVE_FLAGS] = {BITS("RESOLVE_", "NO_XDEV", "NO_MAGICLINKS", "NO_SYMLINKS",
        "BENEATH", "IN_ROOT", "CACHED")},
    [PTAP_ARG_CLOSE_FLAGS] = {BITS("CLOSE_RANGE_", [1] = "UNSHARE", "CLOEXEC")},
    [PTAP_ARG_RENAME_FLAGS] = {BITS("RENAME_", "NOREPLACE", "EXCHANGE", "WHITEOUT")},
    [PTAP_ARG_XATTR_FLAGS] = {BITS("XATTR_", "CREATE", "REPLACE")},
    [PTAP_ARG_FILE_ADVICE] = {VALUES("POSIX_FADV_", "NORMAL", "RANDOM", "SEQUENTIAL", "WILLNEED",
        "DONTNEED", "NOREUSE")},
    [PTAP_ARG_FALLOCATE] = {BITS("FALLOC_FL_", "KEEP_SIZE", "PUNCH_HOLE", "NO_HIDE_STALE",
        "COLLAPSE_RANGE", "ZERO_RANGE", "INSERT_RANGE", "UNSHARE_RANGE")},
    [PTAP_ARG_RANGE_FLAGS] = {BITS("SYNC_FILE_RANGE_", "WAIT_BEFORE", "WRITE", "WAIT_AFTER")},
    [PTAP_ARG_SPLICE_FLAGS] = {BITS("SPLICE_F_", "MOVE", "NONBLOCK", "MORE", "GIFT")},
    [PTAP_ARG_TRANSFER_FLAGS] = {BITS("RWF_", "HIPRI", "DSYNC", "SYNC", "NOWAIT", "APPEND",
        "NOAPPEND", "ATOMIC", "DONTCACHE")},
    [PTAP_ARG_FLOCK] = {BITS("LOCK_", "SH", "EX", "NB", "UN", [5] = "MAND", "READ", "WRITE")},
    [PTAP_ARG_FCNTL] = {CONSTANTS(IS(F_SETLEASE, 1024), IS(F_GETLEASE, 1025), IS(F_NOTIFY, 1026),
        IS(F_DUPFD_QUERY, 1027), IS(F_DUPFD_CLOEXEC, 1030), IS(F_SETPIPE_SZ, 1031),
        IS(F_GETPIPE_SZ, 1032), IS(F_ADD_SEALS, 1033), IS(F_GET_SEALS, 1034)),
        VALUES("F_", "DUPFD", "GETFD", "SETFD", "GETFL", "SETFL", "GETLK", "SETLK", "SETLKW",
               "SETOWN", "GETOWN", "SETSIG", "GETSIG", [15] = "SETOWN_EX", "GETOWN_EX",
               [36] = "OFD_GETLK", "OFD_SETLK", "OFD_SETLKW")},
    [PTAP_ARG_IOCTL] = {CONSTANTS(IS(TCGETS, 0x5401), IS(TCSETS, 0x5402), IS(TCSETSW, 0x5403),
        IS(TCSETSF, 0x5404), IS(TIOCSCTTY, 0x540e), IS(TIOCGPGRP, 0x540f), IS(TIOCSPGRP, 0x5410),
        IS(TIOCOUTQ, 0x5411), IS(TIOCGWINSZ, 0x5413), IS(TIOCSWINSZ, 0x5414), IS(FIONREAD, 0x541b),
        IS(FIONBIO, 0x5421), IS(FIONCLEX, 0x5450), IS(FIOCLEX, 0x5451), IS(FIOASYNC, 0x5452),
        IS(SIOCGIFCONF, 0x8912), IS(SIOCGIFFLAGS, 0x8913), IS(SIOCGIFINDEX, 0x8933),
        IS(FICLONE, 0x40049409), IS(TIOCGPTN, 0x80045430), IS(TIOCSPTLCK, 0x40045431))},
    [PTAP_ARG_MEMFD_FLAGS] = {BITS("MFD_", "CLOEXEC", "ALLOW_SEALING", "HUGETLB", "NOEXEC_SEAL",
        "EXEC")},
    [PTAP_ARG_MOUNT_FLAGS] = {CONSTANTS(STRACE(MS_MGC_VAL, 0xc0ed0000, 0xffff0000)),
        BITS("MS_", "RDONLY", "NOSUID", "NODEV", "NOEXEC", "SYNCHRONOUS", "REMOUNT", "MANDLOCK",
             "DIRSYNC", "NOSYMFOLLOW", [10] = "NOATIME", "NODIRATIME", "BIND", "MOVE", "REC",
             "SILENT", "POSIXACL", "UNBINDABLE", "PRIVATE", "SLAVE", "SHARED", "RELATIME",
             "KERNMOUNT", "I_VERSION", "STRICTATIME", "LAZYTIME")},
    [PTAP_ARG_UMOUNT_FLAGS] = {BITS("", "MNT_FORCE", "MNT_DETACH", "MNT_EXPIRE",
        "UMOUNT_NOFOLLOW")},
    [PTAP_ARG_SWAP_FLAGS] = {BITS("SWAP_FLAG_", [15] = "PREFER", "DISCARD", "DISCARD_ONCE",
        "DISCARD_PAGES")},
    [PTAP_ARG_QUOTA_COMMAND] = {CONSTANTS(IS(Q_SYNC, 0x800001), IS(Q_QUOTAON, 0x800002),
        IS(Q_QUOTAOFF, 0x800003), IS(Q_GETFMT, 0x800004), IS(Q_GETINFO, 0x800005),
        IS(Q_SETINFO, 0x800006), IS(Q_GETQUOTA, 0x800007), IS(Q_SETQUOTA, 0x800008))},

    [PTAP_ARG_PROTECTION] = {CONSTANTS(IS(PROT_NONE, 0)),
        BITS("PROT_", "READ", "WRITE", "EXEC", "SEM", [24] = "GROWSDOWN", "GROWSUP")},
    [PTAP_ARG_MAP_FLAGS] = {CONSTANTS(PART(MAP_SHARED, 1, 3), PART(MAP_PRIVATE, 2, 3),
        PART(MAP_SHARED_VALIDATE, 3, 3), BIT(MAP_FIXED, 0x10), BIT(MAP_ANONYMOUS, 0x20),
        PTAP_MACHINE_MAP_FLAGS STRACE(MAP_NORESERVE, 0x4000, 0x4000),
        STRACE(MAP_POPULATE, 0x8000, 0x8000), STRACE(MAP_NONBLOCK, 0x10000, 0x10000)),
        BITS("MAP_", [8] = "GROWSDOWN", [11] = "DENYWRITE", "EXECUTABLE", "LOCKED", "NORESERVE",
             "POPULATE", "NONBLOCK", "STACK", "HUGETLB", "SYNC", "FIXED_NOREPLACE")},
    [PTAP_ARG_REMAP_FLAGS] = {BITS("MREMAP_", "MAYMOVE", "FIXED", "DONTUNMAP")},
    [PTAP_ARG_SYNC_FLAGS] = {BITS("MS_", "ASYNC", "INVALIDATE", "SYNC")},
    [PTAP_ARG_ADVICE] = {CONSTANTS(IS(MADV_HWPOISON, 100), IS(MADV_SOFT_OFFLINE, 101),
        IS(MADV_GUARD_INSTALL, 102), IS(MADV_GUARD_REMOVE, 103)),
        VALUES("MADV_", "NORMAL", "RANDOM", "SEQUENTIAL", "WILLNEED", "DONTNEED", [8] = "FREE",
               "REMOVE", "DONTFORK", "DOFORK", "MERGEABLE", "UNMERGEABLE", "HUGEPAGE", "NOHUGEPAGE",
               "DONTDUMP", "DODUMP", "WIPEONFORK", "KEEPONFORK", "COLD", "PAGEOUT", "POPULATE_READ",
               "POPULATE_WRITE", "DONTNEED_LOCKED", "COLLAPSE")},
    [PTAP_ARG_LOCK_ALL_FLAGS] = {BITS("MCL_", "CURRENT", "FUTURE", "ONFAULT")},
    [PTAP_ARG_LOCK_FLAGS] = {BITS("MLOCK_", "ONFAULT")},
    [PTAP_ARG_KEY_RIGHTS] = {BITS("PKEY_DISABLE_", "ACCESS", "WRITE")},
    [PTAP_ARG_MEMORY_POLICY] = {VALUES("MPOL_", "DEFAULT", "PREFERRED", "BIND", "INTERLEAVE",
        "LOCAL", "PREFERRED_MANY", "WEIGHTED_INTERLEAVE")},
    [PTAP_ARG_POLICY_FLAGS] = {BITS("MPOL_F_", "NODE", "ADDR", "MEMS_ALLOWED")},
    [PTAP_ARG_MOVE_FLAGS] = {BITS("MPOL_MF_", "STRICT", "MOVE", "MOVE_ALL")},
    [PTAP_ARG_BARRIER] = {CONSTANTS(IS(MEMBARRIER_CMD_QUERY, 0),
        STAP(MEMBARRIER_CMD_SHARED, 1, ALL)),
        BITS("MEMBARRIER_CMD_", "GLOBAL", "GLOBAL_EXPEDITED", "REGISTER_GLOBAL_EXPEDITED",
             "PRIVATE_EXPEDITED", "REGISTER_PRIVATE_EXPEDITED", "PRIVATE_EXPEDITED_SYNC_CORE",
             "REGISTER_PRIVATE_EXPEDITED_SYNC_CORE", "PRIVATE_EXPEDITED_RSEQ",
             "REGISTER_PRIVATE_EXPEDITED_RSEQ")},

    [PTAP_ARG_MASK_HOW] = {VALUES("SIG_", "BLOCK", "UNBLOCK", "SETMASK")},
    [PTAP_ARG_ACTION_FLAGS] = {CONSTANTS(STAP(SA_NOCLDSTOP, 1, 1), STAP(SA_NOCLDWAIT, 2, 2),
        STRACE(SA_RESTORER, 0x4000000, 0x4000000), BIT(SA_ONSTACK, 0x8000000),
        BIT(SA_RESTART, 0x10000000), BIT(SA_INTERRUPT, 0x20000000), BIT(SA_NODEFER, 0x40000000),
        BIT(SA_RESETHAND, 0x80000000), BIT(SA_SIGINFO, 4), BIT(SA_NOCLDSTOP, 1),
        BIT(SA_NOCLDWAIT, 2), BIT(SA_RESTORER, 0x4000000))},
    [PTAP_ARG_STACK_FLAGS] = {BITS("SS_", "ONSTACK", "DISABLE", [31] = "AUTODISARM")},
    [PTAP_ARG_TIMER] = {VALUES("ITIMER_", "REAL", "VIRTUAL", "PROF")},
    [PTAP_ARG_CLOCK] = {VALUES("CLOCK_", "REALTIME", "MONOTONIC", "PROCESS_CPUTIME_ID",
        "THREAD_CPUTIME_ID", "MONOTONIC_RAW", "REALTIME_COARSE", "MONOTONIC_COARSE", "BOOTTIME",
        "REALTIME_ALARM", "BOOTTIME_ALARM", [11] = "TAI")},
    [PTAP_ARG_TIMER_FLAGS] = {BITS("TIMER_", "ABSTIME")},
    [PTAP_ARG_TIMEX_MODES] = {BITS("ADJ_", "OFFSET", "FREQUENCY", "MAXERROR", "ESTERROR", "STATUS",
        "TIMECONST", [7] = "TAI", "SETOFFSET", [12] = "MICRO", "NANO", "TICK")},

    [PTAP_ARG_FAMILY] = {CONSTANTS(STAP(PF_UNSPEC, 0, ALL), STAP(PF_LOCAL, 1, ALL),
        STAP(PF_INET, 2, ALL), STAP(PF_INET6, 10, ALL), STAP(PF_KEY, 15, ALL),
        STAP(PF_NETLINK, 16, ALL), STAP(PF_PACKET, 17, ALL), STAP(PF_BLUETOOTH, 31, ALL)),
        VALUES("AF_", "UNSPEC", "UNIX", "INET", [10] = "INET6", [15] = "KEY", "NETLINK", "PACKET",
               [21] = "RDS", [29] = "CAN", "TIPC", "BLUETOOTH", [38] = "ALG", "NFC", "VSOCK",
               [44] = "XDP")},
    [PTAP_ARG_SOCKET_TYPE] = {CONSTANTS(PART(SOCK_STREAM, 1, 15), PART(SOCK_DGRAM, 2, 15),
        PART(SOCK_RAW, 3, 15), PART(SOCK_RDM, 4, 15), PART(SOCK_SEQPACKET, 5, 15),
        PART(SOCK_DCCP, 6, 15), PART(SOCK_PACKET, 10, 15), BIT(SOCK_CLOEXEC, CLOSE_ON_EXEC),
        BIT(SOCK_NONBLOCK, NO_BLOCKING))},
    [PTAP_ARG_SOCKET_FLAGS] = {CONSTANTS(BIT(SOCK_CLOEXEC, CLOSE_ON_EXEC),
        BIT(SOCK_NONBLOCK, NO_BLOCKING))},
    [PTAP_ARG_PROTOCOL] = {CONSTANTS(IS(IPPROTO_IP, 0), IS(IPPROTO_ICMP, 1), IS(IPPROTO_IGMP, 2),
        IS(IPPROTO_TCP, 6), IS(IPPROTO_UDP, 17), IS(IPPROTO_IPV6, 41), IS(IPPROTO_GRE, 47),
        IS(IPPROTO_ICMPV6, 58), IS(IPPROTO_SCTP, 132), IS(IPPROTO_UDPLITE, 136),
        IS(IPPROTO_RAW, 255), IS(IPPROTO_MPTCP, 262))},
    [PTAP_ARG_NETLINK] = {VALUES("NETLINK_", "ROUTE", [4] = "SOCK_DIAG", [9] = "AUDIT",
        [12] = "NETFILTER", [15] = "KOBJECT_UEVENT", "GENERIC")},
    [PTAP_ARG_SOCKET_LEVEL] = {CONSTANTS(IS(SOL_IP, 0), IS(SOL_SOCKET, 1), IS(SOL_TCP, 6),
        IS(SOL_UDP, 17), IS(SOL_IPV6, 41), IS(SOL_ICMPV6, 58), IS(SOL_SCTP, 132), IS(SOL_RAW, 255),
        IS(SOL_PACKET, 263), IS(SOL_NETLINK, 270), IS(SOL_TLS, 282))},
    [PTAP_ARG_MESSAGE_FLAGS] = {BITS("MSG_", "OOB", "PEEK", "DONTROUTE", "CTRUNC", "PROBE", "TRUNC",
        "DONTWAIT", "EOR", "WAITALL", "FIN", "SYN", "CONFIRM", "RST", "ERRQUEUE", "NOSIGNAL",
        "MORE", "WAITFORONE", [26] = "ZEROCOPY", [29] = "FASTOPEN", "CMSG_CLOEXEC")},
    [PTAP_ARG_SHUTDOWN] = {VALUES("SHUT_", "RD", "WR", "RDWR")},

    [PTAP_ARG_EPOLL_OPERATION] = {VALUES("EPOLL_CTL_", [1] = "ADD", "DEL", "MOD")},
    [PTAP_ARG_EPOLL_FLAGS] = {CONSTANTS(BIT(EPOLL_CLOEXEC, CLOSE_ON_EXEC))},
    [PTAP_ARG_EPOLL_MASK] = {BITS("EPOLL", "IN", "PRI", "OUT", "ERR", "HUP", "NVAL", "RDNORM",
        "RDBAND", "WRNORM", "WRBAND", "MSG", [13] = "RDHUP", [28] = "EXCLUSIVE", "WAKEUP",
        "ONESHOT", "ET")},
    [PTAP_ARG_POLL_MASK] = {BITS("POLL", "IN", "PRI", "OUT", "ERR", "HUP", "NVAL", "RDNORM",
        "RDBAND", "WRNORM", "WRBAND", "MSG", [13] = "RDHUP")},
    [PTAP_ARG_EVENTFD_FLAGS] = {CONSTANTS(BIT(EFD_SEMAPHORE, 1),
        STAP(EFD_NONBLOCK, NO_BLOCKING, NO_BLOCKING), BIT(EFD_CLOEXEC, CLOSE_ON_EXEC),
        BIT(EFD_NONBLOCK, NO_BLOCKING))},
    [PTAP_ARG_SIGNALFD_FLAGS] = {CONSTANTS(STAP(SFD_NONBLOCK, NO_BLOCKING, NO_BLOCKING),
        BIT(SFD_CLOEXEC, CLOSE_ON_EXEC), BIT(SFD_NONBLOCK, NO_BLOCKING))},
    [PTAP_ARG_TIMERFD_FLAGS] = {CONSTANTS(BIT(TFD_TIMER_ABSTIME, 1),
        BIT(TFD_TIMER_CANCEL_ON_SET, 2), BIT(TFD_CLOEXEC, CLOSE_ON_EXEC),
        BIT(TFD_NONBLOCK, NO_BLOCKING))},
    [PTAP_ARG_INOTIFY_FLAGS] = {CONSTANTS(BIT(IN_NONBLOCK, NO_BLOCKING),
        BIT(IN_CLOEXEC, CLOSE_ON_EXEC))},
    [PTAP_ARG_INOTIFY_MASK] = {BITS("IN_", "ACCESS", "MODIFY", "ATTRIB", "CLOSE_WRITE",
        "CLOSE_NOWRITE", "OPEN", "MOVED_FROM", "MOVED_TO", "CREATE", "DELETE", "DELETE_SELF",
        "MOVE_SELF", [13] = "UNMOUNT", "Q_OVERFLOW", "IGNORED", [24] = "ONLYDIR", "DONT_FOLLOW",
        "EXCL_UNLINK", [28] = "MASK_CREATE", "MASK_ADD", "ISDIR", "ONESHOT")},
    [PTAP_ARG_FANOTIFY_FLAGS] = {CONSTANTS(PART(FAN_CLASS_NOTIF, 0, 12),
        PART(FAN_CLASS_CONTENT, 4, 12), PART(FAN_CLASS_PRE_CONTENT, 8, 12)),
        BITS("FAN_", "CLOEXEC", "NONBLOCK", [4] = "UNLIMITED_QUEUE", "UNLIMITED_MARKS")},
    [PTAP_ARG_FANOTIFY_MARK] = {BITS("FAN_MARK_", "ADD", "REMOVE", "DONT_FOLLOW", "ONLYDIR",
        "MOUNT", "IGNORED_MASK", "IGNORED_SURV_MODIFY", "FLUSH", "FILESYSTEM")},
    [PTAP_ARG_FANOTIFY_MASK] = {BITS("FAN_", "ACCESS", "MODIFY", "ATTRIB", "CLOSE_WRITE",
        "CLOSE_NOWRITE", "OPEN", "MOVED_FROM", "MOVED_TO", "CREATE", "DELETE", [16] = "OPEN_PERM",
        "ACCESS_PERM", [27] = "EVENT_ON_CHILD", [30] = "ONDIR")},
    [PTAP_ARG_RING_FLAGS] = {BITS("IORING_ENTER_", "GETEVENTS", "SQ_WAKEUP", "SQ_WAIT", "EXT_ARG",
        "REGISTERED_RING")},
    [PTAP_ARG_FUTEX_MASK] = {CONSTANTS(IS(FUTEX_BITSET_MATCH_ANY, ALL))},
    [PTAP_ARG_FUTEX] = {CONSTANTS(FUTEX(WAIT, 0), FUTEX(WAKE, 1), FUTEX(FD, 2), FUTEX(REQUEUE, 3),
        FUTEX(CMP_REQUEUE, 4), FUTEX(WAKE_OP, 5), FUTEX(LOCK_PI, 6), FUTEX(UNLOCK_PI, 7),
        FUTEX(TRYLOCK_PI, 8), FUTEX(WAIT_BITSET, 9), FUTEX(WAKE_BITSET, 10),
        FUTEX(WAIT_REQUEUE_PI, 11), FUTEX(CMP_REQUEUE_PI, 12), FUTEX(LOCK_PI2, 13),
        BIT(FUTEX_CLOCK_REALTIME, 256))},

    [PTAP_ARG_CLONE_FLAGS] = {BITS("CLONE_", [8] = "VM", "FS", "FILES", "SIGHAND", "PIDFD",
        "PTRACE", "VFORK", "PARENT", "THREAD", "NEWNS", "SYSVSEM", "SETTLS", "PARENT_SETTID",
        "CHILD_CLEARTID", "DETACHED", "UNTRACED", "CHILD_SETTID", "NEWCGROUP", "NEWUTS", "NEWIPC",
        "NEWUSER", "NEWPID", "NEWNET", "IO", "CLEAR_SIGHAND", "INTO_CGROUP")},
    [PTAP_ARG_WAIT_FLAGS] = {CONSTANTS(BIT(WNOHANG, 1), STRACE(WEXITED, 4, 4)),
        BITS("", [1] = "WSTOPPED", "WEXITED", "WCONTINUED", [24] = "WNOWAIT", [29] = "__WNOTHREAD",
             "__WALL", "__WCLONE")},
    [PTAP_ARG_WAIT_TYPE] = {VALUES("P_", "ALL", "PID", "PGID", "PIDFD")},
    [PTAP_ARG_USAGE] = {CONSTANTS(IS(RUSAGE_SELF, 0), IS(RUSAGE_THREAD, 1),
        IS(RUSAGE_CHILDREN, ALL))},
    [PTAP_ARG_PRIORITY] = {VALUES("PRIO_", "PROCESS", "PGRP", "USER")},
    [PTAP_ARG_IO_WHO] = {VALUES("IOPRIO_WHO_", [1] = "PROCESS", "PGRP", "USER")},
    [PTAP_ARG_IO_PRIORITY] = {VALUES("IOPRIO_CLASS_", "NONE", "RT", "BE", "IDLE")},
    [PTAP_ARG_POLICY] = {CONSTANTS(BIT(SCHED_RESET_ON_FORK, 0x40000000), PART(SCHED_OTHER, 0, 0xff),
        PART(SCHED_FIFO, 1, 0xff), PART(SCHED_RR, 2, 0xff), PART(SCHED_BATCH, 3, 0xff),
        PART(SCHED_IDLE, 5, 0xff), PART(SCHED_DEADLINE, 6, 0xff), PART(SCHED_EXT, 7, 0xff))},
    [PTAP_ARG_KCMP] = {VALUES("KCMP_", "FILE", "VM", "FILES", "FS", "SIGHAND", "IO", "SYSVSEM",
        "EPOLL_TFD")},
    [PTAP_ARG_PTRACE] = {CONSTANTS(IS(PTRACE_SETOPTIONS, 0x4200), IS(PTRACE_GETEVENTMSG, 0x4201),
        IS(PTRACE_GETSIGINFO, 0x4202), IS(PTRACE_SETSIGINFO, 0x4203), IS(PTRACE_GETREGSET, 0x4204),
        IS(PTRACE_SETREGSET, 0x4205), IS(PTRACE_SEIZE, 0x4206), IS(PTRACE_INTERRUPT, 0x4207),
        IS(PTRACE_LISTEN, 0x4208), IS(PTRACE_GET_SYSCALL_INFO, 0x420e)),
        VALUES("PTRACE_", "TRACEME", "PEEKTEXT", "PEEKDATA", "PEEKUSER", "POKETEXT", "POKEDATA",
               "POKEUSER", "CONT", "KILL", "SINGLESTEP", [12] = "GETREGS", "SETREGS", "GETFPREGS",
               "SETFPREGS", "ATTACH", "DETACH", [24] = "SYSCALL")},
    [PTAP_ARG_PRCTL] = {CONSTANTS(IS(PR_SET_PTRACER, 0x59616d61), IS(PR_SET_VMA, 0x53564d41)),
        VALUES("PR_", [1] = "SET_PDEATHSIG", "GET_PDEATHSIG", "GET_DUMPABLE", "SET_DUMPABLE",
               [7] = "GET_KEEPCAPS", "SET_KEEPCAPS", [15] = "SET_NAME", "GET_NAME",
               [21] = "GET_SECCOMP", "SET_SECCOMP", "CAPBSET_READ", "CAPBSET_DROP",
               [27] = "GET_SECUREBITS", "SET_SECUREBITS", "SET_TIMERSLACK", "GET_TIMERSLACK",
               [35] = "SET_MM", "SET_CHILD_SUBREAPER", "GET_CHILD_SUBREAPER", "SET_NO_NEW_PRIVS",
               "GET_NO_NEW_PRIVS", "GET_TID_ADDRESS", "SET_THP_DISABLE", "GET_THP_DISABLE",
               [47] = "CAP_AMBIENT", [52] = "GET_SPECULATION_CTRL", "SET_SPECULATION_CTRL",
               [59] = "SET_SYSCALL_USER_DISPATCH")},
    [PTAP_ARG_MACHINE_PRCTL] = {CONSTANTS(PTAP_MACHINE_PRCTLS)},
    [PTAP_ARG_SECCOMP] = {VALUES("SECCOMP_", "SET_MODE_STRICT", "SET_MODE_FILTER",
        "GET_ACTION_AVAIL", "GET_NOTIF_SIZES")},
    [PTAP_ARG_SECCOMP_FLAGS] = {BITS("SECCOMP_FILTER_FLAG_", "TSYNC", "LOG", "SPEC_ALLOW",
        "NEW_LISTENER", "TSYNC_ESRCH", "WAIT_KILLABLE_RECV")},
    [PTAP_ARG_KEYCTL] = {VALUES("KEYCTL_", "GET_KEYRING_ID", "JOIN_SESSION_KEYRING", "UPDATE",
        "REVOKE", "CHOWN", "SETPERM", "DESCRIBE", "CLEAR", "LINK", "UNLINK", "SEARCH", "READ",
        "INSTANTIATE", "NEGATE", "SET_REQKEY_KEYRING", "SET_TIMEOUT")},
    [PTAP_ARG_RANDOM_FLAGS] = {BITS("GRND_", "NONBLOCK", "RANDOM", "INSECURE")},

    [PTAP_ARG_IPC_FLAGS] = {BITS("", [9] = "IPC_CREAT", "IPC_EXCL", "SHM_HUGETLB",
        "SHM_NORESERVE")},
    [PTAP_ARG_IPC_COMMAND] = {CONSTANTS(BIT(IPC_64, 0x100), PART(IPC_RMID, 0, 0xff),
        PART(IPC_SET, 1, 0xff), PART(IPC_STAT, 2, 0xff), PART(IPC_INFO, 3, 0xff))},
    [PTAP_ARG_SHM_FLAGS] = {BITS("SHM_", [12] = "RDONLY", "RND", "REMAP", "EXEC")},
    [PTAP_ARG_QUEUE_FLAGS] = {CONSTANTS(BIT(MSG_NOERROR, 010000), BIT(MSG_EXCEPT, 020000),
        BIT(MSG_COPY, 040000), BIT(IPC_NOWAIT, 04000))},

    [PTAP_ARG_REBOOT] = {CONSTANTS(IS(LINUX_REBOOT_MAGIC1, 0xfee1dead),
        IS(LINUX_REBOOT_MAGIC2, 672274793), IS(LINUX_REBOOT_CMD_RESTART, 0x1234567),
        IS(LINUX_REBOOT_CMD_HALT, 0xcdef0123), IS(LINUX_REBOOT_CMD_POWER_OFF, 0x4321fedc),
        IS(LINUX_REBOOT_CMD_CAD_ON, 0x89abcdef), IS(LINUX_REBOOT_CMD_CAD_OFF, 0),
        IS(LINUX_REBOOT_CMD_KEXEC, 0x45584543))},
    [PTAP_ARG_KEXEC_FLAGS] = {BITS("KEXEC_", "ON_CRASH", "PRESERVE_CONTEXT")},
    [PTAP_ARG_KEXEC_FILE_FLAGS] = {BITS("KEXEC_FILE_", "UNLOAD", "ON_CRASH", "NO_INITRAMFS")},
    [PTAP_ARG_MODULE_FLAGS] = {BITS("MODULE_INIT_", "IGNORE_MODVERSIONS", "IGNORE_VERMAGIC",
        "COMPRESSED_FILE")},
    [PTAP_ARG_PERF_FLAGS] = {BITS("PERF_FLAG_", "FD_NO_GROUP", "FD_OUTPUT", "PID_CGROUP",
        "FD_CLOEXEC")},
    [PTAP_ARG_BPF] = {VALUES("BPF_", "MAP_CREATE", "MAP_LOOKUP_ELEM", "MAP_UPDATE_ELEM",
        "MAP_DELETE_ELEM", "MAP_GET_NEXT_KEY", "PROG_LOAD", "OBJ_PIN", "OBJ_GET", "PROG_ATTACH",
        "PROG_DETACH", "PROG_TEST_RUN", "PROG_GET_NEXT_ID", "MAP_GET_NEXT_ID", "PROG_GET_FD_BY_ID",
        "MAP_GET_FD_BY_ID", "OBJ_GET_INFO_BY_FD", "PROG_QUERY", "RAW_TRACEPOINT_OPEN", "BTF_LOAD",
        [28] = "LINK_CREATE")},
};

static const struct {
    int level;
    struct constant_set options;
} socket_levels[] = {
    {0, {VALUES("IP_", [1] = "TOS", "TTL", "HDRINCL", "OPTIONS", [8] = "PKTINFO",
        [10] = "MTU_DISCOVER", "RECVERR", "RECVTTL", "RECVTOS", "MTU", "FREEBIND",
        [19] = "TRANSPARENT", [24] = "BIND_ADDRESS_NO_PORT", [32] = "MULTICAST_IF", "MULTICAST_TTL",
        "MULTICAST_LOOP", "ADD_MEMBERSHIP", "DROP_MEMBERSHIP", [49] = "MULTICAST_ALL")}},
    {1, {VALUES("SO_", [1] = "DEBUG", "REUSEADDR", "TYPE", "ERROR", "DONTROUTE", "BROADCAST",
        "SNDBUF", "RCVBUF", "KEEPALIVE", "OOBINLINE", "NO_CHECK", "PRIORITY", "LINGER", "BSDCOMPAT",
        "REUSEPORT", "PASSCRED", "PEERCRED", "RCVLOWAT", "SNDLOWAT", "RCVTIMEO", "SNDTIMEO",
        [25] = "BINDTODEVICE", "ATTACH_FILTER", "DETACH_FILTER", "PEERNAME", "TIMESTAMP",
        "ACCEPTCONN", "PEERSEC", "SNDBUFFORCE", "RCVBUFFORCE", [36] = "MARK", [38] = "PROTOCOL",
        "DOMAIN", [46] = "BUSY_POLL", [49] = "INCOMING_CPU", [60] = "ZEROCOPY")}},
    {6, {VALUES("TCP_", [1] = "NODELAY", "MAXSEG", "CORK", "KEEPIDLE", "KEEPINTVL", "KEEPCNT",
        "SYNCNT", "LINGER2", "DEFER_ACCEPT", "WINDOW_CLAMP", "INFO", "QUICKACK", "CONGESTION",
        [18] = "USER_TIMEOUT", [23] = "FASTOPEN", [25] = "NOTSENT_LOWAT", [30] = "FASTOPEN_CONNECT",
        "ULP")}},
    {41, {VALUES("IPV6_", [16] = "UNICAST_HOPS", "MULTICAST_IF", "MULTICAST_HOPS", "MULTICAST_LOOP",
        "ADD_MEMBERSHIP", "DROP_MEMBERSHIP", [23] = "MTU_DISCOVER", "MTU", "RECVERR", "V6ONLY",
        [29] = "MULTICAST_ALL", [49] = "RECVPKTINFO", [67] = "TCLASS")}},
};

static const struct constant_set file_types = {CONSTANTS(
    PART(S_IFIFO, 010000, 0170000), PART(S_IFCHR, 020000, 0170000), PART(S_IFDIR, 040000, 0170000),
    PART(S_IFBLK, 060000, 0170000), PART(S_IFREG, 0100000, 0170000),
    PART(S_IFLNK, 0120000, 0170000), PART(S_IFSOCK, 0140000, 0170000),
    BIT(S_ISUID, 04000), BIT(S_ISGID, 02000), BIT(S_ISVTX, 01000))};

static const struct constant_set file_systems = {CONSTANTS(
    IS(EXT2_SUPER_MAGIC, 0xef53), IS(TMPFS_MAGIC, 0x1021994), IS(PROC_SUPER_MAGIC, 0x9fa0),
    IS(SYSFS_MAGIC, 0x62656572), IS(XFS_SUPER_MAGIC, 0x58465342), IS(BTRFS_SUPER_MAGIC, 0x9123683e),
    IS(OVERLAYFS_SUPER_MAGIC, 0x794c7630), IS(NFS_SUPER_MAGIC, 0x6969),
    IS(CGROUP_SUPER_MAGIC, 0x27e0eb), IS(CGROUP2_SUPER_MAGIC, 0x63677270))};

static const char *const sentences[] = {
    [1] = "Operation not permitted", "No such file or directory", "No such process",
    "Interrupted system call", "Input/output error", "No such device or address",
    "Argument list too long", "Exec format error", "Bad file descriptor", "No child processes",
    "Resource temporarily unavailable", "Cannot allocate memory", "Permission denied",
    "Bad address", "Block device required", "Device or resource busy", "File exists",
    "Invalid cross-device link", "No such device", "Not a directory", "Is a directory",
    "Invalid argument", "Too many open files in system", "Too many open files",
    "Inappropriate ioctl for device", "Text file busy", "File too large", "No space left on device",
    "Illegal seek", "Read-only file system", "Too many links", "Broken pipe",
    "Numerical argument out of domain", "Numerical result out of range",
    "Resource deadlock avoided", "File name too long", "No locks available",
    "Function not implemented", "Directory not empty", "Too many levels of symbolic links",
    [42] = "No message of desired type", "Identifier removed", [61] = "No data available",
    "Timer expired", [71] = "Protocol error", [74] = "Bad message",
    "Value too large for defined data type", [77] = "File descriptor in bad state",
    [84] = "Invalid or incomplete multibyte or wide character",
    [88] = "Socket operation on non-socket", "Destination address required", "Message too long",
    "Protocol wrong type for socket", "Protocol not available", "Protocol not supported",
    "Socket type not supported", "Operation not supported", "Protocol family not supported",
    "Address family not supported by protocol", "Address already in use",
    "Cannot assign requested address", "Network is down", "Network is unreachable",
    "Network dropped connection on reset", "Software caused connection abort",
    "Connection reset by peer", "No buffer space available",
    "Transport endpoint is already connected", "Transport endpoint is not connected",
    "Cannot send after transport endpoint shutdown", "Too many references: cannot splice",
    "Connection timed out", "Connection refused", "Host is down", "No route to host",
    "Operation already in progress", "Operation now in progress", "Stale file handle",
    [122] = "Disk quota exceeded", "No medium found", [125] = "Operation canceled",
    "Required key not available", [130] = "Owner died",
};
// clang-format on

const char *ptap_error_sentence(uint64_t number)
{
    return number < PTAP_COUNT(sentences) ? sentences[number] : NULL;
}

/* A list with bars between its names. */
struct list {
    struct ptap_printer *printer;
    uint64_t taken; /* the bits that have been named */
    bool has_any;
};

static void add_name(struct list *list, const char *prefix, const char *name, uint64_t bits)
{
    if (list->has_any)
        ptap_sink_add_byte(&list->printer->sink, '|');
    ptap_show(list->printer, prefix);
    ptap_show(list->printer, name);
    list->taken |= bits;
    list->has_any = true;
}

static void show_set(struct ptap_printer *printer, const struct constant_set *set, uint64_t value)
{
    struct list list = {printer, 0, false};
    enum notation other = printer->is_strace ? IN_SYSTEMTAP : IN_STRACE;
    for (unsigned index = 0; index < set->constant_count; index++) {
        const struct constant *constant = &set->constants[index];
        if ((value & constant->mask) == constant->value && !(list.taken & constant->mask) &&
            constant->notation != other)
            add_name(&list, "", constant->name, constant->mask);
    }
    for (uint64_t rest = set->is_of_bits ? value & ~list.taken : 0; rest; rest &= rest - 1) {
        unsigned bit = __builtin_ctzll(rest);
        if (bit < set->name_count && set->names[bit])
            add_name(&list, set->prefix, set->names[bit], 1ULL << bit);
    }
    if (!set->is_of_bits && !list.has_any && value < set->name_count && set->names[value])
        add_name(&list, set->prefix, set->names[value], value);
    if (list.has_any && !(value & ~list.taken))
        return;
    add_name(&list, "", "", 0);
    ptap_show_hex(printer, value & ~list.taken);
}

bool ptap_show_constant(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t value)
{
    if (kind >= PTAP_COUNT(sets) || (!sets[kind].constants && !sets[kind].names))
        return false;
    show_set(printer, &sets[kind], value);
    return true;
}

void ptap_show_socket_option(struct ptap_printer *printer, int level, int option)
{
    for (size_t index = 0; index < PTAP_COUNT(socket_levels); index++)
        if (socket_levels[index].level == level)
            return show_set(printer, &socket_levels[index].options, (uint32_t)option);
    ptap_show_hex(printer, (uint32_t)option);
}

/* SystemTap leaves the set-id and sticky bits among the digits. */
void ptap_show_file_type(struct ptap_printer *printer, uint32_t mode)
{
    mode &= printer->is_strace ? 0177000 : 0170000;
    if (!mode)
        return;
    show_set(printer, &file_types, mode);
    ptap_show(printer, "|");
}

void ptap_show_file_system(struct ptap_printer *printer, uint64_t magic)
{
    show_set(printer, &file_systems, magic);
}
