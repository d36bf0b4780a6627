/* The facts about a process that handlers may ask for. */
#ifndef PTAP_RUNNER_SESSION_FACTS_H
#define PTAP_RUNNER_SESSION_FACTS_H

#include "abi/user/shared.h"
#include <sys/types.h>

/* Reads them from /proc. False if the task has gone. */
bool task_describe(pid_t task, struct ptap_process *process);

#endif
