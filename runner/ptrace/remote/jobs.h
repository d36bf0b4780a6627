/* Work that the helper does for a thread which cannot do it itself: at its birth and death, and at
   system calls. The thread is not resumed until all of its jobs have been answered. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_JOBS_H
#define PTAP_RUNNER_PTRACE_REMOTE_JOBS_H

#include "runner/ptrace/threads/tracees.h"

/* Runs the handlers of all those tenants' sites of that kind that apply to the thread. */
void jobs_fire(struct supervisor *supervisor, tenant_set tenants, struct thread *thread,
               enum ptap_site_kind kind);
/* The same for a side of the system call that has that number. */
void jobs_fire_call(struct supervisor *supervisor, tenant_set tenants, struct thread *thread,
                    enum ptap_site_kind kind, long number);
/* Whether that tenant's handlers may run for the thread at all. */
bool jobs_are_wanted(const struct tenant *tenant, const struct thread *thread);
/* Takes over the body of a MESSAGE_SAMPLES. */
void jobs_send_samples(struct tenant *tenant, struct thread *thread, struct text batch);
/* Runs the handler of one watchpoint. */
void jobs_fire_access(struct tenant *tenant, struct thread *thread, uint32_t site,
                      struct ptap_access access);
/* Finishes the handler in which the thread was killed, if it was in one. */
void jobs_finish_handler(struct supervisor *supervisor, struct thread *thread);
/* Seals the helper before the thread goes on. */
void jobs_seal(struct tenant *tenant, struct thread *thread);

#endif
