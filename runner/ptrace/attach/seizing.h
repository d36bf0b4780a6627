/* Taking hold of running threads. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_SEIZING_H
#define PTAP_RUNNER_PTRACE_ATTACH_SEIZING_H

#include "runner/ptrace/threads/tracees.h"

/* A process, and what it is to become if none of its threads is held yet. */
struct seizure {
    pid_t pid;
    enum space_kind kind;
    tenant_set tenants, in_target_set;
};

/* Returns -1 if one is refused, and more than 0 if there may be more to seize. Otherwise `process`
   is set, to NULL if no thread is held. */
int seize_new_threads(struct supervisor *supervisor, const struct seizure *seizure,
                      struct process **process);
/* Lets the thread go on with its exec, escorted until that is done. */
void seize_held_exec(struct tenant *tenant, struct held_exec held);
/* Nothing reports the end of a first thread whose id an untraced one has taken by exec. */
bool seize_forget_if_replaced(struct supervisor *supervisor, pid_t pid);

#endif
