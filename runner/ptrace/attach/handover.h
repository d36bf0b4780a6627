/* Giving a target a descriptor for the commons. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_HANDOVER_H
#define PTAP_RUNNER_PTRACE_ATTACH_HANDOVER_H

#include "runner/ptrace/space/inject.h"

/* Returns the target's descriptor; or less than 0, with the reason. */
long handover_give_commons(struct injection *injection, int commons,
                           const struct task_status *status, struct failure *failure);

#endif
