/* Runs one job: a case of a test file, or a check program. */
#include "commands/ptap-test/job.h"

#include "commands/ptap-test/case.h"
#include "commands/ptap-test/expectation.h"
#include "commands/ptap-test/tap.h"
#include "support/file.h"
#include "support/install/installation.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CHECK_TIME_FACTOR = 5 /* a check program holds many tests */
};

void outcome_add_failure(struct text *outcome, const char *description, const char *details)
{
    text_add_format(outcome, "not ok - %s\n", description);
    while (*details) {
        int length = strcspn(details, "\n");
        text_add_format(outcome, "# %.*s\n", length, details);
        details += length + (details[length] != 0);
    }
}

void outcome_add_skip(struct text *outcome, const char *reason)
{
    text_add_format(outcome, "ok # SKIP %s\n", reason);
}

bool job_run_program(const char *const *words, unsigned time_limit,
                     struct subprocess_result *result, struct text *details)
{
    struct subprocess program = {.words = words, .time_limit = time_limit * 1000};
    struct failure failure;
    if (!subprocess_run(&program, result, &failure))
        text_add_format(details, "%s\n", failure.message);
    else if (result->timed_out)
        text_add_format(details, "%s was killed at the time limit of %u s\n", file_name(words[0]),
                        time_limit);
    else if (result->flooded)
        text_add_format(details, "%s was killed for writing too much\n", file_name(words[0]));
    else
        return true;
    return false;
}

bool job_run_step(const char *const *words, unsigned time_limit, struct text *details)
{
    struct subprocess_result result;
    bool ended = job_run_program(words, time_limit, &result, details);
    if (ended && result.status != 0)
        text_add_format(details, "%s exited with status %d\n", file_name(words[0]), result.status);
    bool succeeded = ended && result.status == 0;
    if (!succeeded) {
        details_add_output(details, "stdout", &result.output);
        details_add_output(details, "stderr", &result.errors);
    }
    subprocess_result_release(&result);
    return succeeded;
}

/* A program that stops early must not pass on the strength of the lines that it did print. */
static void judge_check(const struct subprocess_result *result, struct text *details)
{
    struct arena arena = {0};
    struct tap tap = tap_parse(&result->output, &arena);
    bool has_failure = false;
    VECTOR_EACH (point, &tap.points)
        has_failure |= point->verdict == VERDICT_FAILED;
    if (result->status != 0 && !(has_failure && result->status == 1))
        text_add_format(details, "it exited with status %d\n", result->status);
    else if (tap.has_plan && tap.planned != tap.points.count)
        text_add_format(details, "it planned %zu tests and ran %zu\n", tap.planned,
                        tap.points.count);
    else if (!tap.points.count)
        text_add(details, "it printed no line that starts with 'ok' or 'not ok'\n");
    arena_release(&arena);
}

static void run_check(const char *path, const struct settings *settings, struct text *outcome)
{
    struct text details = {0};
    struct subprocess_result result;
    if (job_run_program((const char *[]){path, NULL}, settings->time_limit * CHECK_TIME_FACTOR,
                        &result, &details))
        judge_check(&result, &details);
    text_add_bytes(outcome, result.output.bytes, result.output.length);
    text_add_character(outcome, '\n');
    if (details.length) {
        details_add_output(&details, "stderr", &result.errors);
        outcome_add_failure(outcome, "runs to its end", text_string(&details));
    }
    subprocess_result_release(&result);
    text_release(&details);
}

static bool enter_scratch(const struct job *job, const struct settings *settings, const char *path,
                          struct failure *failure)
{
    char *folder = file_folder(path);
    char *self = memory_format("%s/ptap-test", installation_programs());
    char *scratch = memory_format("%s/" JOB_SCRATCH, job->folder);
    setenv("TEST_FOLDER", folder, true);
    setenv("PTAP", settings->ptap, true);
    setenv("PTAP_TEST", self, true);
    setenv("PWD", scratch, true);
    bool entered = folder_make(scratch, 0700, failure) &&
                   (chdir(scratch) == 0 || fail(failure, "cannot enter %s: %m", scratch));
    free(folder);
    free(self);
    free(scratch);
    return entered;
}

/* NULL unless --skip lists the job. */
static const char *reason_to_skip(const struct job *job, const struct settings *settings,
                                  const char *path)
{
    const char *reason = NULL;
    char *name = memory_format("%s: %s", path, job->test && job->test->name ? job->test->name : "");
    VECTOR_EACH (line, &settings->skips) {
        const char *end = strstr(*line, SKIP_SEPARATOR);
        char *pattern = memory_format("*/%.*s*", (int)(end - *line), *line);
        if (!reason && fnmatch(pattern, name, 0) == 0)
            reason = end + strlen(SKIP_SEPARATOR);
        free(pattern);
    }
    free(name);
    return reason;
}

void job_run(const struct job *job, const struct settings *settings)
{
    struct text outcome = {0};
    struct failure failure;
    char *path = realpath(job->path, NULL);
    const char *reason = reason_to_skip(job, settings, path ? path : job->path);
    if (!enter_scratch(job, settings, path ? path : job->path, &failure))
        outcome_add_failure(&outcome, "", failure.message);
    else if (job->problem)
        outcome_add_failure(&outcome, "", job->problem);
    else if (reason)
        outcome_add_skip(&outcome, reason);
    else if (job->test)
        case_run(job, settings, &outcome);
    else
        run_check(path ? path : job->path, settings, &outcome);
    char *outcome_path = memory_format("%s/" JOB_OUTCOME, job->folder);
    if (!file_write(outcome_path, outcome.bytes, outcome.length, &failure))
        fprintf(stderr, "ptap-test: %s\n", failure.message);
    free(outcome_path);
    free(path);
    text_release(&outcome);
}
