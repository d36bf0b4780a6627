/* Taking back the processes that have been lent to another tracer. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_RECLAIM_H
#define PTAP_RUNNER_PTRACE_ATTACH_RECLAIM_H

#include "runner/ptrace/threads/tracees.h"

void reclaim_loans(struct supervisor *supervisor);

#endif
