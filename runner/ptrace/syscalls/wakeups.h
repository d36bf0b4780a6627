/* System calls that an ignored signal cuts short, though another thread takes the signal. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_WAKEUPS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_WAKEUPS_H

#include "runner/ptrace/threads/tracees.h"

void wakeups_on_signal(const struct event *event);
void wakeups_on_exit(const struct event *event);
void wakeups_on_settled(const struct event *event);

#endif
