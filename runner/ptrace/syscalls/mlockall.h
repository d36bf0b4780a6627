/* mlockall() in a process that has the commons. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_MLOCKALL_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_MLOCKALL_H

#include "runner/ptrace/threads/tracees.h"

/* Whether ptap has to stand in for a call with these flags. */
bool mlockall_needs_imitating(const struct supervisor *supervisor, const struct thread *thread,
                              uint64_t flags);
/* Sets the call's result, or else gives the space up. */
void mlockall_imitate(struct supervisor *supervisor, struct thread *thread, uint64_t flags);

#endif
