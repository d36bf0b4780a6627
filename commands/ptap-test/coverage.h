/* --coverage: merges what each run of `ptap --coverage` recorded, and lists what never ran. */
#ifndef PTAP_COMMANDS_PTAP_TEST_COVERAGE_H
#define PTAP_COMMANDS_PTAP_TEST_COVERAGE_H

#include "commands/ptap-test/job.h"
#include "support/table.h"

/* A zeroed one is empty. */
struct coverage {
    struct arena arena;
    struct table points;
};

/* While the job's scratch folder is still there. */
void coverage_add_job(struct coverage *coverage, const struct job *job);
/* Each line starts with `prefix`. */
void coverage_print(const struct coverage *coverage, const char *prefix);
void coverage_release(struct coverage *coverage);

#endif
