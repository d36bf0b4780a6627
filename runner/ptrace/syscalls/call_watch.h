/* How a space's system calls come to their probes: by hooks, or by a stop at every call. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_CALL_WATCH_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_CALL_WATCH_H

#include "runner/ptrace/threads/tracees.h"

/* For a space that has been planned: whether its threads must stop before call_watch_update(). */
bool call_watch_needs_pause(const struct supervisor *supervisor, const struct space *space);
/* Once the plans are in. `is_map_current` is false if another update is to follow at once. */
void call_watch_update(struct supervisor *supervisor, struct space *space, bool is_map_current);
/* Gives the hooks in a process their tables of sites. */
void call_watch_describe(struct supervisor *supervisor, const struct process *process);

#endif
