/* --update. All that is not rewritten stays as it was: comments, line ends and the other cases. */
#include "commands/ptap-test/update.h"

#include "commands/ptap-test/expectation.h"
#include "support/file.h"

#include <stdio.h>
#include <string.h>

static const struct stream {
    enum section_kind kind;
    const char *name;
} streams[] = {{SECTION_STDOUT, "stdout"}, {SECTION_STDERR, "stderr"}};

/* New text goes after line `after`, in the place of the next `dropped` lines. */
struct change {
    unsigned after, dropped;
    const char *heading; /* of a new section, or NULL */
    line_list lines;
    size_t order;
};

typedef VECTOR(struct change) change_list;

static char *proposal_path(const struct job *job, const struct stream *stream)
{
    return memory_format("%s/" JOB_UPDATE ".%s", job->folder, stream->name);
}

static bool expects_nothing(const struct test_case *test)
{
    return !test_case_section(test, SECTION_STDOUT) && !test_case_section(test, SECTION_STDERR) &&
           !test_case_section(test, SECTION_ERROR);
}

static bool can_be_saved(const struct text *output)
{
    const char *text = text_string(output);
    return !strstr(text, "\r\n") && !file_has_suffix(text, "\r") && strlen(text) == output->length;
}

static bool save_proposal(const struct job *job, const struct stream *stream,
                          const struct text *output)
{
    char *path = proposal_path(job, stream);
    bool saved = file_write(path, output->bytes, output->length, NULL);
    free(path);
    return saved;
}

bool update_propose(const struct job *job, const struct subprocess_result *result,
                    struct text *details)
{
    const struct test_case *test = job->test;
    const struct text *outputs[] = {&result->output, &result->errors};
    bool is_stale[COUNT_OF(streams)];
    struct text ignored = {0};
    bool may = result->status == expectation_of_status(test) &&
               expectation_of_error_holds(test, &result->errors, &ignored);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const struct section *section = test_case_section(test, streams[i].kind);
        is_stale[i] = !expectation_holds(section, outputs[i], &ignored);
        may &= !(is_stale[i] && section->has_patterns);
        is_stale[i] |= expects_nothing(test) && outputs[i]->length;
        if (is_stale[i] && !can_be_saved(outputs[i])) {
            text_add_format(details, "not updated: %s has a zero byte or a CRLF\n",
                            streams[i].name);
            may = false;
        }
    }
    text_release(&ignored);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        may = may && (!is_stale[i] || save_proposal(job, &streams[i], outputs[i]));
    return may;
}

static void add_changes(const struct job *job, struct arena *arena, change_list *changes)
{
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        char *path = proposal_path(job, &streams[i]);
        struct text output = {0};
        if (file_read(path, &output, NULL)) {
            const struct section *section = test_case_section(job->test, streams[i].kind);
            struct change change = {.after = job->test->last_line, .heading = streams[i].name};
            if (section && !section->is_shared)
                change = (struct change){.after = section->line, .dropped = section->line_count};
            change.lines = lines_split(output.bytes, output.length, arena);
            change.order = changes->count + (change.heading ? COUNT_OF(streams) : 0);
            VECTOR_PUSH_IN(arena, changes, change);
        }
        text_release(&output);
        free(path);
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->after != b->after)
        return a->after < b->after ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void write_changed(const struct test_file *file, const change_list *changes,
                          struct text *text)
{
    if (file->has_byte_order_mark)
        text_add(text, "\xef\xbb\xbf");
    size_t next = 0;
    VECTOR_EACH (change, changes) {
        for (; next < change->after; next++)
            text_add_format(text, "%s%s", file->lines.items[next], file->line_end);
        next += change->dropped;
        if (change->heading)
            text_add_format(text, "--- %s%s", change->heading, file->line_end);
        VECTOR_EACH (line, &change->lines)
            text_add_format(text, "%s%s%s", test_file_needs_escape(*line) ? "\\" : "", *line,
                            file->line_end);
    }
    for (; next < file->lines.count; next++)
        text_add_format(text, "%s%s", file->lines.items[next], file->line_end);
}

static bool rewrite(const struct test_file *file, change_list *changes, struct failure *failure)
{
    VECTOR_SORT(changes, compare_changes);
    struct text now = {0}, changed = {0};
    write_changed(file, changes, &changed);
    char *path = realpath(file->path, NULL);
    bool done = file_read(file->path, &now, failure) &&
                (strcmp(text_string(&now), file->contents) == 0 ||
                 fail(failure, "%s was edited while the tests ran: not updated", file->path)) &&
                file_replace(path ? path : file->path, changed.bytes, changed.length, failure);
    free(path);
    text_release(&now);
    text_release(&changed);
    return done;
}

bool update_files(const job_list *jobs, const char *prefix)
{
    struct arena arena = {0};
    change_list changes = {0};
    bool done = true;
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &jobs->items[i], *next = i + 1 < jobs->count ? job + 1 : NULL;
        if (!job->test)
            continue;
        add_changes(job, &arena, &changes);
        if (!changes.count || (next && next->test && next->test->file == job->test->file))
            continue;
        struct failure failure;
        if (rewrite(job->test->file, &changes, &failure)) {
            printf("%supdated %s\n", prefix, job->path);
        } else {
            fprintf(stderr, "ptap-test: %s\n", failure.message);
            done = false;
        }
        changes.count = 0;
    }
    arena_release(&arena);
    return done;
}
