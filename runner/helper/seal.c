/* The system calls that handlers, and the helper around them, need. */
#include "runner/helper/seal.h"

#include "machine/helper/calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <seccomp.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const int free_calls[] = {
    SCMP_SYS(recvmsg),
    SCMP_SYS(sendmsg),
    SCMP_SYS(pread64),
    SCMP_SYS(pwrite64),
    SCMP_SYS(write),
    SCMP_SYS(close),
    SEAL_POLL_CALL,
    SCMP_SYS(sched_yield),
    SCMP_SYS(getcpu),
    SCMP_SYS(getpid),
    SCMP_SYS(gettid),
    SCMP_SYS(brk),
    SCMP_SYS(munmap),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(sigaltstack),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    SCMP_SYS(restart_syscall),
};

static int add_rules(scmp_filter_ctx filter)
{
    const uint32_t operation = FUTEX_CMD_MASK, kind = MAP_TYPE | MAP_ANONYMOUS | MAP_GROWSDOWN;
    /* Each is allowed if these bits of that argument have this value. */
    const struct {
        int call;
        unsigned argument;
        uint32_t bits, value;
    } bound_calls[] = {
        /* Not the priority futexes, which hold the ids of other threads. */
        {SCMP_SYS(futex), 1, operation, FUTEX_WAIT},
        {SCMP_SYS(futex), 1, operation, FUTEX_WAKE},
        {SCMP_SYS(futex), 1, operation, FUTEX_WAIT_BITSET},
        /* A negative clock is another process's. */
        {SCMP_SYS(clock_gettime), 0, 1U << 31, 0},
        {SCMP_SYS(tgkill), 0, UINT32_MAX, getpid()},
        /* For malloc(), and only such memory as RLIMIT_DATA counts. */
        {SCMP_SYS(mmap), 3, kind, MAP_PRIVATE | MAP_ANONYMOUS},
        {SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
        {SCMP_SYS(madvise), 2, UINT32_MAX, MADV_DONTNEED},
    };
    int error = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    for (size_t index = 0; !error && index < COUNT_OF(free_calls); index++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, free_calls[index], 0);
    for (size_t index = 0; !error && index < COUNT_OF(bound_calls); index++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, bound_calls[index].call, 1,
                                 SCMP_CMP(bound_calls[index].argument, SCMP_CMP_MASKED_EQ,
                                          bound_calls[index].bits, bound_calls[index].value));
    return error;
}

bool seal_process(struct failure *failure)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int error = !filter ? -ENOMEM : add_rules(filter) ?: seccomp_load(filter);
    seccomp_release(filter);
    return !error ||
           fail(failure,
                "cannot put the process that runs begin, end and timer handlers under a seccomp "
                "filter: %s",
                strerror(-error));
}
