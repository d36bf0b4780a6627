/* A metric with one more label than a table has is a column of sums there, and its parts follow in
   parentheses, as a note does. Lines go by their first column, the greatest first. */
#include "runner/front/views/tables.h"

#include "runner/front/results/rows.h"
#include "runner/front/views/escape.h"
#include "runtime/maps/chart.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONE_WIDTH = 12, /* of a column that needs no heading */
    LEAST_WIDTH = 8,
    WIDEST_LABEL = 40, /* a longer one pushes the rest of its line aside */
    CHART_WIDTH = 50,
    CHART_ELISION = 2,
};

struct part {
    const char *text;
    int64_t value;
    size_t order;
};

/* What one metric has for one line. */
struct cell {
    int64_t value;
    const struct histogram_row *histogram;
    VECTOR(struct part) parts;
};

struct table_line {
    struct part rank; /* its text is the values of the labels */
    struct cell cells[];
};

typedef VECTOR(const char *) word_list;

struct layout {
    VECTOR(const struct metric *) metrics;
    VECTOR(struct table_line *) lines;
    VECTOR(word_list) grid; /* the headings, and then the words of each line */
    size_t value_count;     /* of the metrics that are not notes */
    bool has_counter;
    struct arena arena;
};

static bool is_part_of(const struct metric *metric, const struct metric *first)
{
    size_t length = strlen(first->labels);
    return metric->kind != PTAP_METRIC_HISTOGRAM &&
           metric_label_count(metric) == metric_label_count(first) + 1 &&
           (length ? strncmp(metric->labels, first->labels, length) == 0 &&
                         metric->labels[length] == ','
                   : metric->kind == PTAP_METRIC_NOTE);
}

static void choose_metrics(struct layout *layout, const metric_list *rows,
                           const struct metric *first, bool *is_placed)
{
    VECTOR_PUSH_IN(&layout->arena, &layout->metrics, first);
    VECTOR_EACH (metric, rows) {
        bool is_note = metric->kind == PTAP_METRIC_NOTE;
        if (is_placed[metric - rows->items] ||
            !(is_part_of(metric, first) || (!is_note && !strcmp(metric->labels, first->labels))))
            continue;
        if (metric != first)
            VECTOR_PUSH_IN(&layout->arena, &layout->metrics, metric);
        is_placed[metric - rows->items] = !is_note;
        layout->value_count += !is_note;
        layout->has_counter |= metric->kind == PTAP_METRIC_COUNTER;
    }
}

/* The greatest first, and otherwise as they came. */
static int compare_parts(const void *left_item, const void *right_item)
{
    const struct part *left = left_item, *right = right_item;
    return left->value != right->value
               ? (left->value < right->value) - (left->value > right->value)
               : (left->order > right->order) - (left->order < right->order);
}

static int compare_lines(const void *left, const void *right)
{
    return compare_parts(&(*(struct table_line *const *)left)->rank,
                         &(*(struct table_line *const *)right)->rank);
}

/* A note makes no line of its own, so the notes come last. */
static void gather(struct layout *layout, struct table *lines, size_t column)
{
    const struct metric *metric = layout->metrics.items[column];
    bool has_parts = is_part_of(metric, layout->metrics.items[0]);
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        size_t size = entry->key_size;
        if (has_parts)
            for (size--; size && entry->key[size - 1];)
                size--;
        struct table_line *line = table_get_bytes(lines, entry->key, size);
        if (!line && metric->kind == PTAP_METRIC_NOTE)
            continue;
        if (!line) {
            line = arena_allocate(&layout->arena,
                                  sizeof *line + layout->metrics.count * sizeof *line->cells);
            line->rank = (struct part){entry->key, 0, layout->lines.count};
            *table_slot_bytes(lines, entry->key, size) = line;
            VECTOR_PUSH_IN(&layout->arena, &layout->lines, line);
        }
        struct cell *cell = &line->cells[column];
        cell->value = wrapping_sum(cell->value, weight->value);
        cell->histogram = weight->histogram && weight->histogram->count ? weight->histogram : NULL;
        line->rank.value = line->cells[0].value;
        if (has_parts)
            VECTOR_PUSH_IN(&layout->arena, &cell->parts,
                           {entry->key + size, weight->value, cell->parts.count});
    }
}

