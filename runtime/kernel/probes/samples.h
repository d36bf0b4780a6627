/* Samples, and the timers of timer.profile. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_SAMPLES_H
#define PTAP_RUNTIME_KERNEL_PROBES_SAMPLES_H

#include "runtime/kernel/run/run.h"

/* False after reporting why not. */
bool ptap_samples_start(void);
/* Follows a change in which sites are armed. */
void ptap_samples_update(void);
/* For `count` ticks, or for perf's event, on this processor. The task is not preempted meanwhile.
 */
void ptap_sample_take(const struct ptap_site *site, struct pt_regs *interrupted, uint64_t count);
void ptap_samples_remove(void);

#endif
