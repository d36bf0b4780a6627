/* --format=lcov: the counts of the tool coverage, with every line and branch that did not run too,
   as a tracefile of geninfo(1). Each traced file has its own record for each of its sources. */
#include "binary/dwarf/debuginfo.h"
#include "binary/elf/libraries.h"
#include "binary/search/coverable.h"
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/places.h"
#include "runner/session/report.h"
#include "support/order.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct tally {
    size_t found, hit;
};

struct totals {
    struct tally functions, lines, branches;
};

struct writer {
    struct view *view;
    struct table runs, jumps; /* by frame: how often it ran, and how often it branched */
    uint32_t object;
    struct totals source, all;
};

static int compare_places(const void *left_item, const void *right_item)
{
    const struct coverable *left = left_item, *right = right_item;
    return (left->file == right->file ? 0 : strcmp(left->file, right->file))
               ?: COMPARE(left->kind, right->kind)
               ?: COMPARE(left->line, right->line)
               ?: COMPARE(left->address, right->address);
}

static uint64_t count_at(const struct writer *writer, const struct table *counts,
                         const struct coverable *place)
{
    uint64_t frame = ptap_frame_in_file(writer->object, place->address);
    return (uintptr_t)table_get_bytes(counts, &frame, sizeof frame);
}

static void note(struct tally *tally, uint64_t count)
{
    tally->found++;
    tally->hit += count > 0;
}

static void write_function(struct writer *writer, const struct coverable *place)
{
    struct text *out = &writer->view->out;
    uint64_t count = count_at(writer, &writer->runs, place);
    text_add_format(out, "FN:%u,", place->line);
    escape_plain(out, place->name);
    text_add_format(out, "\nFNDA:%" PRIu64 ",", count);
    escape_plain(out, place->name);
    text_add_character(out, '\n');
    note(&writer->source.functions, count);
}

/* In each function that has the line, it ran as often as its busiest statement. */
static void write_line(struct writer *writer, const struct coverable *first,
                       const struct coverable *end)
{
    uint64_t sum = 0, most = 0;
    for (const struct coverable *place = first; place < end; place++) {
        uint64_t count = count_at(writer, &writer->runs, place);
        most = count > most ? count : most;
        if (place + 1 == end || place[1].function != place->function)
            sum += most, most = 0;
    }
    text_add_format(&writer->view->out, "DA:%u,%" PRIu64 "\n", first->line, sum);
    note(&writer->source.lines, sum);
}

/* As in gcov, the way that goes on to the next instruction comes first. */
static void write_branch(struct writer *writer, const struct coverable *place, size_t ordinal)
{
    uint64_t runs = count_at(writer, &writer->runs, place);
    uint64_t jumps = count_at(writer, &writer->jumps, place);
    uint64_t ways[] = {runs > jumps ? runs - jumps : 0, jumps};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        text_add_format(&writer->view->out, "BRDA:%u,0,%zu,", place->line, 2 * ordinal + way);
        text_add_format(&writer->view->out, runs ? "%" PRIu64 "\n" : "-\n", ways[way]);
        note(&writer->source.branches, ways[way]);
    }
}

static void end_tally(struct text *out, const char *name, struct tally tally, struct tally *all)
{
    text_add_format(out, "%sF:%zu\n%sH:%zu\n", name, tally.found, name, tally.hit);
    all->found += tally.found;
    all->hit += tally.hit;
}

/* Returns the first place of another source. */
static const struct coverable *write_source(struct writer *writer, const struct coverable *first,
                                            const struct coverable *end)
{
    struct text *out = &writer->view->out;
    const struct coverable *place = first, *next;
    writer->source = (struct totals){0};
    text_add(out, "SF:");
    escape_plain(out, first->file);
    text_add_character(out, '\n');
    for (; place < end && strcmp(place->file, first->file) == 0; place = next) {
        for (next = place + 1; next < end && next->kind == place->kind &&
                               next->line == place->line && strcmp(next->file, place->file) == 0;)
            next++;
        if (place->kind == COVERABLE_STATEMENT)
            write_line(writer, place, next);
        for (const struct coverable *each = place; each < next; each++)
            if (each->kind == COVERABLE_FUNCTION)
                write_function(writer, each);
            else if (each->kind == COVERABLE_BRANCH)
                write_branch(writer, each, each - place);
    }
    end_tally(out, "FN", writer->source.functions, &writer->all.functions);
    end_tally(out, "L", writer->source.lines, &writer->all.lines);
    end_tally(out, "BR", writer->source.branches, &writer->all.branches);
    text_add(out, "end_of_record\n");
    return place;
}

