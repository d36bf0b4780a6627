/* Restartable sequences (rseq). */
#ifndef PTAP_RUNNER_PTRACE_SPACE_SEQUENCES_H
#define PTAP_RUNNER_PTRACE_SPACE_SEQUENCES_H

#include "runner/ptrace/threads/tracees.h"

/* For a stopped thread that is about to run elsewhere. */
void sequence_abort(struct thread *thread);

#endif
