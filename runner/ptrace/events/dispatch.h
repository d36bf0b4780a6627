/* What the supervisor does about one report of the kernel's. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_DISPATCH_H
#define PTAP_RUNNER_PTRACE_EVENTS_DISPATCH_H

#include "runner/ptrace/threads/tracees.h"

/* It never waits for a thread. Whatever needs a pause is marked on the space, and done later from
   the main loop. */
void dispatch_report(struct supervisor *supervisor, const struct report *report);

#endif
