/* What else runs in the memory of a process that was attached to. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_SHARERS_H
#define PTAP_RUNNER_PTRACE_ATTACH_SHARERS_H

#include "runner/ptrace/threads/tracees.h"

/* Waits, while the process runs, until neither its parent nor an untraced child shares that. */
bool sharers_outwait(struct supervisor *supervisor, struct space *space, struct failure *failure);
/* Pauses the space, with the threads that it was making as it was attached to. */
bool sharers_pause(struct supervisor *supervisor, struct space *space, bool writes,
                   struct failure *failure);

#endif
