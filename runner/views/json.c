/* --format=json: an object on a line for each line of text, stack and event. */
#include "runner/views/escape.h"
#include "runner/views/view.h"

#include <inttypes.h>

static void add_member(struct text *out, const char *name, const char *value)
{
    text_add_format(out, ",\"%s\":", name);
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
        if (frame->file) {
            add_member(out, "file", frame->file);
            text_add_format(out, ",\"line\":%u", frame->line);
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

static void write_event(struct view *view, const struct event *event)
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
    text_add_format(out, "{\"type\":\"%s\"", members[record->kind].type);
    if (record->time)
        text_add_format(out, ",\"time\":%" PRId64 ",\"pid\":%u,\"tid\":%u", record->time,
                        record->pid, record->tid);
    add_member(out, members[record->kind].name, event->name);
    if (members[record->kind].detail)
        add_member(out, members[record->kind].detail, event->detail);
    if (members[record->kind].value)
        text_add_format(out, ",\"%s\":%" PRId64, members[record->kind].value, record->value);
    if (record->kind == PTAP_EVENT_STACK) {
        text_add(out, ",\"frames\":");
        json_add_frames(view, event->stack);
    }
    text_add(out, "}\n");
}

const struct format_operations json_format = {
    .name = "json", .line = write_line, .event = write_event};
