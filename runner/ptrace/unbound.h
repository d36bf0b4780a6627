/* Saying which probes, of those that had no site when the module was built, have found none.
   Each function returns false if it waits for a reason to be found, and is to be called again. */
#ifndef PTAP_RUNNER_PTRACE_UNBOUND_H
#define PTAP_RUNNER_PTRACE_UNBOUND_H

#include "runner/ptrace/threads/tracees.h"

/* Once all that was running at first has been bound. Under -x, a probe that is not in the file
   which it names ends the run, as it would have in pass 2. */
bool unbound_tell_at_start(struct tenant *tenant);
/* Once the targets have been let go. */
bool unbound_tell_at_end(struct tenant *tenant);

#endif
