/* Runs jobs in parallel, each in a process of its own. */
#ifndef PTAP_COMMANDS_PTAP_TEST_POOL_H
#define PTAP_COMMANDS_PTAP_TEST_POOL_H

#include "commands/ptap-test/job.h"

/* Calls `finish` for each job that has ended, in the order of the list. Returns 0, or the signal
   that interrupted the work; no job is running by then. */
int pool_run(job_list *jobs, const struct settings *settings,
             void (*finish)(const struct job *job, void *data), void *data);

#endif
