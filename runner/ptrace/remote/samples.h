/* timer.profile. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_SAMPLES_H
#define PTAP_RUNNER_PTRACE_REMOTE_SAMPLES_H

#include "runner/ptrace/threads/tracees.h"

/* Interrupts the threads that are due a sample. Returns when to ask again. */
uint64_t samples_request(struct supervisor *supervisor, uint64_t now);
/* For a thread that has stopped for an interrupt, and is about to be resumed. */
void samples_take(struct supervisor *supervisor, struct thread *thread);

#endif
