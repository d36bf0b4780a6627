/* Processes that the script names by their executable. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_WATCH_H
#define PTAP_RUNNER_PTRACE_ATTACH_WATCH_H

#include "runner/ptrace/threads/tracees.h"

bool watch_start(struct supervisor *supervisor, struct failure *failure);
/* Adds the running instances that are not traced. */
void watch_find(struct supervisor *supervisor, struct pids *found);
void watch_attach(struct supervisor *supervisor);

#endif
