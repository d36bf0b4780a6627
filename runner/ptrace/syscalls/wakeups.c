/* A traced process is sent even the signals that it ignores. For one that is sent to the whole
   process the kernel wakes some thread, but any thread that goes on from a stop may take it first.
   The woken one then leaves its call with EINTR, and never stops for the supervisor to restart it.
   So while such signals are about, the system calls of all the threads are watched. A thread stays
   watched until a call of its returns after that, so those that sleep are disturbed only once. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

#include <sys/ptrace.h>

/* Watching slows system calls down, so each signal buys only a little of it. */
#define WATCH_FOR_EACH MILLISECONDS(2)
#define LONGEST_WATCH MILLISECONDS(500)

static bool has_other_threads(const struct thread *thread)
{
    return thread->process->running_count > 1 && !thread->process->space->released;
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

static void watch_threads(struct process *process)
{
    uint64_t now = clock_nanoseconds();
    uint64_t until = (process->watched_until > now ? process->watched_until : now) + WATCH_FOR_EACH;
    process->watched_until = until < now + LONGEST_WATCH ? until : now + LONGEST_WATCH;
    sleepers_note_unwatched(process);
    VECTOR_EACH (member, &process->space->threads) {
        struct thread *thread = *member;
        if (thread->process != process || thread->is_watched)
            continue;
        thread->is_watched = true;
        if (!thread->stopped && !thread->gone && !thread->group_stopped &&
            thread->exit_stage == EXIT_NOT_YET)
            thread_interrupt(thread);
    }
}

void wakeups_on_signal(struct thread *thread, const siginfo_t *info)
{
    if (has_other_threads(thread) && may_be_ignored(thread, info))
        watch_threads(thread->process);
}

void wakeups_on_exit(struct thread *thread)
{
    if (thread->is_watched)
        thread->is_watched = clock_nanoseconds() < thread->process->watched_until;
}

/* While the signal is still pending, the thread that it woke has not left the kernel. */
void wakeups_before_resume(struct thread *thread)
{
    siginfo_t pending[4];
    struct __ptrace_peeksiginfo_args which = {0, PTRACE_PEEKSIGINFO_SHARED, COUNT_OF(pending)};
    if (!has_other_threads(thread) || clock_nanoseconds() < thread->process->watched_until)
        return;
    for (long index = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &which, pending); index-- > 0;)
        if (!(thread_mask(thread) & BIT(pending[index].si_signo)) &&
            may_be_ignored(thread, &pending[index]))
            watch_threads(thread->process);
}
