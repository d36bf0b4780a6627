/* What a signal would do to a thread. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_DISPOSITIONS_H
#define PTAP_RUNNER_PTRACE_THREADS_DISPOSITIONS_H

#include "runner/ptrace/threads/tracees.h"

enum signal_effect {
    SIGNAL_IS_IGNORED,
    SIGNAL_RUNS_HANDLER,
    SIGNAL_ENDS_OR_STOPS,
};

/* What the signal would do if it were delivered now. Signal 0 is ignored. */
enum signal_effect signal_effect(const struct thread *thread, int signal);
/* Whether it would stop the process, and run no handler. */
bool signal_only_stops(const struct thread *thread, int signal);

/* Whether the signal was raised by the instruction that the thread was running, and not sent. */
bool signal_is_forced(const siginfo_t *info);
bool has_forced_signal_pending(const struct thread *thread);

#endif
