/* Requests of live control. */
#ifndef PTAP_RUNNER_PTRACE_SWITCHES_H
#define PTAP_RUNNER_PTRACE_SWITCHES_H

#include "runner/ptrace/threads/tracees.h"

void switches_serve(struct tenant *tenant);

#endif
