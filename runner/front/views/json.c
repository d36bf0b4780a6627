/* --format=json: an object on a line for each line of text, stack, event and row. */
#include "runner/front/views/json.h"
#include "runner/front/results/rows.h"
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"

#include <inttypes.h>

static void add_name(struct text *out, const char *name)
{
    text_add(out, ",\"");
    text_add(out, name);
    text_add(out, "\":");
}

void json_add_number(struct text *out, const char *name, int64_t value, unsigned decimals)
{
    add_name(out, name);
    text_add_number(out, value, decimals);
}

static void add_member(struct text *out, const char *name, const char *value)
{
    add_name(out, name);
    escape_json(out, value);
}

/* An address is a string, because most readers keep only 53 bits of a number. */
void json_add_frames(struct view *view, struct stack stack)
{
    struct text *out = &view->out;
    const frame_list *frames = view_frames(view, stack);
    VECTOR_EACH (frame, frames) {
        text_add(out, frame == frames->items ? "[{\"name\":" : ",{\"name\":");
        escape_json(out, frame->name);
        if (frame->address)
            text_add_format(out, ",\"address\":\"0x%" PRIx64 "\"", frame->address);
        if (frame->object) {
            add_member(out, "object", frame->object);
            text_add_format(out, ",\"object_address\":\"0x%" PRIx64 "\"", frame->file_address);
        }
        if (frame->language)
            add_member(out, "language", frame->language);
        if (frame->file) {
            add_member(out, "file", frame->file);
            json_add_number(out, "line", frame->line, 0);
        }
        text_add(out, frame->is_inlined ? ",\"inlined\":true}" : "}");
    }
    text_add_character(out, ']');
}

static void write_line(struct view *view, const char *bytes, size_t size)
{
    text_add(&view->out, "{\"type\":\"text\",\"text\":");
    escape_json_bytes(&view->out, bytes, size);
    text_add(&view->out, "}\n");
}

static void write_event(struct view *view, const struct view_event *event)
{
    static const struct {
        const char *type, *name, *detail, *value;
    } members[PTAP_EVENT_KINDS] = {
        [PTAP_EVENT_STACK] = {"stack", "metric", "unit", "value"},
        [PTAP_EVENT_SPAN] = {"span", "name", "detail", "duration"},
        [PTAP_EVENT_BEGIN] = {"begin", "name", "detail", NULL},
        [PTAP_EVENT_END] = {"end", "name", "detail", "duration"},
        [PTAP_EVENT_INSTANT] = {"instant", "name", "detail", NULL},
        [PTAP_EVENT_COUNTER] = {"counter", "name", NULL, "value"},
    };
    const struct ptap_event_record *record = &event->record;
    struct text *out = &view->out;
    text_add(out, "{\"type\":");
    escape_json(out, members[record->kind].type);
    if (record->time || record->kind != PTAP_EVENT_STACK) {
        json_add_number(out, "time", record->time, 0);
        json_add_number(out, "pid", record->pid, 0);
        json_add_number(out, "tid", record->tid, 0);
    }
    add_member(out, members[record->kind].name, event->name);
    if (members[record->kind].detail)
        add_member(out, members[record->kind].detail, event->detail);
    if (members[record->kind].value)
        json_add_number(out, members[record->kind].value, record->value, 0);
    if (record->kind == PTAP_EVENT_STACK) {
        text_add(out, ",\"frames\":");
        json_add_frames(view, event->stack);
    }
    text_add(out, "}\n");
}

static void add_histogram(struct text *out, const struct histogram_row *row)
{
    json_add_number(out, "count", row->count, 0);
    json_add_number(out, "min", row->min, 0);
    json_add_number(out, "p50", histogram_percentile(row, 50, 100), 0);
    json_add_number(out, "p90", histogram_percentile(row, 90, 100), 0);
    json_add_number(out, "p99", histogram_percentile(row, 99, 100), 0);
    json_add_number(out, "p999", histogram_percentile(row, 999, 1000), 0);
    json_add_number(out, "max", row->max, 0);
    text_add(out, ",\"buckets\":[");
    VECTOR_EACH (bucket, &row->buckets) {
        struct ptap_fine_bounds bounds = ptap_fine_bounds(bucket->number);
        text_add_format(out, "%s[%" PRId64 ",%" PRId64 ",%" PRId64 "]",
                        bucket == row->buckets.items ? "" : ",", bounds.least, bounds.greatest,
                        bucket->count);
    }
    text_add_character(out, ']');
}

static void start_result(struct view *view, const char *type)
{
    text_add_format(&view->out, "{\"type\":\"%s\"", type);
    json_add_number(&view->out, "time", (int64_t)view->start, 0);
    json_add_number(&view->out, "duration", (int64_t)(view->end - view->start), 0);
}

static void write_rows(struct view *view, const struct metric *metric)
{
    static const char *const kinds[PTAP_METRIC_KINDS] = {"counter", "gauge", "histogram", "note"};
    struct text *out = &view->out;
    struct unit unit = unit_of(metric);
    TABLE_EACH (entry, &metric->weights) {
        const struct weight *row = entry->value;
        start_result(view, "row");
        add_member(out, "metric", metric->name);
        add_member(out, "kind", kinds[metric->kind]);
        add_member(out, "unit", unit.name);
        text_add(out, ",\"labels\":{");
        LABEL_EACH (label, metric, row) {
            text_add_format(out, "%s\"%.*s\":", label.name == metric->labels ? "" : ",",
                            label.name_length, label.name);
            escape_json(out, label.value);
        }
        text_add_character(out, '}');
        json_add_number(out, "value", row->value, 0);
        if (row->histogram)
            add_histogram(out, row->histogram);
        text_add(out, "}\n");
    }
}

static void finish(struct view *view)
{
    VECTOR_EACH (metric, &view->rows)
        write_rows(view, metric);
    if (!view->is_interval)
        return;
    start_result(view, "interval");
    text_add(&view->out, "}\n");
}

const struct format_operations json_format = {
    .name = "json", .line = write_line, .event = write_event, .finish = finish};
