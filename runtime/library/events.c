/* Builds the records of the emit_ functions. */
#include "runtime/library/events.h"

#include "runtime/core/output.h"
#include "runtime/core/strings.h"
#include "runtime/stacks/stacks.h"

#define STRING_ROOM ((PTAP_RECORD_MAX - sizeof(struct ptap_event_record)) / PTAP_EVENT_STRINGS)

static size_t string_size(const char *string)
{
    size_t length = ptap_string_length(string);
    return length < STRING_ROOM ? length + 1 : STRING_ROOM;
}

static size_t event_size(const char *const strings[PTAP_EVENT_STRINGS])
{
    size_t size = sizeof(struct ptap_event_record);
    for (unsigned index = 0; index < PTAP_EVENT_STRINGS; index++)
        size += string_size(strings[index]);
    return size;
}

/* Returns the size. */
static size_t fill(struct ptap_context *context, struct ptap_event_record *record,
                   struct ptap_event_record event, const char *const strings[PTAP_EVENT_STRINGS])
{
    event.pid = ptap_host_fact(context, PTAP_FACT_PID);
    event.tid = ptap_host_fact(context, PTAP_FACT_TID);
    const struct ptap_sample *sample = ptap_host(context)->sample;
    event.time = event.time ?: sample ? sample->time : 0;
    event.time = event.time ?: ptap_host_nanoseconds(context, PTAP_CLOCK_MONOTONIC);
    if (event.kind == PTAP_EVENT_SPAN) {
        int64_t start = event.value < event.time ? event.value : event.time;
        event.value = event.time - start;
        event.time = start;
    }
    char *next = (char *)(record + 1);
    *record = event;
    for (unsigned index = 0; index < PTAP_EVENT_STRINGS; index++) {
        size_t size = string_size(strings[index]);
        memcpy(next, strings[index], size - 1);
        next += size;
        next[-1] = 0;
    }
    return next - (char *)record;
}

static void send(struct ptap_context *context, struct ptap_event_record event,
                 const char *const strings[PTAP_EVENT_STRINGS])
{
    void *record = ptap_output_reserve(context, event_size(strings));
    ptap_output_commit(context, PTAP_RECORD_EVENT, fill(context, record, event, strings));
}

void ptap_emit(struct ptap_context *context, enum ptap_event_kind kind, int64_t value,
               const char *name, const char *detail, const char *frames)
{
    send(context, (struct ptap_event_record){.kind = kind, .value = value},
         (const char *[]){name, detail, frames});
}

void ptap_emit_span(struct ptap_context *context, int64_t start, int64_t end, const char *name,
                    const char *detail)
{
    send(context, (struct ptap_event_record){.kind = PTAP_EVENT_SPAN, .time = end, .value = start},
         (const char *[]){name, detail, ""});
}

void ptap_emit_stack(struct ptap_context *context, const char *stack, int64_t value,
                     const char *metric, const char *unit)
{
    struct ptap_known_stack *known = ptap_stack_of_text(context, stack);
    if (!known)
        ptap_error(context, "no room for another distinct stack");
    else if (ptap_stack_introduce(context, known))
        send(context,
             (struct ptap_event_record){
                 .kind = PTAP_EVENT_STACK, .stack = known->record.serial, .value = value},
             (const char *[]){metric, unit, ""});
}

void ptap_emit_snapshot(struct ptap_context *context, size_t most, int64_t value,
                        const char *metric, const char *unit)
{
    const char *strings[] = {metric, unit, ""};
    struct ptap_event_record event = {.kind = PTAP_EVENT_STACK, .value = value};
    void *record = ptap_stage_snapshot(context, NULL, PTAP_STACK_FULL, most, event_size(strings));
    if (record)
        fill(context, record, event, strings);
    else
        send(context, event, strings);
}
