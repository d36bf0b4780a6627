/* Prints the outcomes of jobs. People get each failure and skip, and a line for each good file. */
#include "commands/ptap-test/report.h"

#include "support/file.h"

#include <stdio.h>
#include <string.h>

void report_start(struct test_report *report, const struct settings *settings)
{
    *report = (struct test_report){.settings = settings};
    if (settings->tap)
        puts("TAP version 13");
}

const char *report_remark_prefix(const struct test_report *report)
{
    return report->settings->tap ? "# " : "";
}

static size_t total(const size_t counts[VERDICTS])
{
    return counts[VERDICT_PASSED] + counts[VERDICT_FAILED] + counts[VERDICT_SKIPPED];
}

static const char *title_of(const struct job *job, const struct tap_point *point,
                            struct arena *arena)
{
    if (job->test && job->test->name)
        return arena_format(arena, "%s:%u: %s", job->path, job->test->line, job->test->name);
    return arena_format(arena, "%s%s%s", job->path, *point->description ? ": " : "",
                        point->description);
}

static void print_as_tap(const struct tap_point *point, size_t number, const char *title)
{
    printf("%sok %zu - ", point->verdict == VERDICT_FAILED ? "not " : "", number);
    for (; *title; title++)
        printf("%s%c", *title == '#' || *title == '\\' ? "\\" : "", *title == '\n' ? ' ' : *title);
    if (point->verdict == VERDICT_SKIPPED)
        printf(" # SKIP %s", point->reason);
    printf("\n");
    VECTOR_EACH (line, &point->details)
        printf("# %s\n", *line);
}

static void print_for_people(const struct tap_point *point, const char *title)
{
    if (point->verdict == VERDICT_SKIPPED)
        printf("SKIP %s (%s)\n", title, point->reason);
    else
        printf("%s %s\n", point->verdict == VERDICT_FAILED ? "FAIL" : "PASS", title);
    VECTOR_EACH (line, &point->details)
        printf("    %s\n", *line);
}

static struct tap read_outcome(const struct job *job, struct arena *arena)
{
    struct text outcome = {0};
    if (!file_read(arena_format(arena, "%s/" JOB_OUTCOME, job->folder), &outcome, NULL) ||
        !outcome.length)
        outcome_add_failure(&outcome, "", "the process that ran this test left no result");
    struct tap tap = tap_parse(&outcome, arena);
    text_release(&outcome);
    return tap;
}

void report_job(struct test_report *report, const struct job *job, bool is_last_of_file)
{
    const struct settings *settings = report->settings;
    struct arena arena = {0};
    struct tap tap = read_outcome(job, &arena);
    VECTOR_EACH (point, &tap.points) {
        report->counts[point->verdict]++;
        report->file_counts[point->verdict]++;
        if (settings->tap)
            print_as_tap(point, total(report->counts), title_of(job, point, &arena));
        else if (settings->verbose || point->verdict != VERDICT_PASSED)
            print_for_people(point, title_of(job, point, &arena));
        if (settings->keep && job->test && point->verdict == VERDICT_FAILED)
            printf("%s    its files are in %s/" JOB_SCRATCH "\n", report_remark_prefix(report),
                   job->folder);
    }
    arena_release(&arena);
    size_t *counts = report->file_counts;
    if (is_last_of_file) {
        if (!settings->tap && !settings->verbose && counts[VERDICT_PASSED] &&
            !counts[VERDICT_FAILED])
            printf("PASS %s (%zu)\n", job->path, counts[VERDICT_PASSED]);
        memset(counts, 0, sizeof report->file_counts);
    }
    fflush(stdout);
}

void report_finish(const struct test_report *report)
{
    if (report->settings->tap)
        printf("1..%zu\n", total(report->counts));
    printf("%s%zu passed, %zu failed", report_remark_prefix(report), report->counts[VERDICT_PASSED],
           report->counts[VERDICT_FAILED]);
    if (report->counts[VERDICT_SKIPPED])
        printf(", %zu skipped", report->counts[VERDICT_SKIPPED]);
    printf("\n");
}
