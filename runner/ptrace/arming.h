/* Which probes with conditions are armed. */
#ifndef PTAP_RUNNER_PTRACE_ARMING_H
#define PTAP_RUNNER_PTRACE_ARMING_H

#include "runner/ptrace/threads/tracees.h"

void arming_start(struct tenant *tenant);
/* Arms the probes whose conditions have come true. */
void arming_serve(struct tenant *tenant);
/* Disarms those whose conditions have been false since the last call of this. */
void arming_retire(struct tenant *tenant);

#endif
