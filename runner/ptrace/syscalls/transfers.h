/* Finishing a write, or a call like it, that a stop has cut short. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_TRANSFERS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_TRANSFERS_H

#include "runner/ptrace/threads/tracees.h"

void transfers_on_interruption(const struct event *event);
void transfers_on_exit(const struct event *event);
/* Takes away the error that the interruption may have left on the call's socket. */
void transfers_clear_error(const struct event *event);
void transfers_on_resume(const struct event *event);

/* Whether the remainder will be moved when the thread goes on with its `due_signal`. */
bool transfer_goes_on(const struct thread *thread);

#endif
