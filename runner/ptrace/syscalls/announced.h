/* System calls that change what ptap may do in a process. A hook announces each one just before it
   is made. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_ANNOUNCED_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_ANNOUNCED_H

#include "runner/ptrace/threads/tracees.h"

/* The thread has come to such a hook. */
void announced_expect(struct thread *thread);
/* For a thread that is about to get its first patches, and may be between a hook and its call. */
void announced_expect_if_past_hook(struct thread *thread);

void announced_on_entry(const struct event *event);
void announced_on_exit(const struct event *event);
void announced_on_resume(const struct event *event);

#endif
