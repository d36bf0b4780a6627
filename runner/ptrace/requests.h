/* What handlers ask the supervisor to do while they wait. */
#ifndef PTAP_RUNNER_PTRACE_REQUESTS_H
#define PTAP_RUNNER_PTRACE_REQUESTS_H

#include "runner/ptrace/threads/tracees.h"

void requests_serve(struct supervisor *supervisor);

#endif
