/* Taking one tenant out of a space in which others stay. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_PARTING_H
#define PTAP_RUNNER_PTRACE_ATTACH_PARTING_H

#include "runner/ptrace/threads/tracees.h"

/* For a paused space whose jumps have been brought up to date. It ends each parting tenancy whose
   code no thread is in any more, and sets the supervisor's `next_parting` if another is left. */
void parting_advance(struct supervisor *supervisor, struct space *space);

#endif
