/* The semaphores of markers. Changing them needs the space paused. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_SEMAPHORES_H
#define PTAP_RUNNER_PTRACE_PATCHING_SEMAPHORES_H

#include "runner/ptrace/threads/tracees.h"

/* Whether a semaphore that had to wait for its memory can now be raised. */
bool semaphores_are_due(const struct supervisor *supervisor, const struct space *space);
void semaphores_update(const struct supervisor *supervisor, struct space *space);
void semaphores_restore(struct space *space);

#endif
