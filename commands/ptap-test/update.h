/* --update: makes what ptap printed the expected output. Only exact stdout and stderr sections are
   rewritten, and only for a case whose exit status, patterns and error all hold. */
#ifndef PTAP_COMMANDS_PTAP_TEST_UPDATE_H
#define PTAP_COMMANDS_PTAP_TEST_UPDATE_H

#include "commands/ptap-test/job.h"

/* In a job: leaves the new output in its folder. False if the case is to be judged as it stands. */
bool update_propose(const struct job *job, const struct subprocess_result *result,
                    struct text *details);

/* Once all jobs have ended: rewrites the files, naming each on stdout after `prefix`. */
bool update_files(const job_list *jobs, const char *prefix);

#endif
