/* The begin and end probes of threads and processes. They move a thread through its phases. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_LIFE_PROBES_H
#define PTAP_RUNNER_PTRACE_REMOTE_LIFE_PROBES_H

#include "runner/ptrace/threads/tracees.h"

/* Fires the begin probes of a stopped thread, if it is new. */
void life_probes_begin(struct supervisor *supervisor, struct thread *thread);
/* Fires process.end for the program that the thread has replaced. */
void life_probes_on_exec(struct supervisor *supervisor, struct thread *thread);
/* Starts a thread on its exit, unless it is exiting already. */
void life_probes_on_exit(struct supervisor *supervisor, struct thread *thread,
                         bool may_be_in_handler);
/* Takes an exiting thread as far as it can go without an answer from the helper. */
void life_probes_advance_exit(struct supervisor *supervisor, struct thread *thread);
/* Fires process.thread.final for those of the tenants for which it has not fired. */
void life_probes_final(struct supervisor *supervisor, struct thread *thread, tenant_set tenants);

#endif
