/* Finds source lines and labels in the code.

   A line fires once each time that it runs, in each copy of its function. Usually that is at its
   first statement's lowest address, as in gdb. But gcc marks every statement in optimised code,
   also in the duplicates that unrolling and jump threading make, and then each duplicate is probed.
 */
#include "binary/dwarf/lines.h"
#include "binary/dwarf/source_path.h"
#include "binary/search/points.h"
#include "binary/search/statements.h"
#include "support/order.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

struct line_search {
    struct search *search;
    struct source_pattern pattern;
    struct chosen_functions chosen;
    VECTOR(unsigned) lines_with_code; /* as the pattern counts them */
};

static bool spans_hold(const struct source_pattern *pattern, unsigned line)
{
    VECTOR_EACH (span, &pattern->lines)
        if (span->first <= line && line <= span->last)
            return true;
    return false;
}

/* The lines that declare and open a function stand for its entry, where arguments can be found. */
static bool is_entry(const struct statement_table *body, const struct statement *statement)
{
    return statement == body->statements.items && statement->owner == body->machine &&
           statement->address == copy_entry(body->binary, body->machine);
}

static void add_statement(struct line_search *lines, struct statement_table *body,
                          const struct statement *statement)
{
    const char *name = chosen_name(&lines->chosen, statement->owner);
    struct found_point *found = is_entry(body, statement)
                                    ? search_add_copy(lines->search, statement->owner, name)
                                    : search_add(lines->search, POINT_STATEMENT, statement->address,
                                                 statement->owner, name);
    found->file = statement->file;
    found->line = statement->line;
}

/* `group` is all the statements of one line in one copy, by address. */
static void add_line(struct line_search *lines, struct statement_table *body,
                     struct statement **group, size_t count)
{
    if (count == 1 || !body->marks_every_statement) {
        add_statement(lines, body, group[0]);
        return;
    }
    unsigned column = UINT_MAX;
    for (size_t i = 0; i < count; i++)
        column = group[i]->column < column ? group[i]->column : column;
    for (size_t i = 0; i < count; i++)
        if (group[i]->column == column && !group[i]->continues)
            body_mark_continuations(body, group[i]);
    bool is_macro = false;
    for (size_t i = 0; i < count; i++)
        is_macro |= group[i]->column == column && group[i]->continues;
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        if (group[i]->column == column && !group[i]->continues && group[i]->address != last &&
            !(is_macro && statement_is_empty(body, group[i]))) {
            last = group[i]->address;
            add_statement(lines, body, group[i]);
        }
    }
    if (!last)
        add_statement(lines, body, group[0]);
}

static int compare_by_line(const void *left_item, const void *right_item)
{
    const struct statement *left = *(struct statement *const *)left_item;
    const struct statement *right = *(struct statement *const *)right_item;
    return COMPARE(left->line, right->line)   ?: COMPARE(left->owner, right->owner)
           ?: strcmp(left->file, right->file) ?: COMPARE(left, right);
}

static void search_body(struct line_search *lines, struct statement_table *body)
{
    VECTOR(struct statement *) wanted = {0};
    VECTOR_EACH (statement, &body->statements) {
        unsigned base = lines->pattern.relative ? statement->owner->source->line : 0;
        if (!chosen_name(&lines->chosen, statement->owner) || statement->line < base ||
            !pattern_fits_file(lines->pattern.file, statement->file))
            continue;
        VECTOR_PUSH(&lines->lines_with_code, statement->line - base);
        if (spans_hold(&lines->pattern, statement->line - base) ||
            (is_entry(body, statement) &&
             spans_hold(&lines->pattern, statement->owner->source->line - base)))
            VECTOR_PUSH(&wanted, statement);
    }
    VECTOR_SORT(&wanted, compare_by_line);
    for (size_t first = 0, next = 0; first < wanted.count; first = next) {
        while (next < wanted.count &&
               statements_share_line(wanted.items[next], wanted.items[first]))
            next++;
        add_line(lines, body, wanted.items + first, next - first);
    }
    VECTOR_RELEASE(&wanted);
}

