/* Looking again at whether a thread may go on being traced. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_REVIEW_H
#define PTAP_RUNNER_PTRACE_SPACE_REVIEW_H

#include "runner/ptrace/threads/tracees.h"

/* The supervisor takes threads out of calls without their returning. */
#define REFUSAL_OF_SHADOW_STACK "it has a hardware shadow stack, which ptap would upset"

/* Notes the thread's seccomp filters, and returns whether they have changed. */
bool review_note_filters(struct thread *thread, const struct task_status *status);
void review_name(const struct supervisor *supervisor, const struct thread *thread);
/* Its user and filters. With `may_let_go`, the space is marked for an update or a release if they
   call for one. False if the thread has gone. */
bool review_status(struct supervisor *supervisor, struct thread *thread, bool may_let_go);
/* All of those, after a system call that a hook has announced. */
void review_thread(struct supervisor *supervisor, struct thread *thread, bool may_let_go);
/* Whether a thread that has called exec may go on being traced. It says why not. */
bool review_after_exec(struct supervisor *supervisor, struct thread *thread);

#endif
