/* What must hold of the records. Nothing is checked unless PTAP_CHECK_STATES is set, as it is in
   the project's tests. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_INVARIANTS_H
#define PTAP_RUNNER_PTRACE_THREADS_INVARIANTS_H

#include "runner/ptrace/threads/resumption.h"
#include "runner/ptrace/threads/tracees.h"

/* When a thread's stop has been decoded, and before anything is done about it. */
void invariants_at_stop(const struct supervisor *supervisor, const struct thread *thread);
/* When all has been decided, just before the thread is resumed. */
void invariants_at_resume(const struct supervisor *supervisor, const struct thread *thread,
                          struct resumption resumption);
/* In the main loop, where no stop is being handled. It looks at every thread. */
void invariants_when_idle(const struct supervisor *supervisor);

#endif
