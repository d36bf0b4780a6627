/* Most system calls start again by themselves after a stop that runs no signal handler. These do
   not, and fail with EINTR: when ptap attaches, and for every signal that the program ignores,
   since a traced process is sent those too. They are given the result that asks the kernel to start
   again unless a handler runs. The kernel starts their time limit afresh, so the supervisor ends a
   call itself when the time that it had at its first interruption is up. */
#include "runner/supervisor/parts.h"
#include "support/clock.h"

#include <errno.h>
#include <sys/syscall.h>

enum {
    RESTART_UNLESS_HANDLED = -514,
};

enum limit_kind {
    LIMIT_NONE,
    LIMIT_MILLISECONDS,
    LIMIT_TIMESPEC,
};

static const struct call {
    long number;
    enum limit_kind limit;
    unsigned argument;
    long timed_out;
} calls[] = {
    {SYS_epoll_wait, LIMIT_MILLISECONDS, 3, 0},
    {SYS_epoll_pwait, LIMIT_MILLISECONDS, 3, 0},
    {SYS_epoll_pwait2, LIMIT_TIMESPEC, 3, 0},
    {SYS_semtimedop, LIMIT_TIMESPEC, 3, -EAGAIN},
    {SYS_rt_sigtimedwait, LIMIT_TIMESPEC, 2, -EAGAIN},
    {SYS_io_getevents, LIMIT_TIMESPEC, 4, 0},
    {.number = SYS_semop},
    {.number = SYS_io_uring_enter},
    /* On a socket with a time limit of its own. */
    {.number = SYS_read},
    {.number = SYS_readv},
    {.number = SYS_write},
    {.number = SYS_writev},
    {.number = SYS_accept},
    {.number = SYS_accept4},
    {.number = SYS_connect},
    {.number = SYS_recvfrom},
    {.number = SYS_recvmsg},
    {.number = SYS_recvmmsg},
    {.number = SYS_sendto},
    {.number = SYS_sendmsg},
    {.number = SYS_sendmmsg},
    {.number = SYS_sendfile},
};

static const struct call *cut_short_call(const struct machine *machine)
{
    long result = machine_call_result(machine);
    if (!machine_is_native(machine) || (result != -EINTR && result != RESTART_UNLESS_HANDLED))
        return NULL;
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == machine_call_number(machine))
            return call;
    return NULL;
}

static uint64_t deadline_of(struct thread *thread, const struct call *call)
{
    uint64_t argument = machine_call_argument(thread_machine(thread), call->argument);
    struct timespec limit;
    if (call->limit == LIMIT_MILLISECONDS && (int)argument >= 0)
        return clock_nanoseconds() + MILLISECONDS((int)argument);
    if (call->limit == LIMIT_TIMESPEC && argument &&
        space_read(thread->process->space, argument, &limit, sizeof limit) &&
        limit.tv_sec < INT32_MAX)
        return clock_nanoseconds() + MILLISECONDS(limit.tv_sec * 1000) + limit.tv_nsec;
    return 0;
}

void restart_if_cut_short(struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct call *call = cut_short_call(machine);
    struct restart *restart = &thread->restart;
    if (!call)
        return;
    if (restart->deadline && clock_nanoseconds() >= restart->deadline) {
        machine_set_call_result(thread_change(thread), call->timed_out);
        restart->deadline = 0;
        return;
    }
    machine_set_call_result(thread_change(thread), RESTART_UNLESS_HANDLED);
    if (!restart->deadline)
        *restart = (struct restart){deadline_of(thread, call), machine_call_number(machine)};
}

void restart_on_syscall(struct thread *thread, bool entering)
{
    const struct machine *machine = thread_machine(thread);
    if (!entering && cut_short_call(machine)) {
        restart_if_cut_short(thread);
        /* The kernel looks at the result only on its way through signal delivery. */
        thread->stop_again = true;
    } else if (!entering || machine_call_number(machine) != thread->restart.call) {
        thread->restart.deadline = 0;
    }
}

uint64_t restart_expire(struct supervisor *supervisor, uint64_t now)
{
    uint64_t next = UINT64_MAX;
    VECTOR_EACH (thread, &supervisor->threads) {
        uint64_t deadline = (*thread)->restart.deadline;
        if (deadline && deadline <= now && !(*thread)->group_stopped) {
            thread_interrupt(*thread);
            deadline = now + MILLISECONDS(1);
        }
        if (deadline > now && deadline < next)
            next = deadline;
    }
    return next;
}
