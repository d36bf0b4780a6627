/* One piece of work for ptap-test. A job runs in a process and a folder of its own, and leaves its
   outcome there as TAP, which is also what a check program prints. */
#ifndef PTAP_COMMANDS_PTAP_TEST_JOB_H
#define PTAP_COMMANDS_PTAP_TEST_JOB_H

#include "commands/ptap-test/test_file.h"
#include "support/subprocess.h"

/* In a job's folder. */
#define JOB_SCRATCH "scratch"
#define JOB_OUTCOME "outcome"
#define JOB_COVERAGE "coverage"
#define JOB_UPDATE "update"

#define SKIP_SEPARATOR " # " /* between a pattern and its reason */

struct settings {
    const char *ptap;        /* absolute */
    const char *work_folder; /* holds the jobs' folders and the built targets */
    line_list tapset_path;   /* absolute */
    const char *filter;      /* what the name of a case must contain, or NULL */
    line_list skips;         /* the lines of --skip's file */
    bool kernel_runtime;
    unsigned jobs;
    unsigned time_limit; /* in seconds */
    bool tap, verbose, update, coverage, keep;
};

struct job {
    const char *path;             /* of the test file or check program, as the user gave it */
    const struct test_case *test; /* NULL for a check program or a malformed file */
    const char *problem;          /* why the file is malformed, or NULL */
    const char *folder;
    bool has_ended;
};

typedef VECTOR(struct job) job_list;

/* Runs the job in this process, whose folder and environment it changes. */
void job_run(const struct job *job, const struct settings *settings);

/* These add to a job's outcome. A case has no description: it is known by its name. */
void outcome_add_failure(struct text *outcome, const char *description, const char *details);
void outcome_add_skip(struct text *outcome, const char *reason);

/* Runs a program, with a limit in seconds. False, with the details, if it did not get to its end.
 */
bool job_run_program(const char *const *words, unsigned time_limit,
                     struct subprocess_result *result, struct text *details);
/* The same, but it must also succeed. */
bool job_run_step(const char *const *words, unsigned time_limit, struct text *details);

#endif
