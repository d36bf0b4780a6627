/* Saying which probes, of those that had no site when the module was built, have found none. */
#ifndef PTAP_RUNNER_PTRACE_UNBOUND_H
#define PTAP_RUNNER_PTRACE_UNBOUND_H

#include "runner/ptrace/threads/tracees.h"

/* Once all that was running at first has been bound. Under -x, a probe that is not in the file
   which it names ends the run, as it would have in pass 2. */
void unbound_tell_at_start(struct supervisor *supervisor);
/* Once the targets have been let go. */
void unbound_tell_at_end(struct supervisor *supervisor);

#endif