static bool is_wanted(const struct view *view, struct binary *binary)
{
    const char *colon = strchr(view->options->format, ':'), *path = binary_path(binary);
    if (colon)
        return library_fits(binary, colon + 1) ||
               fnmatch(colon + 1, strchr(colon, '/') ? path : basename(path), 0) == 0;
    return binary_is_executable(binary) || !(*path == '[' || fnmatch("/lib*/*", path, 0) == 0 ||
                                             fnmatch("/usr/lib*/*", path, 0) == 0);
}

/* Returns whether the file has lines. If not, and it is the first such, `failure` says why. */
static bool write_object(struct writer *writer, struct binary *binary, struct failure *failure)
{
    coverable_list places = {0};
    if (binary_dwarf(binary, *failure->message ? NULL : failure))
        coverables_list(binary, &places);
    bool has_lines = places.count;
    VECTOR_SORT(&places, compare_places);
    for (const struct coverable *place = places.items;
         place && place < places.items + places.count;)
        place = write_source(writer, place, places.items + places.count);
    VECTOR_RELEASE(&places);
    return has_lines;
}

static void read_counts(const struct view *view, const char *name, struct table *counts)
{
    VECTOR_EACH (metric, &view->metrics)
        if (strcmp(metric->name, name) == 0)
            TABLE_EACH (entry, &metric->weights) {
                const struct weight *weight = entry->value;
                uint64_t frame = place_of_stack(weight->stack);
                if (frame)
                    *table_slot_bytes(counts, &frame, sizeof frame) = (void *)weight->value;
            }
}

static void tell(const struct writer *writer, size_t files, const struct failure *failure)
{
    const struct runner_options *options = writer->view->options;
    const struct totals *all = &writer->all;
    if (files)
        fprintf(stderr, "Ran %zu of %zu lines, %zu of %zu functions and %zu of %zu branches.\n",
                all->lines.hit, all->lines.found, all->functions.hit, all->functions.found,
                all->branches.hit, all->branches.found);
    else if (!writer->runs.entries.count)
        report(options, SEVERITY_ERROR,
               "--format=lcov is for --tool coverage, and no instruction was counted");
    else
        report(options, SEVERITY_ERROR, "there are no lines to report on: %s",
               *failure->message ? failure->message : "no file that ran has such a name and lines");
    writer->view->has_failed |= !files;
}

/* A target can be idle for an interval, or for a whole run. */
static bool is_idle(const struct writer *writer)
{
    const struct runner_options *options = writer->view->options;
    return !writer->runs.entries.count &&
           (options->tool ? strcmp(options->tool, "coverage") == 0 : options->interval != 0);
}

static void finish(struct view *view)
{
    struct writer writer = {.view = view};
    struct failure failure = {0};
    size_t files = 0;
    read_counts(view, "instructions", &writer.runs);
    read_counts(view, "branches taken", &writer.jumps);
    for (; writer.runs.entries.count && writer.object < view->names->objects.count;
         writer.object++) {
        struct binary *binary = names_binary(view->names, writer.object);
        if (binary && is_wanted(view, binary))
            files += write_object(&writer, binary, &failure);
    }
    if (!is_idle(&writer))
        tell(&writer, files, &failure);
    else if (!view->options->interval)
        report(view->options, SEVERITY_WARNING, "no instruction ran");
    table_release(&writer.runs);
    table_release(&writer.jumps);
}

const struct format_operations lcov_format = {
    .name = "lcov", .is_document = true, .chooses_files = true, .finish = finish};
