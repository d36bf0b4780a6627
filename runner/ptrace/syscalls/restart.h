/* Restarting the system calls that fail with EINTR when a tracer stops their thread. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_RESTART_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_RESTART_H

#include "runner/ptrace/threads/tracees.h"

/* If the kernel has already put the thread back in front of its call, returns it to the end. */
void restart_undo_rewinding(const struct event *event);
void restart_on_interruption(const struct event *event);
/* Has the thread ask its socket for the time limit, if nothing else could. */
void restart_ask_for_limit(const struct event *event);
void restart_on_entry(const struct event *event);
void restart_on_exit(const struct event *event);
void restart_on_resume(const struct event *event);

/* Interrupts the calls whose time is up. Returns the next deadline. */
uint64_t restart_expire(struct supervisor *supervisor, uint64_t now);

#endif
