/* --coverage: merges what each run of `ptap --coverage` recorded, and lists what never ran. */
#ifndef PTAP_TESTER_COVERAGE_H
#define PTAP_TESTER_COVERAGE_H

#include "support/table.h"
#include "tester/job.h"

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
