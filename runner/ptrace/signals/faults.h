/* Signals that an instruction has raised in a thread that may be in ptap's code. */
#ifndef PTAP_RUNNER_PTRACE_SIGNALS_FAULTS_H
#define PTAP_RUNNER_PTRACE_SIGNALS_FAULTS_H

#include "runner/ptrace/threads/tracees.h"

/* Returns the signal to deliver, or 0. The thread may have been killed meanwhile. */
int faults_handle(struct supervisor *supervisor, struct thread *thread, siginfo_t *info);

#endif