static void gather_lines(struct layout *layout)
{
    struct table lines = {0};
    for (int notes = 0; notes <= 1; notes++)
        for (size_t column = 0; column < layout->metrics.count; column++)
            if ((layout->metrics.items[column]->kind == PTAP_METRIC_NOTE) == notes)
                gather(layout, &lines, column);
    table_release(&lines);
    VECTOR_SORT(&layout->lines, compare_lines);
}

static void add_parts(struct text *out, const struct layout *layout, struct table_line *line)
{
    for (size_t column = 0; column < layout->metrics.count; column++) {
        struct cell *cell = &line->cells[column];
        VECTOR_SORT(&cell->parts, compare_parts);
        VECTOR_EACH (part, &cell->parts) {
            text_add(out, part == cell->parts.items ? " (" : ", ");
            escape_plain(out, part->text);
            if (layout->metrics.items[column]->kind != PTAP_METRIC_NOTE)
                text_add_format(out, " %" PRId64, part->value);
        }
        text_add(out, cell->parts.count ? ")" : "");
    }
}

static size_t format_for_chart(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

static size_t format_for_chart(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return strlen(text);
}

static void repeat(void *out, char byte, int64_t count)
{
    for (; count > 0; count--)
        text_add_character(out, byte);
}

static void write_chart(struct text *out, const struct layout *layout, struct table_line *line,
                        const struct unit *unit)
{
    const struct metric *metric = layout->metrics.items[0];
    const struct histogram_row *row = line->cells->histogram;
    int64_t counts[DOUBLING_BUCKETS], sum = line->cells->value;
    if (!row)
        return;
    LABEL_EACH (label, metric, &(struct weight){.stack.bytes = line->rank.text}) {
        text_add(out, label.name == metric->labels ? "" : " ");
        escape_plain(out, label.value);
    }
    text_add_format(out, "%s: %" PRId64 " ", *metric->labels ? "" : metric->name, row->count);
    escape_plain(out, unit->counted);
    add_parts(out, layout, line);
    text_add(out, "; ");
    escape_plain(out, unit->name);
    text_add_format(out,
                    ": %" PRId64 " least, %" PRId64 " mean, %" PRId64 " p50, %" PRId64
                    " p99, %" PRId64 " most, %" PRId64 " in all\n",
                    row->min, sum / row->count, histogram_percentile(row, 50, 100),
                    histogram_percentile(row, 99, 100), row->max, sum);
    histogram_by_doublings(row, counts);
    ptap_draw_chart(&(struct ptap_chart){counts, DOUBLING_BUCKETS, 0, 0, CHART_WIDTH, CHART_ELISION,
                                         format_for_chart, repeat, out});
}

static void add_word(struct layout *layout, size_t line, const char *word)
{
    struct text plain = {0};
    escape_plain(&plain, word);
    VECTOR_PUSH_IN(&layout->arena, &layout->grid.items[line],
                   arena_string(&layout->arena, text_string(&plain)));
    text_release(&plain);
}

/* Times are shown in microseconds. */
static void add_number(struct layout *layout, size_t line, int64_t value, bool is_time)
{
    struct text text = {0};
    text_add_number(&text, is_time ? value / 100 : value, is_time);
    add_word(layout, line, text.bytes);
    text_release(&text);
}

/* A histogram has several, and its count among them unless the table counts in its own way. */
static void add_columns(struct layout *layout, size_t column)
{
    static const char *const figures[] = {"mean", "p50", "p99", "most"};
    const struct metric *metric = layout->metrics.items[column];
    struct unit unit = unit_of(metric);
    bool is_histogram = metric->kind == PTAP_METRIC_HISTOGRAM;
    bool has_count = is_histogram && (*unit.counted || !layout->has_counter);
    if (has_count)
        add_word(layout, 0, *unit.counted ? unit.counted : "count");
    add_word(layout, 0,
             unit.is_count ? metric->name
                           : arena_format(&layout->arena, "%s(%s)", metric->name,
                                          unit.is_time ? "us" : unit.name));
    for (size_t index = 0; is_histogram && index < COUNT_OF(figures); index++)
        add_word(layout, 0, figures[index]);
    for (size_t line = 1; line < layout->grid.count; line++) {
        const struct cell *cell = &layout->lines.items[line - 1]->cells[column];
        const struct histogram_row *row = cell->histogram;
        if (has_count)
            add_number(layout, line, row ? row->count : 0, false);
        for (size_t index = 0; is_histogram && !row && index <= COUNT_OF(figures); index++)
            add_word(layout, line, "-");
        if (row || !is_histogram)
            add_number(layout, line, cell->value, unit.is_time);
        if (!row)
            continue;
        add_number(layout, line, cell->value / row->count, unit.is_time);
        add_number(layout, line, histogram_percentile(row, 50, 100), unit.is_time);
        add_number(layout, line, histogram_percentile(row, 99, 100), unit.is_time);
        add_number(layout, line, row->max, unit.is_time);
    }
}

/* Returns how many of the columns are numbers. The labels follow them. */
static size_t fill_grid(struct layout *layout)
{
    const struct metric *first = layout->metrics.items[0];
    for (size_t line = 0; line <= layout->lines.count; line++)
        VECTOR_PUSH_IN(&layout->arena, &layout->grid, {0});
    for (size_t column = 0; column < layout->metrics.count; column++)
        if (layout->metrics.items[column]->kind != PTAP_METRIC_NOTE)
            add_columns(layout, column);
    size_t numbers = layout->grid.items->count;
    for (size_t line = 1; line < layout->grid.count; line++) {
        struct weight weight = {.stack.bytes = layout->lines.items[line - 1]->rank.text};
        LABEL_EACH (label, first, &weight) {
            if (line == 1)
                add_word(layout, 0, arena_copy(&layout->arena, label.name, label.name_length));
            add_word(layout, line, label.value);
        }
    }
    return numbers;
}

static void write_grid(struct text *out, struct layout *layout, bool is_lone)
{
    size_t numbers = fill_grid(layout), columns = layout->grid.items->count;
    size_t first_line =
        is_lone && numbers == 1 && columns > 1 && unit_of(layout->metrics.items[0]).is_count;
    size_t *widths = arena_allocate(&layout->arena, columns * sizeof *widths);
    for (size_t column = 0; column < columns; column++) {
        widths[column] = column >= numbers ? 0 : first_line ? LONE_WIDTH : LEAST_WIDTH;
        for (size_t line = first_line; line < layout->grid.count; line++) {
            size_t length = strlen(layout->grid.items[line].items[column]);
            if (length > widths[column] && length <= WIDEST_LABEL)
                widths[column] = length;
        }
    }
    for (size_t line = first_line; line < layout->grid.count; line++) {
        for (size_t column = 0; column < columns; column++) {
            int width = (int)widths[column];
            text_add_format(out, "%s%*s",
                            !column      ? ""
                            : first_line ? " "
                                         : "  ",
                            column < numbers       ? width
                            : column + 1 < columns ? -width
                                                   : 0,
                            layout->grid.items[line].items[column]);
        }
        if (line)
            add_parts(out, layout, layout->lines.items[line - 1]);
        text_add_character(out, '\n');
    }
}

void tables_write(struct text *out, const metric_list *rows)
{
    bool *is_placed = memory_allocate(rows->count + 1), is_first = true;
    size_t value_count = 0;
    VECTOR_EACH (metric, rows)
        value_count += metric->kind != PTAP_METRIC_NOTE;
    VECTOR_EACH (metric, rows) {
        if (is_placed[metric - rows->items] || metric->kind == PTAP_METRIC_NOTE)
            continue;
        struct layout layout = {0};
        struct unit unit = unit_of(metric);
        choose_metrics(&layout, rows, metric, is_placed);
        gather_lines(&layout);
        text_add(out, layout.lines.count && !is_first ? "\n" : "");
        is_first &= !layout.lines.count;
        if (layout.value_count == 1 && *unit.counted)
            VECTOR_EACH (line, &layout.lines)
                write_chart(out, &layout, *line, &unit);
        else if (layout.lines.count)
            write_grid(out, &layout, value_count == 1);
        arena_release(&layout.arena);
    }
    free(is_placed);
}
