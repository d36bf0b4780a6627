/* The signal that is held back while its thread leaves ptap's code. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_HOLDING_H
#define PTAP_RUNNER_PTRACE_SIGNALS_HOLDING_H

#include "runner/ptrace/threads/tracees.h"

/* At the signal's stop. */
void holding_begin(struct supervisor *supervisor, struct thread *thread, const siginfo_t *info);
/* Copies the signal to the thread's slot again, after that has been cleared. */
void holding_renew(struct supervisor *supervisor, struct thread *thread);
/* At the entry and at the exit of the system call with which the thread reports. */
void holding_on_report(struct supervisor *supervisor, struct thread *thread, bool entering);
void holding_send_token(struct supervisor *supervisor, struct thread *thread);
/* Whether this signal is the token that the thread awaits. */
bool holding_takes_token(struct thread *thread, const siginfo_t *info);
/* Returns the held signal, set up for delivery; or 0. */
int holding_end(struct thread *thread);

#endif
