/* Runs one case of a test file, in the current folder. */
#ifndef PTAP_TESTER_CASE_H
#define PTAP_TESTER_CASE_H

#include "tester/job.h"

void case_run(const struct job *job, const struct settings *settings, struct text *outcome);

#endif
