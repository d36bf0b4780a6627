/* Seeing an escorted process become the user whom the run serves. It has no hooks, so it stops at
   each of its first system calls: a program that gives up root does so as it starts. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_USER_CHANGES_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_USER_CHANGES_H

#include "runner/ptrace/threads/tracees.h"

/* For a thread that is stopped, or has yet to begin. */
void user_changes_expect(struct thread *thread);
void user_changes_on_exit(const struct event *event);

#endif
