/* Telling the module which processes to trace. It finds their descendants by itself. */
#ifndef PTAP_RUNNER_KERNEL_TARGETS_H
#define PTAP_RUNNER_KERNEL_TARGETS_H

#include "runner/kernel/state.h"

/* Before the start. */
void kernel_add_roster(const struct kernel_run *run);
/* During the run, as often as can be: adds the processes that have joined the cgroup. */
void kernel_add_joiners(struct kernel_run *run, uint64_t now);

#endif
