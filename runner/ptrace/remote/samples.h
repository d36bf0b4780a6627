/* timer.profile. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_SAMPLES_H
#define PTAP_RUNNER_PTRACE_REMOTE_SAMPLES_H

#include "runner/ptrace/threads/tracees.h"

/* Whether some thread's sampler is not as the space's probes want it, which takes a pause. */
bool samples_need_pause(const struct supervisor *supervisor, const struct space *space);
/* Puts that right in a paused space. In one that is being let go it leaves nothing behind. */
void samples_update(struct supervisor *supervisor, struct space *space);
/* Likewise for one thread, at an interrupt's stop. */
void samples_update_thread(struct supervisor *supervisor, struct thread *thread);

/* For a thread that a summons has stopped, and that is about to be resumed. */
void samples_take(struct supervisor *supervisor, struct thread *thread, const siginfo_t *info);
/* Hands on the samples of threads that are not stopped for them. Returns when to ask again. */
uint64_t samples_collect(struct supervisor *supervisor, uint64_t now);
/* For a thread that exits, or has a new program. */
void samples_end(struct supervisor *supervisor, struct thread *thread);

#endif
