/* What the supervisor does when the helper answers, or fails to. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_ANSWERS_H
#define PTAP_RUNNER_PTRACE_EVENTS_ANSWERS_H

#include "runner/ptrace/threads/tracees.h"

void helper_on_readable(struct tenant *tenant, int channel);
/* Ends a helper that a target may have brought to a halt. */
void helper_check(struct tenant *tenant);
/* Kills the helper, and ends the run with that error. */
void helper_end(struct tenant *tenant, const char *reason);

#endif
