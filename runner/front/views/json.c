/* --format=json: an object on a line for each line of text, stack and event. */
#include "runner/front/views/json.h"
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

const struct format_operations json_format = {
    .name = "json", .line = write_line, .event = write_event};
