/* Most system calls start again by themselves after a stop that runs no signal handler. These do
   not, and fail with EINTR: when ptap attaches, and for every signal that the program ignores,
   since a traced process is sent those too. They are given the result that asks the kernel to start
   again unless a handler runs. The kernel starts their time limit afresh, so the supervisor ends a
   call itself when its time is up, and shortens the limit of one that it leaves behind. */
#include "runner/ptrace/syscalls/restart.h"

#include "machine/ptrace/linux.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/syscalls/sockets.h"
#include "runner/ptrace/syscalls/time_limits.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

static const struct timed_call *interrupted_call(const struct machine *machine)
{
    long result = machine_call_result(machine);
    return machine_is_native(machine) &&
                   (result == -EINTR || result == MACHINE_RESTART_UNLESS_HANDLED)
               ? time_limits_find(machine_call_number(machine))
               : NULL;
}

/* A wait that seems to be over already has ended by itself. If it has a count it is still this
   call; otherwise this is the next one. */
static void set_deadline(struct thread *thread, struct injection *injection,
                         const struct timed_call *timed)
{
    struct call *call = &thread->program.call;
    uint64_t limit, now = clock_nanoseconds();
    bool has_start = call->state == CALL_LIMIT_UNKNOWN && call->limit.number == timed->number;
    enum limit_answer answer = time_limits_read(thread, injection, timed, &limit);
    if (!has_start && answer != LIMIT_ABSENT)
        call->limit.start = sleepers_start_of_wait(thread);
    uint64_t start = call->limit.start;
    bool keeps_start =
        start && answer == LIMIT_KNOWN && (call->state == CALL_CUT_SHORT || start + limit > now);
    call->limit.number = timed->number;
    call->limit.deadline = answer == LIMIT_KNOWN ? (keeps_start ? start : now) + limit : 0;
    call->entry_time = 0;
    if (!is_stopped(thread))
        return;
    if (answer == LIMIT_NEEDS_INJECTION) {
        call_transition(thread, CALL_LIMIT_UNKNOWN);
        thread->interrupt_due = true;
    } else if (call->state == CALL_LIMIT_UNKNOWN) {
        call_transition(thread, CALL_NONE);
    }
}

static bool has_expired(const struct time_limit *limit)
{
    return limit->deadline && clock_nanoseconds() >= limit->deadline;
}

/* The kernel gives the remainder of a call the whole limit again. A socket's limit may hold for
   each part anyway, so that is left alone. */
static void limit_remainder(struct thread *thread)
{
    const struct timed_call *timed = time_limits_find(machine_call_number(thread_machine(thread)));
    struct time_limit *limit = &thread->program.call.limit;
    if (!timed || (timed->limit != LIMIT_TIMESPEC && timed->limit != LIMIT_URING)) {
        limit->deadline = 0;
        return;
    }
    if (!limit->deadline)
        set_deadline(thread, NULL, timed);
    if (has_expired(limit)) {
        limit->deadline = 0;
        call_transition(thread, CALL_REMAINDER_OVER);
    }
}

static long result_of_timeout(struct thread *thread, const struct timed_call *timed)
{
    int descriptor = (int)machine_call_argument(thread_machine(thread), 0);
    return timed->number == SYS_connect && socket_is_local(thread, descriptor) ? -EAGAIN
                                                                               : timed->timed_out;
}

static void restart_or_time_out(struct thread *thread, const struct timed_call *timed)
{
    struct time_limit *limit = &thread->program.call.limit;
    if (has_expired(limit)) {
        machine_set_call_result(thread_change(thread), result_of_timeout(thread, timed));
        limit->deadline = 0;
        return;
    }
    machine_set_call_result(thread_change(thread), MACHINE_RESTART_UNLESS_HANDLED);
    if (!limit->deadline)
        set_deadline(thread, NULL, timed);
}

void restart_undo_rewinding(const struct event *event)
{
    struct thread *thread = event->thread;
    struct machine undone = *thread_machine(thread);
    if (machine_undo_restart(&undone, thread->process->space->memory,
                             thread->program.call.is_repeated))
        *thread_change(thread) = undone;
}

void restart_on_interruption(const struct event *event)
{
    struct thread *thread = event->thread;
    const struct machine *machine = thread_machine(thread);
    const struct timed_call *timed = interrupted_call(machine);
    if (thread->program.call.state == CALL_CUT_SHORT)
        limit_remainder(thread);
    else if (timed)
        restart_or_time_out(thread, timed);
    else if (machine_call_will_restart(machine) &&
             machine_call_result(machine) == MACHINE_RESTART_WITH_BLOCK &&
             !seccomp_allows_restarting(thread))
        machine_set_call_result(thread_change(thread), MACHINE_RESTART_UNLESS_HANDLED);
}

