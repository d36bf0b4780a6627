/* A signal's action is read from /proc each time, since nothing reports a sigaction(). */
#include "runner/ptrace/threads/dispositions.h"

#include "runner/ptrace/threads/tracee.h"
#include "support/new_linux.h"

#include <sys/ptrace.h>

bool signal_is_forced(const siginfo_t *info)
{
    return (info->si_code > 0 && FORCED & BIT(info->si_signo)) ||
           (info->si_signo == SIGSYS && info->si_code == SIGNAL_FROM_DISPATCH);
}

bool has_forced_signal_pending(const struct thread *thread)
{
    siginfo_t pending[16];
    struct __ptrace_peeksiginfo_args which = {.nr = COUNT_OF(pending)};
    for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &which, pending)) > 0;
         which.off += count)
        for (long index = 0; index < count; index++)
            if (signal_is_forced(&pending[index]) &&
                !(thread_mask(thread) & BIT(pending[index].si_signo)))
                return true;
    return false;
}

enum signal_effect signal_effect(const struct thread *thread, int signal)
{
    const uint64_t ignored_by_default = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH);
    struct task_status status;
    if (!signal)
        return SIGNAL_IS_IGNORED;
    if (!task_read_status(thread->tid, &status, NULL))
        return SIGNAL_ENDS_OR_STOPS;
    if (status.caught_signals & BIT(signal))
        return SIGNAL_RUNS_HANDLER;
    return (status.handled_signals | ignored_by_default) & BIT(signal) ? SIGNAL_IS_IGNORED
                                                                       : SIGNAL_ENDS_OR_STOPS;
}

bool signal_only_stops(const struct thread *thread, int signal)
{
    return signal == SIGSTOP || (BIT(signal) & (BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU)) &&
                                 signal_effect(thread, signal) == SIGNAL_ENDS_OR_STOPS);
}
