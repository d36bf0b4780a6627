/* Letting threads keep what the kernel has told them of their ids and names. */
#ifndef PTAP_RUNNER_PTRACE_KEEPING_H
#define PTAP_RUNNER_PTRACE_KEEPING_H

#include "runner/ptrace/threads/tracees.h"

/* Allows it in each process whose handlers wish for it, and in which no change could go unseen. */
void keeping_review(struct supervisor *supervisor);

#endif