void restart_ask_for_limit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct injection injection = {.supervisor = event->supervisor, .thread = thread};
    if (thread->program.call.state != CALL_LIMIT_UNKNOWN)
        return;
    const struct timed_call *timed = interrupted_call(thread_machine(thread));
    if (timed && !is_releasing(thread->process->space))
        set_deadline(thread, &injection, timed);
    inject_end(&injection);
    if (thread->program.call.state == CALL_LIMIT_UNKNOWN)
        call_transition(thread, CALL_NONE);
}

void restart_on_entry(const struct event *event)
{
    struct call *call = &event->thread->program.call;
    if (call->number != call->limit.number)
        call->limit.deadline = 0;
    call->entry_time = clock_nanoseconds();
}

void restart_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call *call = &thread->program.call;
    const struct machine *machine = thread_machine(thread);
    const struct timed_call *timed = interrupted_call(machine);
    if (timed) {
        restart_or_time_out(thread, timed);
        /* The kernel looks at the result only on its way through signal delivery. */
        thread->interrupt_due = true;
    } else if (call->state == CALL_CUT_SHORT) {
        limit_remainder(thread);
    } else {
        /* A second connect has found the first under way, and has run out of time by itself. */
        if (call->limit.deadline && call->limit.number == SYS_connect &&
            machine_call_result(machine) == -EALREADY)
            machine_set_call_result(thread_change(thread), -EINPROGRESS);
        call->limit.deadline = 0;
    }
    call->entry_time = 0;
}

/* NULL if the thread has gone, or has another by now. */
static struct thread *thread_to_expire(const struct supervisor *supervisor, struct expiry expiry)
{
    struct thread *thread = thread_find(supervisor, expiry.tid);
    return thread && thread->program.call.limit.expiry == expiry.time ? thread : NULL;
}

static void drop_stale_expiries(struct supervisor *supervisor)
{
    size_t kept = 0;
    VECTOR_EACH (expiry, &supervisor->expiries)
        if (thread_to_expire(supervisor, *expiry))
            supervisor->expiries.items[kept++] = *expiry;
    supervisor->expiries.count = kept;
}

static void plan_expiry(struct supervisor *supervisor, struct thread *thread, uint64_t time)
{
    uint64_t *planned = &thread->program.call.limit.expiry;
    if (*planned && *planned <= time)
        return;
    *planned = time;
    if (supervisor->expiries.count > 2 * supervisor->threads.count)
        drop_stale_expiries(supervisor);
    size_t count = supervisor->expiries.count;
    size_t at = COUNT_WHILE(index, count, supervisor->expiries.items[index].time >= time);
    VECTOR_PUSH(&supervisor->expiries, {0});
    struct expiry *expiry = supervisor->expiries.items + at;
    memmove(expiry + 1, expiry, (count - at) * sizeof *expiry);
    *expiry = (struct expiry){time, thread->tid};
}

void restart_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    struct time_limit *limit = &thread->program.call.limit;
    if (MACHINE_REWINDS_EARLY && thread->due_signal &&
        machine_call_number(thread_machine(thread)) >= 0 &&
        signal_effect(thread, thread->due_signal) == SIGNAL_RUNS_HANDLER)
        machine_meet_handler(thread_change(thread));
    /* A signal handler ends the call, and may never return to it. */
    if (limit->deadline && signal_effect(thread, thread->due_signal) == SIGNAL_RUNS_HANDLER)
        limit->deadline = 0;
    if (!limit->deadline)
        return;
    plan_expiry(event->supervisor, thread, limit->deadline);
    if (thread->process->space->life != SPACE_RELEASED)
        return;
    const struct timed_call *timed = interrupted_call(thread_machine(thread));
    uint64_t now = clock_nanoseconds();
    if (timed)
        time_limits_shorten(thread, timed, limit->deadline > now ? limit->deadline - now : 0);
}

uint64_t restart_expire(struct supervisor *supervisor, uint64_t now)
{
    while (supervisor->expiries.count && VECTOR_LAST(&supervisor->expiries).time <= now) {
        struct thread *thread =
            thread_to_expire(supervisor, supervisor->expiries.items[--supervisor->expiries.count]);
        if (!thread)
            continue;
        struct time_limit *limit = &thread->program.call.limit;
        limit->expiry = 0;
        if (limit->deadline > now) {
            plan_expiry(supervisor, thread, limit->deadline);
        } else if (limit->deadline && thread->job_control != JOB_STOPPED) {
            thread_interrupt(thread);
            plan_expiry(supervisor, thread, now + MILLISECONDS(1));
        }
    }
    return supervisor->expiries.count ? VECTOR_LAST(&supervisor->expiries).time : UINT64_MAX;
}
