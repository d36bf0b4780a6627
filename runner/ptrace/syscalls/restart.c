/* Most system calls start again by themselves after a stop that runs no signal handler. These do
   not, and fail with EINTR: when ptap attaches, and for every signal that the program ignores,
   since a traced process is sent those too. They are given the result that asks the kernel to start
   again unless a handler runs. The kernel starts their time limit afresh, so the supervisor ends a
   call itself when its time is up, and shortens the limit of one that it leaves behind. */
#include "binary/elf/dynamic.h"
#include "runner/ptrace/syscalls/remainders.h"
#include "support/clock.h"
#include "support/new_linux.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum limit_kind {
    LIMIT_NONE,
    LIMIT_MILLISECONDS,
    LIMIT_TIMESPEC,
    LIMIT_URING,
    LIMIT_RECEIVE, /* these three are a socket's own */
    LIMIT_SEND,
    LIMIT_SPLICE,
};

#define CALL(name, ...)                                                                            \
    {                                                                                              \
#name, SYS_##name, __VA_ARGS__                                                             \
    }

static const struct call {
    const char *name;
    long number;
    enum limit_kind limit;
    unsigned argument;
    long timed_out;
} calls[] = {
    CALL(epoll_wait, LIMIT_MILLISECONDS, 3, 0),
    CALL(epoll_pwait, LIMIT_MILLISECONDS, 3, 0),
    CALL(epoll_pwait2, LIMIT_TIMESPEC, 3, 0),
    CALL(semtimedop, LIMIT_TIMESPEC, 3, -EAGAIN),
    CALL(rt_sigtimedwait, LIMIT_TIMESPEC, 2, -EAGAIN),
    CALL(io_getevents, LIMIT_TIMESPEC, 4, 0),
    CALL(io_pgetevents, LIMIT_TIMESPEC, 4, 0),
    CALL(semop, LIMIT_NONE, 0, 0),
    CALL(io_uring_enter, LIMIT_URING, 4, -ETIME),
    CALL(read, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(readv, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(preadv2, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(accept, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(accept4, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvfrom, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvmsg, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(recvmmsg, LIMIT_RECEIVE, 0, -EAGAIN),
    CALL(connect, LIMIT_SEND, 0, -EINPROGRESS),
    CALL(write, LIMIT_SEND, 0, -EAGAIN),
    CALL(writev, LIMIT_SEND, 0, -EAGAIN),
    CALL(pwritev2, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendto, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendmsg, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendmmsg, LIMIT_SEND, 0, -EAGAIN),
    CALL(sendfile, LIMIT_SPLICE, 1, -EAGAIN),
    CALL(splice, LIMIT_SPLICE, 0, -EAGAIN),
};

static const struct call *call_numbered(long number)
{
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == number)
            return call;
    return NULL;
}

static const struct call *cut_short_call(const struct machine *machine)
{
    long result = machine_call_result(machine);
    return machine_is_native(machine) &&
                   (result == -EINTR || result == MACHINE_RESTART_UNLESS_HANDLED)
               ? call_numbered(machine_call_number(machine))
               : NULL;
}

bool restart_may_have_limit(long number)
{
    const struct call *call = call_numbered(number);
    return call && call->limit != LIMIT_NONE;
}

static bool read_timespec(const struct space *space, uint64_t address, uint64_t *nanoseconds)
{
    struct timespec limit;
    if (!address || !space_read(space, address, &limit, sizeof limit) || limit.tv_sec >= INT32_MAX)
        return false;
    *nanoseconds = MILLISECONDS(limit.tv_sec * 1000) + limit.tv_nsec;
    return true;
}

static bool read_uring_limit(const struct space *space, const struct machine *machine,
                             uint64_t address, uint64_t *nanoseconds)
{
    enum {
        RELATIVE = IORING_ENTER_EXT_ARG,
        OTHER_FORMS = 3 << 5, /* an absolute time, or arguments that were registered */
    };
    struct uring_wait_arguments arguments;
    return (machine_call_argument(machine, 3) & (RELATIVE | OTHER_FORMS)) == RELATIVE &&
           space_read(space, address, &arguments, sizeof arguments) &&
           read_timespec(space, arguments.ts, nanoseconds);
}

static bool read_socket_limit(struct thread *thread, struct injection *injection, int descriptor,
                              int option, uint64_t *nanoseconds)
{
    struct timeval limit = {0};
    if (!socket_ask(thread, injection, descriptor, option, &limit, sizeof limit) && !injection)
        thread->restart.needs_asking = thread->stop_again = true;
    *nanoseconds = MILLISECONDS(limit.tv_sec * 1000) + limit.tv_usec * 1000;
    return *nanoseconds && limit.tv_sec < INT32_MAX;
}

static bool read_limit(struct thread *thread, struct injection *injection, const struct call *call,
                       uint64_t *nanoseconds)
{
    const struct space *space = thread->process->space;
    uint64_t argument = machine_call_argument(thread_machine(thread), call->argument);
    switch (call->limit) {
    case LIMIT_MILLISECONDS:
        *nanoseconds = MILLISECONDS((int)argument);
        return (int)argument >= 0;
    case LIMIT_TIMESPEC:
        return read_timespec(space, argument, nanoseconds);
    case LIMIT_URING:
        return read_uring_limit(space, thread_machine(thread), argument, nanoseconds);
    case LIMIT_RECEIVE:
    case LIMIT_SEND:
        return read_socket_limit(thread, injection, (int)argument,
                                 call->limit == LIMIT_SEND ? SO_SNDTIMEO : SO_RCVTIMEO,
                                 nanoseconds);
    case LIMIT_SPLICE:
        return read_socket_limit(thread, injection, (int)argument, SO_RCVTIMEO, nanoseconds) ||
               read_socket_limit(thread, injection,
                                 (int)machine_call_argument(thread_machine(thread),
                                                            call->number == SYS_splice ? 2 : 0),
                                 SO_SNDTIMEO, nanoseconds);
    default:
        return false;
    }
}

/* A wait that seems to be over already has ended by itself. With a count it is still this call;
   otherwise this is the next. */
static void set_deadline(struct thread *thread, struct injection *injection,
                         const struct call *call)
{
    struct restart *restart = &thread->restart;
    uint64_t limit, now = clock_nanoseconds();
    bool was_unasked = restart->needs_asking && restart->call == call->number;
    *restart = (struct restart){
        .call = call->number, .entered = restart->entered, .start = restart->start};
    bool has_limit = read_limit(thread, injection, call, &limit);
    if (!was_unasked && (has_limit || restart->needs_asking))
        restart->start = sleepers_start_of_wait(thread);
    restart->entered = 0;
    uint64_t start = restart->start;
    if (has_limit)
        restart->deadline =
            (start && (thread->transfer.unfinished || start + limit > now) ? start : now) + limit;
}

/* The rest of a call is given the whole limit again. A socket's may hold for each part anyway. */
static void limit_transfer(struct thread *thread)
{
    const struct call *call = call_numbered(machine_call_number(thread_machine(thread)));
    struct restart *restart = &thread->restart;
    if (!call || (call->limit != LIMIT_TIMESPEC && call->limit != LIMIT_URING)) {
        restart->deadline = 0;
        return;
    }
    if (!restart->deadline)
        set_deadline(thread, NULL, call);
    if (restart->deadline && clock_nanoseconds() >= restart->deadline) {
        restart->deadline = 0;
        thread->transfer.is_over = true;
        thread->transfer.unfinished = false;
    }
}

static long result_of_timeout(struct thread *thread, const struct call *call)
{
    int descriptor = (int)machine_call_argument(thread_machine(thread), 0);
    return call->number == SYS_connect && socket_is_local(thread, descriptor) ? -EAGAIN
                                                                              : call->timed_out;
}

void restart_if_cut_short(struct thread *thread)
{
    struct machine undone = *thread_machine(thread);
    if (machine_undo_restart(&undone, thread->process->space->memory, thread->repeats_call))
        *thread_change(thread) = undone;
    transfer_on_stop(thread);
    if (thread->transfer.unfinished)
        limit_transfer(thread);
    const struct machine *machine = thread_machine(thread);
    const struct call *call = cut_short_call(machine);
    struct restart *restart = &thread->restart;
    if (machine_call_will_restart(machine) &&
        machine_call_result(machine) == MACHINE_RESTART_WITH_BLOCK &&
        !seccomp_allows_restarting(thread))
        machine_set_call_result(thread_change(thread), MACHINE_RESTART_UNLESS_HANDLED);
    if (!call)
        return;
    if (restart->deadline && clock_nanoseconds() >= restart->deadline) {
        machine_set_call_result(thread_change(thread), result_of_timeout(thread, call));
        restart->deadline = 0;
        return;
    }
    machine_set_call_result(thread_change(thread), MACHINE_RESTART_UNLESS_HANDLED);
    if (!restart->deadline)
        set_deadline(thread, NULL, call);
}

bool restart_ask_thread(struct supervisor *supervisor, struct thread *thread)
{
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    const struct call *call = cut_short_call(thread_machine(thread));
    if (thread->leaving.active)
        return false;
    if (call && thread->restart.needs_asking && !thread->process->space->release_due)
        set_deadline(thread, &injection, call);
    thread->restart.needs_asking = false;
    if (thread->transfer.unfinished)
        remainder_clear_error(thread, &injection);
    bool has_run = injection.begun;
    inject_end(&injection);
    return has_run;
}

/* A handler ends the call, and may never return to it. */
void restart_before_resume(struct thread *thread, int signal)
{
    if (thread->restart.deadline && signal_effect(thread, signal) == SIGNAL_RUNS_HANDLER)
        thread->restart.deadline = 0;
}

/* The C library's function for a call has no use for the arguments afterwards. Other code may. */
static bool is_in_wrapper(const struct space *space, uint64_t pc, const struct call *call)
{
    const struct mapping *mapping = mapping_at(space, pc);
    struct binary_symbol symbol;
    if (!mapping)
        return false;
    struct binary *binary = mapping->object->binary;
    const char *library = dynamic_tag_string(binary, DT_SONAME);
    const char *name = call->name + (call->number == SYS_rt_sigtimedwait ? strlen("rt_") : 0);
    return (library && strncmp(library, "libc.", strlen("libc.")) == 0) ||
           (binary_own_symbol(binary, name, &symbol) &&
            pc - mapping->bias - symbol.address < symbol.size);
}

void restart_before_detach(struct thread *thread)
{
    const struct call *call = thread->restart.deadline ? cut_short_call(thread_machine(thread)) : 0;
    const struct space *space = thread->process->space;
    if (!call || !is_in_wrapper(space, machine_pc(thread_machine(thread)), call))
        return;
    uint64_t now = clock_nanoseconds(), second = MILLISECONDS(1000);
    uint64_t left = thread->restart.deadline > now ? thread->restart.deadline - now : 0;
    struct timespec limit = {(time_t)(left / second), (long)(left % second)};
    /* Only a signal handler could overwrite this, and after one the call does not start again. */
    uint64_t place = machine_sp(thread_machine(thread)) - PTAP_RED_ZONE - sizeof limit;
    if (call->limit == LIMIT_MILLISECONDS)
        machine_set_call_argument(thread_change(thread), call->argument,
                                  (left + MILLISECONDS(1) - 1) / MILLISECONDS(1));
    else if (call->limit == LIMIT_TIMESPEC && space_write(space, place, &limit, sizeof limit))
        machine_set_call_argument(thread_change(thread), call->argument, place);
}

void restart_on_syscall(struct thread *thread, bool entering)
{
    if (!entering)
        transfer_on_exit(thread);
    const struct machine *machine = thread_machine(thread);
    if (!entering && cut_short_call(machine)) {
        restart_if_cut_short(thread);
        /* The kernel looks at the result only on its way through signal delivery. */
        thread->stop_again = true;
    } else if (!entering && thread->transfer.unfinished) {
        limit_transfer(thread);
    } else if (!entering || machine_call_number(machine) != thread->restart.call) {
        /* The second try has found the first under way, and run out of time by itself. */
        if (!entering && thread->restart.deadline && thread->restart.call == SYS_connect &&
            machine_call_result(machine) == -EALREADY)
            machine_set_call_result(thread_change(thread), -EINPROGRESS);
        thread->restart.deadline = 0;
    }
    thread->transfer.is_over &= !entering;
    thread->restart.entered = entering ? clock_nanoseconds() : 0;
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
