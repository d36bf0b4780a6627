/* Code that belongs to no file, and so has no hooks for the probes on system calls. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_GENERATED_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_GENERATED_H

#include "runner/ptrace/threads/tracees.h"

/* Looks through a paused space whose map is up to date, if that is due, and sets its verdict. */
void generated_search(struct supervisor *supervisor, struct space *space);
/* HotSpot, V8 and LuaJIT: their compilers have no such instruction, and call the C library. */
bool generated_never_calls(const struct space *space);
/* Whether a running space has any such code, or that cannot be told. */
bool generated_is_present(const struct supervisor *supervisor, const struct space *space,
                          pid_t task);
/* At the end of a call: has the space searched again, before it goes on, if the call made code. */
void generated_on_exit(const struct event *event);

#endif
