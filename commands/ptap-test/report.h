/* Prints the outcomes of jobs, for people or as TAP. */
#ifndef PTAP_COMMANDS_PTAP_TEST_REPORT_H
#define PTAP_COMMANDS_PTAP_TEST_REPORT_H

#include "commands/ptap-test/job.h"
#include "commands/ptap-test/tap.h"

struct test_report {
    const struct settings *settings;
    size_t counts[VERDICTS];
    size_t file_counts[VERDICTS];
};

void report_start(struct test_report *report, const struct settings *settings);
void report_job(struct test_report *report, const struct job *job, bool is_last_of_file);
/* What goes before a line that is no test's result. */
const char *report_remark_prefix(const struct test_report *report);
void report_finish(const struct test_report *report);

#endif
