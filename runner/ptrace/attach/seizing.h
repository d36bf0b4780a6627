/* Taking hold of running threads. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_SEIZING_H
#define PTAP_RUNNER_PTRACE_ATTACH_SEIZING_H

#include "runner/ptrace/threads/tracees.h"

/* Returns -1 if one is refused, and more than 0 if there may be more to seize. Otherwise `process`
   is set, to NULL if no thread is held. */
int seize_new_threads(struct supervisor *supervisor, pid_t pid, struct process **process);
/* Nothing reports the end of a first thread whose id an untraced one has taken by exec. */
bool seize_forget_if_replaced(struct supervisor *supervisor, pid_t pid);

#endif
