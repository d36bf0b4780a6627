/* A borrower is a traced process that wants to trace another: see runner/ptrace/syscalls/loans.h.
 */
#ifndef PTAP_RUNNER_PTRACE_SPACE_BORROWERS_H
#define PTAP_RUNNER_PTRACE_SPACE_BORROWERS_H

#include "runner/ptrace/threads/tracees.h"

/* The traced thread to which the call that `caller` is entering would attach; or NULL. */
struct thread *borrowers_find_wanted(const struct supervisor *supervisor, struct thread *caller);
/* Whether that call asks for the caller's parent, which ptap traces, to be its tracer. */
bool borrowers_include_parent(const struct supervisor *supervisor, struct thread *caller);
/* Whether the space needs the hooks that announce such calls, even if it has no probes. */
bool borrowers_may_run_in(const struct supervisor *supervisor, const struct space *space);
/* Whether a process that is not traced yet may check itself for leaks at any moment. */
bool borrowers_may_start_in(pid_t pid);

#endif
