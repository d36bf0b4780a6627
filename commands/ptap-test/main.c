/* The ptap-test command: finds tests, runs them, and reports. */
#include "commands/ptap-test/coverage.h"
#include "commands/ptap-test/pool.h"
#include "commands/ptap-test/report.h"
#include "commands/ptap-test/settings.h"
#include "commands/ptap-test/update.h"
#include "support/file.h"

#include <errno.h>
#include <error.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct suite {
    struct arena arena;
    struct settings settings;
    job_list jobs;
    struct test_report report;
    struct coverage coverage;
};

static bool is_chosen(const struct suite *suite, const char *name)
{
    return !suite->settings.filter || strstr(name, suite->settings.filter);
}

static void add_file(struct suite *suite, const char *path)
{
    struct arena *arena = &suite->arena;
    if (file_has_suffix(path, ".check")) {
        if (is_chosen(suite, file_name(path)))
            VECTOR_PUSH_IN(arena, &suite->jobs, {.path = path});
        return;
    }
    struct failure failure;
    const struct test_file *file = test_file_read(path, arena, &failure);
    if (!file) {
        VECTOR_PUSH_IN(arena, &suite->jobs,
                       {.path = path, .problem = arena_string(arena, failure.message)});
        return;
    }
    VECTOR_EACH (test, &file->cases)
        if (is_chosen(suite, test->name ? test->name : file_name(path)))
            VECTOR_PUSH_IN(arena, &suite->jobs, {.path = path, .test = test});
}

static void add_operand(struct suite *suite, const char *operand)
{
    if (access(operand, F_OK) != 0)
        error(EXIT_USAGE, errno, "%s", operand);
    if (!file_is_folder(operand)) {
        add_file(suite, operand);
        return;
    }
    file_list files = {0};
    struct failure failure;
    if (!folder_list(operand, &suite->arena, &files, &failure))
        error(EXIT_USAGE, 0, "%s", failure.message);
    VECTOR_EACH (path, &files)
        if (file_has_suffix(*path, ".test") || file_has_suffix(*path, ".check"))
            add_file(suite, *path);
}

static void make_work_folder(struct suite *suite)
{
    struct failure failure;
    char *folder = folder_make_temporary("ptap-test.", &failure);
    if (!folder)
        error(EXIT_USAGE, 0, "%s", failure.message);
    suite->settings.work_folder = arena_string(&suite->arena, folder);
    for (size_t i = 0; i < suite->jobs.count; i++)
        suite->jobs.items[i].folder = arena_format(&suite->arena, "%s/%zu", folder, i + 1);
    free(folder);
}

static void finish_job(const struct job *job, void *data)
{
    struct suite *suite = data;
    report_job(&suite->report, job, job == &VECTOR_LAST(&suite->jobs) || job[1].path != job->path);
    if (suite->settings.coverage)
        coverage_add_job(&suite->coverage, job);
    if (!suite->settings.keep)
        folder_remove(arena_format(&suite->arena, "%s/" JOB_SCRATCH, job->folder));
}

static bool conclude(struct suite *suite)
{
    const char *prefix = report_remark_prefix(&suite->report);
    bool updated = !suite->settings.update || update_files(&suite->jobs, prefix);
    if (suite->settings.coverage)
        coverage_print(&suite->coverage, prefix);
    if (suite->settings.keep)
        printf("%skept %s\n", prefix, suite->settings.work_folder);
    report_finish(&suite->report);
    return updated && !suite->report.counts[VERDICT_FAILED];
}

/* Ends as the signal would have ended it, so that a calling shell or make stops too. */
static void die_of(int number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int main(int count, char **words)
{
    struct suite suite = {0};
    for (char **operand = settings_read(&suite.settings, count, words, &suite.arena); *operand;)
        add_operand(&suite, *operand++);
    if (!suite.jobs.count)
        error(EXIT_USAGE, 0, "no tests: %s",
              suite.settings.filter ? "no case has such a name"
                                    : "their names end in .test or .check");
    make_work_folder(&suite);
    report_start(&suite.report, &suite.settings);
    int interruption = pool_run(&suite.jobs, &suite.settings, finish_job, &suite);
    bool passed = !interruption && conclude(&suite);
    if (!suite.settings.keep)
        folder_remove(suite.settings.work_folder);
    coverage_release(&suite.coverage);
    arena_release(&suite.arena);
    if (interruption)
        die_of(interruption);
    return passed && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
