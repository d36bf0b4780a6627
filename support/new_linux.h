/* What ptap uses of kernels later than Linux 5.4, whose headers and those of glibc 2.31 are the
   oldest that it builds with. It may run on a later kernel than it was built for, so nothing is
   left out for want of a name; and whoever uses one of these must expect the kernel to refuse it.
 */
#ifndef PTAP_SUPPORT_NEW_LINUX_H
#define PTAP_SUPPORT_NEW_LINUX_H

#include <elf.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#ifndef SYS_close_range /* 5.9 */
#define SYS_close_range 436
#endif
#ifndef SYS_openat2 /* 5.6 */
#define SYS_openat2 437
#endif
#ifndef SYS_pidfd_getfd /* 5.6 */
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_epoll_pwait2 /* 5.11 */
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_landlock_restrict_self /* 5.13 */
#define SYS_landlock_create_ruleset 444
#define SYS_landlock_add_rule 445
#define SYS_landlock_restrict_self 446
#endif
#ifndef MADV_POPULATE_READ /* 5.14 */
#define MADV_POPULATE_READ 22
#endif
#ifndef DT_RELR /* glibc 2.36 */
#define DT_RELRSZ 35
#define DT_RELR 36
#endif
#ifndef PR_SET_SYSCALL_USER_DISPATCH /* 5.11 */
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif
#ifndef IORING_ENTER_EXT_ARG /* 5.11 */
#define IORING_ENTER_EXT_ARG (1U << 3)
#endif
#ifndef PTRACE_GET_RSEQ_CONFIGURATION /* 5.13 */
#define PTRACE_GET_RSEQ_CONFIGURATION 0x420f
#endif
#ifndef PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG /* 6.4 */
#define PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG 0x4210
#define PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG 0x4211
#endif

/* The kernel's struct ptrace_sud_config. */
struct dispatch_configuration {
    uint64_t mode, selector, offset, length;
};

enum {
    DISPATCH_WITHIN_RANGE = 2, /* a mode, since 6.17 */
    DISPATCH_BLOCKS = 1,       /* what the selector then is */
    SIGNAL_FROM_DISPATCH = 2,  /* the si_code of SIGSYS */
};

/* The kernel's struct procmap_query, since 6.11. */
struct map_query {
    uint64_t size, query_flags, query_address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};

#define MAP_QUERY _IOWR('f', 17, struct map_query)

enum {
    MAP_QUERY_READABLE = 0x01,
    MAP_QUERY_WRITABLE = 0x02,
    MAP_QUERY_EXECUTABLE = 0x04,
    MAP_QUERY_SHARED = 0x08,
    MAP_QUERY_OR_NEXT = 0x10,
    MAP_QUERY_OF_FILE = 0x20,
};

/* The kernel's struct open_how, and two of its RESOLVE_ flags. */
struct open_request {
    uint64_t flags, mode, resolve;
};

enum {
    OPEN_NO_MAGIC_LINKS = 0x02,
    OPEN_IN_ROOT = 0x10,
};

/* The kernel's struct landlock_path_beneath_attr, and some of its LANDLOCK_ACCESS_FS_ flags. */
struct __attribute__((packed)) landlock_path {
    uint64_t access;
    int32_t descriptor;
};

enum {
    LANDLOCK_RULE_PATH = 1,
    LANDLOCK_EXECUTES = 1 << 0,
    LANDLOCK_WRITES_FILE = 1 << 1,
    LANDLOCK_READS_FILE = 1 << 2,
    LANDLOCK_READS_FOLDER = 1 << 3,
    LANDLOCK_FIRST_RIGHTS = (1 << 13) - 1, /* all those of 5.13 */
};

/* The kernel's struct io_uring_getevents_arg. */
struct uring_wait_arguments {
    uint64_t sigmask;
    uint32_t sigmask_sz, pad;
    uint64_t ts;
};

/* The kernel's struct ptrace_rseq_configuration. */
struct rseq_configuration {
    uint64_t rseq_abi_pointer;
    uint32_t rseq_abi_size, signature, flags, pad;
};

#endif
