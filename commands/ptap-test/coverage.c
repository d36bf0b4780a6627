/* --coverage. ptap writes a line for each handler, function and statement:

       KIND <tab> RAN <tab> LINE <tab> NAME <tab> FILE

   A point has run if any test ran it. One in a script that a test file holds is shown at its line
   of that file. The tapsets that come with ptap are left out. */
#include "commands/ptap-test/coverage.h"

#include "support/file.h"
#include "support/install/installation.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const kinds[] = {"handler", "function", "line"};

enum {
    KIND_LINE = 2,
    FIELDS = 5,
};

struct coverage_point {
    const char *file, *name;
    unsigned line;
    size_t kind;
    bool ran;
};

static const char *shortened(const char *path, struct arena *arena)
{
    char *folder = getcwd(NULL, 0);
    size_t length = folder ? strlen(folder) : 0;
    if (length && strncmp(path, folder, length) == 0 && path[length] == '/')
        path += length + 1;
    free(folder);
    return arena_string(arena, path);
}

/* Turns the place as ptap saw it, from the job's scratch folder, into one that the user can open.
 */
static bool locate(struct coverage_point *point, const struct job *job, struct arena *arena)
{
    if (installation_has_tapset(point->file))
        return false;
    char *scratch = memory_format("%s/" JOB_SCRATCH "/", job->folder);
    char *joined = memory_format("%s%s", point->file[0] == '/' ? "" : scratch, point->file);
    char *path = realpath(joined, NULL);
    bool is_scratch = path && strncmp(path, scratch, strlen(scratch)) == 0;
    const struct section *section =
        is_scratch ? test_case_file(job->test, path + strlen(scratch)) : NULL;
    bool found = section || (path && !is_scratch);
    if (section) {
        point->file = job->path;
        point->line += section->line;
    } else if (found) {
        point->file = shortened(path, arena);
    }
    free(path);
    free(joined);
    free(scratch);
    return found;
}

static bool read_point(char *line, struct coverage_point *point)
{
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = i + 1 < FIELDS ? strsep(&line, "\t") : line;
    if (!line)
        return false;
    *point = (struct coverage_point){.ran = strcmp(fields[1], "0") != 0,
                                     .line = strtoul(fields[2], NULL, 10),
                                     .name = fields[3],
                                     .file = fields[4]};
    while (strcmp(kinds[point->kind], fields[0]) != 0)
        if (++point->kind == COUNT_OF(kinds))
            return false;
    return true;
}

static void merge(struct coverage *coverage, struct coverage_point *point)
{
    char *key = memory_format("%zu %u %s\t%s", point->kind, point->line, point->name, point->file);
    void **place = table_slot(&coverage->points, key);
    free(key);
    if (!*place) {
        point->name = arena_string(&coverage->arena, point->name);
        *place = arena_copy(&coverage->arena, point, sizeof *point);
    }
    ((struct coverage_point *)*place)->ran |= point->ran;
}

void coverage_add_job(struct coverage *coverage, const struct job *job)
{
    char *path = memory_format("%s/" JOB_COVERAGE, job->folder);
    struct text text = {0};
    if (job->test && file_read(path, &text, NULL)) {
        char *rest = text.bytes;
        for (char *line; (line = strsep(&rest, "\n"));) {
            struct coverage_point point;
            if (read_point(line, &point) && locate(&point, job, &coverage->arena))
                merge(coverage, &point);
        }
    }
    text_release(&text);
    free(path);
}

static int compare_points(const void *left, const void *right)
{
    const struct coverage_point *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    if (order)
        return order;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

void coverage_print(const struct coverage *coverage, const char *prefix)
{
    VECTOR(struct coverage_point) missed = {0};
    size_t totals[COUNT_OF(kinds)] = {0}, ran[COUNT_OF(kinds)] = {0};
    TABLE_EACH (entry, &coverage->points) {
        const struct coverage_point *point = entry->value;
        totals[point->kind]++;
        ran[point->kind] += point->ran;
        if (!point->ran)
            VECTOR_PUSH(&missed, *point);
    }
    VECTOR_SORT(&missed, compare_points);
    VECTOR_EACH (point, &missed)
        printf("%s%s:%u: %s%s%s never ran\n", prefix, point->file, point->line, kinds[point->kind],
               point->kind == KIND_LINE ? "" : " ", point->name);
    printf("%scoverage:", prefix);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        printf("%s %zu of %zu %ss", i ? "," : "", ran[i], totals[i], kinds[i]);
    printf("\n");
    VECTOR_RELEASE(&missed);
}

void coverage_release(struct coverage *coverage)
{
    table_release(&coverage->points);
    arena_release(&coverage->arena);
}
