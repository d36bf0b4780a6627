/* What a killed ptap has left in a process. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_LEFTOVERS_H
#define PTAP_RUNNER_PTRACE_ATTACH_LEFTOVERS_H

#include "runner/ptrace/threads/tracees.h"

/* For a space that has been attached to and not yet written. It is paused only if there is any. */
bool leftovers_clear(struct supervisor *supervisor, struct space *space, struct failure *failure);

#endif
