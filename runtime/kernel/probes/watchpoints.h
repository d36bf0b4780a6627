/* Watchpoints, in the debug registers of each traced thread. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_WATCHPOINTS_H
#define PTAP_RUNTIME_KERNEL_PROBES_WATCHPOINTS_H

#include "runtime/kernel/run/run.h"

/* Gives every thread those that are armed. */
void ptap_watchpoints_update(void);
/* Takes them from the threads that have ended. */
void ptap_watchpoints_sweep(void);
/* Has a new thread, or this one after an exec, take its own before it runs. It does not sleep. */
void ptap_watchpoints_expect(struct task_struct *task);
void ptap_watchpoints_remove(void);

#endif
