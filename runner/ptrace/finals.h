/* process.thread.final, in the threads that outlive a run. */
#ifndef PTAP_RUNNER_PTRACE_FINALS_H
#define PTAP_RUNNER_PTRACE_FINALS_H

#include "runner/ptrace/threads/tracees.h"

/* Fires it for those of the space's tenants that have just stopped running. It waits for the
   handlers, and does nothing the second time. */
void finals_fire(struct supervisor *supervisor, struct space *space);

#endif
