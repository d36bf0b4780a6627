/* Processes that the script names by their executable. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_WATCH_H
#define PTAP_RUNNER_PTRACE_ATTACH_WATCH_H

#include "runner/ptrace/threads/tracees.h"

/* Notes which executables those are. */
bool watch_start(struct tenant *tenant, struct failure *failure);
/* Adds the running instances. */
void watch_find(struct tenant *tenant, struct pids *found);
/* From the first of these to the second, the supervisor hears of new instances, and of processes
   that join the cgroup. Meanwhile the main loop must call the third without delay. */
void watch_begin(struct tenant *tenant);
void watch_end(struct tenant *tenant);
void watch_seize_held(struct tenant *tenant);

#endif
