/* The births, execs and deaths of traced processes and threads, and the probes on those. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_LIFECYCLE_H
#define PTAP_RUNTIME_KERNEL_PROBES_LIFECYCLE_H

#include "runtime/kernel/processes/processes.h"

/* Starts to trace the chosen processes that are there already. */
void ptap_lifecycle_start(void);
/* Runs the begin probes of the processes and threads that were there before the run. */
void ptap_lifecycle_begin_existing(void);
/* Starts to trace a process that has joined the cgroup. False if it is traced already, or has gone.
 */
bool ptap_lifecycle_add_target(pid_t number);
/* Visits each traced thread of the process `only`, or of all if that is NULL. `visit` may sleep. */
void ptap_lifecycle_visit(const struct pid *only,
                          void (*visit)(struct task_struct *task, struct ptap_process *process));
void ptap_lifecycle_release(void);

/* The callbacks of the scheduler's tracepoints. */
void ptap_on_fork(void *data, struct task_struct *parent, struct task_struct *child);
void ptap_on_exec(void *data, struct task_struct *task, pid_t old_pid,
                  struct linux_binprm *program);
PTAP_EXIT_CALLBACK(ptap_on_exit);

#endif
