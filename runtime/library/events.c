/* Builds the records of the emit_ functions. */
#include "runtime/library/events.h"

#include "runtime/core/output.h"
#include "runtime/core/strings.h"
#include "runtime/stacks/stacks.h"

#define STRING_ROOM ((PTAP_RECORD_MAX - sizeof(struct ptap_event_record)) / PTAP_EVENT_STRINGS)
#define MOST_FRAMES_ON_TOP 256 /* they take the room of the stack of names */
#define MOST_WALKED_FRAMES 96  /* of the kernel's, which take room on the handler's own stack */

static size_t string_size(const char *string)
{
    size_t length = ptap_string_length(string);
    return length < STRING_ROOM ? length + 1 : STRING_ROOM;
}

/* All that follows a struct ptap_event_record. */
struct contents {
    const char *strings[PTAP_EVENT_STRINGS];
    const uint64_t *frames;
    size_t frame_count;
};

static size_t event_size(const struct contents *contents)
{
    size_t size = sizeof(struct ptap_event_record) + contents->frame_count * sizeof(uint64_t);
    for (unsigned index = 0; index < PTAP_EVENT_STRINGS; index++)
        size += string_size(contents->strings[index]);
    return size;
}

/* Returns the size. */
static size_t fill(struct ptap_context *context, struct ptap_event_record *record,
                   struct ptap_event_record event, const struct contents *contents)
{
    event.summary = context->summary;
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
        size_t size = string_size(contents->strings[index]);
        memcpy(next, contents->strings[index], size - 1);
        next += size;
        next[-1] = 0;
    }
    for (size_t index = 0; index < contents->frame_count; index++) {
        /* The innermost of the kernel's frames is no return address. */
        uint64_t frame = index ? contents->frames[index] : ptap_frame_address(*contents->frames);
        __builtin_memcpy(next, &frame, sizeof frame);
        next += sizeof frame;
    }
    return next - (char *)record;
}

static void send(struct ptap_context *context, struct ptap_event_record event,
                 const struct contents *contents)
{
    void *record = ptap_output_reserve(context, event_size(contents));
    ptap_output_commit(context, PTAP_RECORD_EVENT, fill(context, record, event, contents));
}

void ptap_emit(struct ptap_context *context, enum ptap_event_kind kind, int64_t value,
               const char *name, const char *detail, const char *frames)
{
    send(context, (struct ptap_event_record){.kind = kind, .value = value},
         &(struct contents){.strings = {name, detail, frames}});
}

void ptap_emit_span(struct ptap_context *context, int64_t start, int64_t end, const char *name,
                    const char *detail)
{
    send(context, (struct ptap_event_record){.kind = PTAP_EVENT_SPAN, .time = end, .value = start},
         &(struct contents){.strings = {name, detail, ""}});
}

static struct contents weight_contents(struct ptap_context *context, const char *metric,
                                       const char *unit, enum ptap_stack_top top)
{
    static const uint64_t blocked = PTAP_FRAME_BLOCKED;
    const struct ptap_sample *sample = ptap_host(context)->sample;
    struct contents contents = {{metric, unit, ""}, &blocked, top == PTAP_TOP_BLOCKED};
    if (top == PTAP_TOP_KERNEL && sample) {
        contents.frames = sample->kernel_frames;
        contents.frame_count =
            sample->kernel_count < MOST_FRAMES_ON_TOP ? sample->kernel_count : MOST_FRAMES_ON_TOP;
    }
    return contents;
}

void ptap_emit_stack(struct ptap_context *context, const char *stack, int64_t value,
                     const char *metric, const char *unit, enum ptap_stack_top top)
{
    struct contents contents = weight_contents(context, metric, unit, top);
#ifdef __KERNEL__
    uint64_t frames[MOST_WALKED_FRAMES];
    if (top == PTAP_TOP_KERNEL && !ptap_host(context)->sample && ptap_host_is_in_kernel(context)) {
        contents.frames = frames;
        contents.frame_count = ptap_host_kernel_frames(context, frames, MOST_WALKED_FRAMES);
    }
#endif
    struct ptap_known_stack *known = ptap_stack_of_text(context, stack);
    if (!known)
        ptap_error(context, "no room for another distinct stack");
    else if (ptap_stack_introduce(context, known))
        send(context,
             (struct ptap_event_record){.kind = PTAP_EVENT_STACK,
                                        .is_gauge = top == PTAP_TOP_GAUGE,
                                        .stack = known->record.serial,
                                        .value = value},
             &contents);
}

void ptap_emit_frame(struct ptap_context *context, uint64_t frame, int64_t value,
                     const char *metric, const char *unit)
{
    send(context, (struct ptap_event_record){.kind = PTAP_EVENT_STACK, .value = value},
         &(struct contents){{metric, unit, ""}, &frame, 1});
}

void ptap_emit_snapshot(struct ptap_context *context, size_t most, int64_t value,
                        const char *metric, const char *unit, enum ptap_stack_top top)
{
    struct contents contents = weight_contents(context, metric, unit, top);
    struct ptap_event_record event = {.kind = PTAP_EVENT_STACK, .value = value};
    void *record = ptap_stage_snapshot(context, NULL, PTAP_STACK_FULL, most, event_size(&contents));
    if (record)
        fill(context, record, event, &contents);
    else
        send(context, event, &contents);
}
