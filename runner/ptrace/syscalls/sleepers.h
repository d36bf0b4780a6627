/* When the timed waits of sleeping threads began. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_SLEEPERS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_SLEEPERS_H

#include "runner/ptrace/threads/tracees.h"

/* Notes that for the threads of a space, before they are interrupted. */
void sleepers_note(const struct space *space);
/* Likewise for those of a process that do not yet stop at their calls for wakeups.c. */
void sleepers_note_before_wakeups(const struct process *process);
/* Once the thread has stopped; 0 if it is not known. */
uint64_t sleepers_start_of_wait(struct thread *thread);

#endif
