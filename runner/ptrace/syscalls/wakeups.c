/* A traced process is sent even the signals that it ignores. For one that is sent to the whole
   process the kernel wakes some thread, but any thread that goes on from a stop may take it first.
   The woken one then leaves its call with EINTR, and never stops for the supervisor to restart it.
   So while such signals are about, all the threads stop at their system calls. Each goes on doing
   that until a call of its returns after that time, so those that sleep are disturbed only once. */
#include "runner/ptrace/syscalls/wakeups.h"

#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"

#include <sys/ptrace.h>

/* The stops slow system calls down, so each signal buys only a little time of them. */
#define TIME_FOR_EACH MILLISECONDS(2)
#define LONGEST_TIME MILLISECONDS(500)

static bool has_other_threads(const struct thread *thread)
{
    return thread->process->running_count > 1 && thread->process->space->life != SPACE_RELEASED;
}

/* What is neither caught nor ignored ends or stops the process anyway. SIGPIPE goes to a thread. */
static bool may_be_ignored(struct thread *thread, const siginfo_t *info)
{
    struct process *process = thread->process;
    struct task_status status;
    uint64_t signal = BIT(info->si_signo);
    if (info->si_code == SI_TKILL || signal & (BIT(SIGPIPE) | BIT(SIGSTOP) | BIT(SIGKILL)))
        return false;
    if (!(process->caught_signals & signal) && task_read_status(thread->tid, &status, NULL))
        process->caught_signals = status.caught_signals;
    return !(process->caught_signals & signal);
}

static void stop_threads_at_calls(struct process *process)
{
    uint64_t now = clock_nanoseconds();
    uint64_t until = (process->wakeups_until > now ? process->wakeups_until : now) + TIME_FOR_EACH;
    process->wakeups_until = until < now + LONGEST_TIME ? until : now + LONGEST_TIME;
    sleepers_note_before_wakeups(process);
    VECTOR_EACH (member, &process->space->threads) {
        struct thread *thread = *member;
        if (thread->process != process || thread->program.call.stops & CALL_STOPS_FOR_WAKEUPS)
            continue;
        thread->program.call.stops |= CALL_STOPS_FOR_WAKEUPS;
        if (!is_stopped(thread) && !is_gone(thread) && thread->job_control != JOB_STOPPED &&
            !is_exiting(thread))
            thread_interrupt(thread);
    }
}

void wakeups_on_signal(const struct event *event)
{
    if (has_other_threads(event->thread) && may_be_ignored(event->thread, event->info))
        stop_threads_at_calls(event->thread->process);
}

void wakeups_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    unsigned *stops = &thread->program.call.stops;
    if (*stops & CALL_STOPS_FOR_WAKEUPS && clock_nanoseconds() >= thread->process->wakeups_until)
        *stops &= ~CALL_STOPS_FOR_WAKEUPS;
}

/* While the signal is still pending, the thread that it woke has not left the kernel. */
void wakeups_on_settled(const struct event *event)
{
    struct thread *thread = event->thread;
    siginfo_t pending[4];
    struct __ptrace_peeksiginfo_args which = {0, PTRACE_PEEKSIGINFO_SHARED, COUNT_OF(pending)};
    if (!has_other_threads(thread) || clock_nanoseconds() < thread->process->wakeups_until)
        return;
    for (long index = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &which, pending); index-- > 0;)
        if (!(thread_mask(thread) & BIT(pending[index].si_signo)) &&
            may_be_ignored(thread, &pending[index]))
            stop_threads_at_calls(thread->process);
}