static bool unit_has_file(struct binary *binary, uint32_t number, const char *pattern)
{
    Dwarf_Die unit = binary->units.items[number];
    struct line_reader reader;
    Dwarf_Files *files;
    size_t count, index;
    if (!line_reader_open(&reader, &unit) ||
        dwarf_line_file(dwarf_onesrcline(reader.lines, 0), &files, &index) != 0)
        return false;
    const char *file;
    for (count = 0; (file = dwarf_filesrc(files, count, NULL, NULL)); count++)
        if (pattern_fits_file(pattern, binary_full_path(binary, &unit, file)))
            return true;
    return false;
}

static void search_bodies(struct line_search *lines)
{
    struct binary *binary = lines->search->binary;
    uint32_t last_machine = NO_COPY, last_unit = NO_COPY;
    bool has_file = false;
    VECTOR_EACH (copy, &binary->functions->copies) {
        if (copy->machine == last_machine || !chosen_name(&lines->chosen, copy))
            continue;
        if (copy->unit != last_unit)
            has_file = unit_has_file(binary, copy->unit, lines->pattern.file);
        last_machine = copy->machine;
        last_unit = copy->unit;
        struct function_copy *machine = &binary->functions->copies.items[copy->machine];
        if (!has_file)
            continue;
        struct statement_table body;
        body_read(&body, binary, machine);
        search_body(lines, &body);
        VECTOR_RELEASE(&body.statements);
    }
}

/* The closest lines with code, at or below the span's end and at or above its start; or UINT_MAX.
 */
static struct line_span neighbours(const struct line_search *lines, struct line_span span)
{
    struct line_span found = {UINT_MAX, UINT_MAX};
    VECTOR_EACH (line, &lines->lines_with_code) {
        if (*line <= span.last && (found.first == UINT_MAX || *line > found.first))
            found.first = *line;
        if (*line >= span.first && *line < found.last)
            found.last = *line;
    }
    return found;
}

static void search_nearest(struct line_search *lines)
{
    struct source_pattern asked = lines->pattern;
    lines->pattern.lines = (struct source_pattern){0}.lines;
    VECTOR_EACH (span, &asked.lines) {
        struct line_span near = neighbours(lines, *span);
        if (near.last <= span->last)
            continue;
        bool is_before =
            near.last == UINT_MAX ||
            (near.first != UINT_MAX && span->first - near.first < near.last - span->last);
        unsigned line = is_before ? near.first : near.last;
        if (!spans_hold(&asked, line))
            VECTOR_PUSH_IN(lines->search->arena, &lines->pattern.lines, {line, line});
    }
    if (lines->pattern.lines.count)
        search_bodies(lines);
}

static void explain_no_code(struct line_search *lines)
{
    struct line_span near = neighbours(lines, lines->pattern.lines.items[0]);
    const char *mark = lines->pattern.relative ? "+" : "";
    struct text advice = {0};
    if (near.first != UINT_MAX)
        text_add_format(&advice, "%s%u%s", mark, near.first, near.last == UINT_MAX ? "" : " or ");
    if (near.last != UINT_MAX)
        text_add_format(&advice, "%s%u", mark, near.last);
    failure_set(&lines->search->failure,
                "no code of %s starts at line %s%u of %s; try %s, or .nearest",
                strcmp(lines->pattern.name, "*") ? lines->pattern.name : "any function", mark,
                lines->pattern.lines.items[0].first, lines->pattern.file, text_string(&advice));
    text_release(&advice);
}

void search_statements(struct search *search, const struct source_pattern *pattern, bool nearest)
{
    if (!pattern->lines.count) {
        search_functions(search, pattern);
        return;
    }
    struct line_search lines = {.search = search, .pattern = *pattern, .chosen.with_pieces = true};
    size_t before = search->points.count;
    choose_functions(search, pattern, &lines.chosen);
    search_bodies(&lines);
    if (lines.lines_with_code.count && nearest)
        search_nearest(&lines);
    if (lines.lines_with_code.count && lines.pattern.lines.count && search->points.count == before)
        explain_no_code(&lines);
    VECTOR_RELEASE(&lines.lines_with_code);
    table_release(&lines.chosen.names);
}

