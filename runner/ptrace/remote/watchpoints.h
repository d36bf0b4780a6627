/* Watchpoints. A space has those that are armed for it, and each of its threads a perf event for
   each of their spans. An access summons its thread, and the helper runs the handler. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_WATCHPOINTS_H
#define PTAP_RUNNER_PTRACE_REMOTE_WATCHPOINTS_H

#include "runner/ptrace/threads/tracees.h"

bool watchpoints_need_pause(const struct supervisor *supervisor, const struct space *space);
/* At the end of a pause. A space that is being let go loses them all. */
void watchpoints_update(struct supervisor *supervisor, struct space *space);
/* At an interrupt, as a new thread's first stop is. The thread may be made to run system calls. */
void watchpoints_update_thread(struct supervisor *supervisor, struct thread *thread);

/* Features. The first must be asked before anything moves the thread. */
void watchpoints_on_interruption(const struct event *event);
void watchpoints_on_going_on(const struct event *event);

#endif
