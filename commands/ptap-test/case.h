/* Runs one case of a test file, in the current folder. */
#ifndef PTAP_COMMANDS_PTAP_TEST_CASE_H
#define PTAP_COMMANDS_PTAP_TEST_CASE_H

#include "commands/ptap-test/job.h"

void case_run(const struct job *job, const struct settings *settings, struct text *outcome);

#endif
