/* A summons is a signal by which a perf event or a timer stops its thread for the supervisor, at
   the very instruction where it fired. The program never gets it. It is one of the two signals that
   the C library keeps for itself, so no program blocks it or waits for it. Before any is sent the
   process is made to ignore it, which keeps it harmless if the supervisor dies. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_SUMMONS_H
#define PTAP_RUNNER_PTRACE_SIGNALS_SUMMONS_H

#include "runner/ptrace/space/inject.h"

/* What a timer that sends one has as its value. */
#define SUMMONS_MARK 0x70746170

/* Returns the signal to use in the injection's process; or 0, with the reason. */
int summons_prepare(struct injection *injection, struct failure *failure);
/* Opens a perf event that sends the thread that signal at each overflow. -1 with errno if it
   cannot, and EAGAIN if the signal could not be sent. */
int summons_open_event(struct perf_event_attr *attributes, const struct thread *thread, int signal);
/* Adds the ids of the process's timers that send one. */
void summons_list_timers(pid_t pid, numbers *timers);
/* For a perf event's, `si_fd` is its descriptor. */
bool summons_is(const struct thread *thread, const siginfo_t *info);
/* Whether the thread must not be detached yet, since an exec has made a pending one deadly. */
bool summons_must_be_taken(const struct thread *thread);
/* Once nothing sends any more, and all the process's threads are stopped: drops those that are
   pending, and gives the process back its own action for the signal. */
void summons_withdraw(struct injection *injection);

#endif
