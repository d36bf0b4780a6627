/* Weighted stacks, spans and counters, which the runner writes in the chosen --format. */
#ifndef PTAP_RUNTIME_LIBRARY_EVENTS_H
#define PTAP_RUNTIME_LIBRARY_EVENTS_H

#include "runtime/stacks/snapshots.h"

/* What is to stand on top of a stack. */
enum ptap_stack_top {
    PTAP_TOP_NOTHING,
    PTAP_TOP_KERNEL, /* the kernel's frames, if the event is a sample that has some */
    PTAP_TOP_BLOCKED,
    PTAP_TOP_GAUGE, /* nothing, and the value is a level */
};

/* The arguments are as struct ptap_event_record describes them; a span is given its start. */
void ptap_emit(struct ptap_context *context, enum ptap_event_kind kind, int64_t value,
               const char *name, const char *detail, const char *frames);
void ptap_emit_span(struct ptap_context *context, int64_t start, int64_t end, const char *name,
                    const char *detail);
/* `stack` is a string of addresses, or the key of a known stack. */
void ptap_emit_stack(struct ptap_context *context, const char *stack, int64_t value,
                     const char *metric, const char *unit, enum ptap_stack_top top);
/* The same for a stack of one frame that needs no image: see ptap_frame_in_file(). */
void ptap_emit_frame(struct ptap_context *context, uint64_t frame, int64_t value,
                     const char *metric, const char *unit);
/* The same for the event's own stack, of which it sends up to `most` bytes. */
void ptap_emit_snapshot(struct ptap_context *context, size_t most, int64_t value,
                        const char *metric, const char *unit, enum ptap_stack_top top);

#ifdef PTAP_SNAPSHOT_BYTES
#define ptap_emit_stack(context, text, value, metric, unit, top)                                   \
    (*(text) == *PTAP_SNAPSHOT_MARK                                                                \
         ? ptap_emit_snapshot(context, PTAP_SNAPSHOT_BYTES, value, metric, unit, top)              \
         : ptap_emit_stack(context, text, value, metric, unit, top))
#endif

#endif
