/* The course of one tenant's run. */
#ifndef PTAP_RUNNER_PTRACE_STAGES_H
#define PTAP_RUNNER_PTRACE_STAGES_H

#include "runner/ptrace/threads/tracees.h"

/* Starts its helper, attaches to its processes, and has its begin probes run; or else gives it an
   error, with which it goes on to its end. `commands` is for commands_main(). */
void stages_start(struct tenant *tenant, int commands);
/* Takes it to its next stage if it has no more to wait for, and returns whether it has done so. */
bool stages_advance(struct tenant *tenant, uint64_t now);

#endif