/* When it optimises, gcc marks no statement in a lambda that is a template or lies in one. */
static unsigned last_unmarked_line(struct binary *binary, struct function_copy *copy)
{
    Dwarf_Die *unit = &binary->units.items[copy->unit];
    struct line_reader reader;
    unsigned last = 0;
    Dwarf_Addr base, start, end;
    if (!line_reader_open(&reader, unit))
        return 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
        for (size_t i = line_reader_seek(&reader, start); i + 1 < reader.count; i++) {
            struct line_row row = line_reader_row(&reader, i);
            if (row.address >= end)
                break;
            bool has_code =
                !row.ends_sequence && line_reader_row(&reader, i + 1).address > row.address;
            if (has_code && !row.statement && row.line > last &&
                innermost_copy_at(binary, row.address) == copy &&
                same_source_file(binary_full_path(binary, unit, row.file), copy->source->file))
                last = row.line;
        }
    return last;
}

/* The greatest line that any copy has, since one copy may have lost its last lines. */
static unsigned last_line(struct binary *binary, struct source_function *source)
{
    if (source->last_line)
        return source->last_line;
    source->last_line = source->line;
    uint32_t last_machine = NO_COPY;
    VECTOR_EACH (copy, &binary->functions->copies) {
        if (copy->source != source || copy->machine == last_machine)
            continue;
        last_machine = copy->machine;
        struct statement_table body;
        body_read(&body, binary, &binary->functions->copies.items[copy->machine]);
        VECTOR_EACH (statement, &body.statements)
            if (statement->owner->source == source && statement->line > source->last_line &&
                same_source_file(statement->file, source->file))
                source->last_line = statement->line;
        VECTOR_RELEASE(&body.statements);
    }
    if (source->last_line == source->line && strstr(source->name, "operator()"))
        VECTOR_EACH (copy, &binary->functions->copies) {
            unsigned last = copy->source == source ? last_unmarked_line(binary, copy) : 0;
            source->last_line = last > source->last_line ? last : source->last_line;
        }
    return source->last_line;
}

bool copy_spans_lines(struct search *search, struct function_copy *copy,
                      const struct source_pattern *pattern)
{
    unsigned first = copy->source->line, base = pattern->relative ? first : 0;
    VECTOR_EACH (span, &pattern->lines)
        if (base + span->last >= first &&
            (base + span->first <= first ||
             base + span->first <= last_line(search->binary, copy->source)))
            return true;
    return false;
}

static void add_labels(struct line_search *lines, struct function_copy *copy, Dwarf_Die *scope,
                       const char *pattern)
{
    struct search *search = lines->search;
    Dwarf_Die child;
    if (dwarf_child(scope, &child) != 0)
        return;
    do {
        Dwarf_Addr address;
        unsigned line;
        if (dwarf_tag(&child) == DW_TAG_lexical_block)
            add_labels(lines, copy, &child, pattern);
        const char *label = dwarf_tag(&child) == DW_TAG_label ? dwarf_diename(&child) : NULL;
        if (!label || fnmatch(pattern, label, 0) != 0)
            continue;
        const char *file = die_declared_at(search->binary, &child, &line);
        unsigned base =
            lines->pattern.relative ? source_locate(search->binary, copy->source)->line : 0;
        if ((lines->pattern.file && !pattern_fits_file(lines->pattern.file, file ?: "")) ||
            (lines->pattern.lines.count && !spans_hold(&lines->pattern, line - base)))
            continue;
        if (dwarf_lowpc(&child, &address) != 0 || !binary_is_code(search->binary, address)) {
            failure_set(&search->failure, "the label %s was optimised away", label);
            continue;
        }
        struct found_point *found =
            search_add(search, POINT_STATEMENT, address, copy, chosen_name(&lines->chosen, copy));
        found->label = label;
        found->file = file;
        found->line = line;
    } while (dwarf_siblingof(&child, &child) == 0);
}

void search_labels(struct search *search, const struct source_pattern *pattern, const char *label)
{
    struct line_search lines = {.search = search, .pattern = *pattern, .chosen.with_pieces = true};
    choose_functions(search, pattern, &lines.chosen);
    if (lines.chosen.names.entries.count)
        failure_set(&search->failure, "%s has no label \"%s\"", pattern->name, label);
    VECTOR_EACH (copy, &search->binary->functions->copies)
        if (chosen_name(&lines.chosen, copy))
            add_labels(&lines, copy, &copy->die, label);
    table_release(&lines.chosen.names);
}
