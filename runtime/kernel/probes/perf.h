/* perf.*: the kernel's performance events, as probes and as counters. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_PERF_H
#define PTAP_RUNTIME_KERNEL_PROBES_PERF_H

#include "runtime/kernel/run/run.h"

/* Follows a change in which sites are armed. */
void ptap_perf_update(void);
/* For one that has begun to be traced; with NULL, for all. */
void ptap_perf_add_process(const struct pid *pid);
/* Has a thread that is new, or has a new program, get its events before it runs its own code. */
void ptap_perf_expect(struct task_struct *task);
/* Forgets threads that have ended, and follows processors that come and go. */
void ptap_perf_sweep(void);
void ptap_perf_remove(void);

#endif
