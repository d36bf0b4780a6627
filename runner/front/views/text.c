/* --format=text: a line for each span and counter, and at the end the tables and the heaviest
 * stacks. */
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"
#include "runner/front/views/places.h"
#include "runner/front/views/profile.h"
#include "runner/front/views/tables.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#define CLEAR_SCREEN "\033[H\033[J"

enum {
    STACKS_SHOWN = 10,
    DEEPEST_INDENT = 100,
};

static void write_event(struct view *view, const struct view_event *event)
{
    const struct ptap_event_record *record = &event->record;
    if (record->kind == PTAP_EVENT_STACK) {
        profile_add(&view->metrics, event);
        return;
    }
    text_add_number(&view->out, record->time / 1000, 6);
    text_add_character(&view->out, ' ');
    text_add_number(&view->out, record->tid, 0);
    text_add(&view->out, ": ");
    for (size_t level = 0; level < event->depth && level < DEEPEST_INDENT; level++)
        text_add(&view->out, "  ");
    if (record->kind == PTAP_EVENT_BEGIN)
        text_add(&view->out, "-> ");
    else if (record->kind == PTAP_EVENT_END)
        text_add(&view->out, "<- ");
    escape_plain(&view->out, event->name);
    if (*event->detail) {
        text_add_character(&view->out, ' ');
        escape_plain(&view->out, event->detail);
    }
    if (record->kind == PTAP_EVENT_COUNTER) {
        text_add(&view->out, " = ");
        text_add_number(&view->out, record->value, 0);
    } else if (record->kind == PTAP_EVENT_SPAN || record->kind == PTAP_EVENT_END) {
        text_add(&view->out, " [");
        text_add_number(&view->out, record->value, 3);
        text_add(&view->out, " us]");
    }
    text_add_character(&view->out, '\n');
}

static void write_stack(struct view *view, struct stack stack)
{
    const frame_list *frames = view_frames(view, stack);
    VECTOR_EACH (frame, frames) {
        text_add(&view->out, "    ");
        escape_plain(&view->out, frame->name);
        if (frame->object && *frame->name == '[')
            text_add_format(&view->out, " +0x%" PRIx64, frame->file_address);
        if (frame->file) {
            text_add(&view->out, " at ");
            escape_plain(&view->out, frame->file);
            text_add_format(&view->out, ":%u", frame->line);
        }
        text_add(&view->out, frame->is_inlined ? " (inlined)\n" : "\n");
    }
}

static int compare_weights(const void *left_item, const void *right_item)
{
    const struct weight *left = left_item, *right = right_item;
    return (left->value < right->value) - (left->value > right->value);
}

static void write_total(struct view *view, const struct metric *metric)
{
    size_t count = 0;
    TABLE_EACH (entry, &metric->weights)
        count += ((const struct weight *)entry->value)->value != 0;
    escape_plain(&view->out, metric->name);
    text_add(&view->out, " (");
    escape_plain(&view->out, metric->unit);
    text_add_format(&view->out, "): %" PRId64 " in %zu stack%s\n", metric_total(metric), count,
                    count == 1 ? "" : "s");
}

static void write_metric(struct view *view, const struct metric *metric)
{
    if (places_write_table(view, metric))
        return;
    weight_list weights = {0};
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *weight = entry->value;
        if (weight->value)
            VECTOR_PUSH(&weights, *weight);
    }
    VECTOR_SORT(&weights, compare_weights);
    text_add_character(&view->out, '\n');
    write_total(view, metric);
    for (size_t index = 0; index < weights.count && index < STACKS_SHOWN; index++) {
        text_add_format(&view->out, "  %" PRId64 "\n", weights.items[index].value);
        write_stack(view, weights.items[index].stack);
    }
    if (weights.count > STACKS_SHOWN)
        text_add_format(&view->out, "  and %zu more, which the other formats show\n",
                        weights.count - STACKS_SHOWN);
    VECTOR_RELEASE(&weights);
}

static void write_results(struct view *view)
{
    tables_write(&view->out, &view->rows);
    VECTOR_EACH (metric, &view->metrics)
        write_metric(view, metric);
    if (view->metrics.count < 2)
        return;
    /* By now the first totals have scrolled away. */
    text_add(&view->out, "\nIn all:\n");
    VECTOR_EACH (metric, &view->metrics) {
        text_add(&view->out, "  ");
        write_total(view, metric);
    }
}

/* Cuts the text from `start` on to what the screen holds, so that its top stays in sight. */
static void fit_screen(struct text *out, size_t start, struct winsize screen)
{
    size_t rows = 0, hidden = 0, kept = out->length;
    for (size_t next = start, length; next < out->length; next += length + 1) {
        length = strcspn(out->bytes + next, "\n");
        rows += length ? (length - 1) / screen.ws_col + 1 : 1;
        if (rows + 2 > screen.ws_row && !hidden++)
            kept = next;
    }
    text_truncate(out, kept);
    if (hidden)
        text_add_format(out, "and %zu more line%s\n", hidden, hidden == 1 ? "" : "s");
}

static void write_heading(struct view *view)
{
    time_t now = time(NULL);
    struct tm local;
    char clock[16];
    strftime(clock, sizeof clock, "%T", localtime_r(&now, &local));
    text_add_format(&view->out, "--- %s, %s ", clock,
                    view->is_interval ? "the last" : "the whole run of");
    add_duration(&view->out, view->end - view->start);
    text_add_character(&view->out, '\n');
}

/* On a terminal each interval replaces the one before, unless the script has printed since. */
static void finish(struct view *view)
{
    if (!view->options->interval || !(view->metrics.count + view->rows.count))
        return write_results(view);
    struct winsize screen = {0};
    bool has_screen = ioctl(view->sink->descriptor, TIOCGWINSZ, &screen) == 0 &&
                      strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
    if (has_screen && view->sink->size == view->size_at_start)
        text_add(&view->out, CLEAR_SCREEN);
    else if (view->sink->size)
        text_add_character(&view->out, '\n');
    size_t start = view->out.length;
    write_heading(view);
    write_results(view);
    if (has_screen && view->is_interval && screen.ws_col && screen.ws_row > 2)
        fit_screen(&view->out, start, screen);
}

const struct format_operations text_format = {
    .name = "text", .event = write_event, .finish = finish};
