/* --format=chrome: the Trace Event format, which Perfetto and chrome://tracing open. It is the
   array form, which they also read if the run was killed before its closing bracket. */
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/json.h"
#include "support/file.h"
#include <unistd.h>

#include <inttypes.h>

static void add_arguments(struct view *view, const struct view_event *event)
{
    struct text *out = &view->out;
    uint32_t kind = event->record.kind;
    text_add(out, ",\"args\":{");
    if (kind == PTAP_EVENT_COUNTER || kind == PTAP_EVENT_STACK) {
        text_add_format(out, "\"value\":%" PRId64, event->record.value);
    } else if (*event->detail) {
        text_add(out, kind == PTAP_EVENT_END ? "\"result\":" : "\"detail\":");
        escape_json(out, event->detail);
    }
    if (kind == PTAP_EVENT_STACK) {
        text_add(out, ",\"frames\":");
        json_add_frames(view, event->stack);
    }
    text_add_character(out, '}');
}

static void begin_record(struct view *view, char phase)
{
    text_add(&view->out, view->written++ ? ",\n{\"ph\":\"" : "[\n{\"ph\":\"");
    text_add_character(&view->out, phase);
}

void chrome_name_process(struct view *view, uint32_t pid, const char *name)
{
    begin_record(view, 'M');
    text_add(&view->out, "\",\"name\":\"process_name\"");
    json_add_number(&view->out, "pid", pid, 0);
    text_add(&view->out, ",\"args\":{\"name\":");
    escape_json(&view->out, name);
    text_add(&view->out, "}}");
}

/* Perfetto takes an instant as "i" or "I", and DevTools only as "I". */
static void write_event(struct view *view, const struct view_event *event)
{
    static const char phases[PTAP_EVENT_KINDS] = {
        [PTAP_EVENT_STACK] = 'I', [PTAP_EVENT_SPAN] = 'X',    [PTAP_EVENT_BEGIN] = 'B',
        [PTAP_EVENT_END] = 'E',   [PTAP_EVENT_INSTANT] = 'I', [PTAP_EVENT_COUNTER] = 'C',
    };
    const struct ptap_event_record *record = &event->record;
    struct text *out = &view->out;
    /* A printed stack has no time, so it goes to standard error with the text. */
    if (!record->time && !event->stack.is_named && event->stack.size) {
        struct text lines = {0};
        names_print_stack(view->names, (const struct ptap_stack_record *)event->stack.bytes,
                          event->stack.size, PTAP_STACK_FULL, &lines);
        file_write_descriptor(STDERR_FILENO, text_string(&lines), lines.length);
        text_release(&lines);
        return;
    }
    begin_record(view, phases[record->kind]);
    text_add(out, "\",\"cat\":\"ptap\"");
    json_add_number(out, "pid", record->pid, 0);
    json_add_number(out, "tid", record->tid, 0);
    text_add(out, ",\"name\":");
    escape_json(out, event->name);
    json_add_number(out, "ts", record->time, 3);
    if (record->kind == PTAP_EVENT_SPAN)
        json_add_number(out, "dur", record->value, 3);
    if (phases[record->kind] == 'I')
        text_add(out, ",\"s\":\"t\"");
    add_arguments(view, event);
    text_add_character(out, '}');
}

static void finish(struct view *view)
{
    text_add(&view->out, view->written ? "\n]\n" : "[]\n");
    view->written = 0;
}

const struct format_operations chrome_format = {
    .name = "chrome", .is_document = true, .event = write_event, .finish = finish};
