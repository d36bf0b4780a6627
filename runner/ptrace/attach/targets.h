/* Attaching to a process, and looking at it again from time to time. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_TARGETS_H
#define PTAP_RUNNER_PTRACE_ATTACH_TARGETS_H

#include "runner/ptrace/threads/tracees.h"

/* A process of another user than the run's is escorted. One that is traced for other tenants comes
 * to be traced for this one too. */
bool target_attach(struct tenant *tenant, pid_t pid, bool in_target_set, struct failure *failure);
/* For a process that has been lent, and so belongs to the run however it has confined itself since.
   Its threads stay stopped until the probes are back. */
bool target_attach_again(struct supervisor *supervisor, tenant_set tenants, pid_t pid,
                         struct failure *failure);
/* Looks again at each process that has run: its user, its name, its seccomp filters. */
void targets_review(struct supervisor *supervisor);

#endif
