/* --unwind=snapshot: a handler sends its registers and the top of its stack, and the runner walks
   them. The translator then defines PTAP_SNAPSHOT_BYTES, and these take the place of the functions
   that walk here. It also sees to it that ubacktrace(), which gives a mark that means "this event's
   stack", is neither read nor kept. */
#ifndef PTAP_RUNTIME_STACKS_SNAPSHOTS_H
#define PTAP_RUNTIME_STACKS_SNAPSHOTS_H

#include "runtime/core/strings.h"
#include "runtime/stacks/stacks.h"

#define PTAP_SNAPSHOT_MARK "\002"

/* Stages a PTAP_RECORD_SNAPSHOT with up to `most` bytes of stack, and returns the room for the
   `event_size` bytes that end it. NULL if the event has no stack. */
void *ptap_stage_snapshot(struct ptap_context *context, const struct ptap_stack_start *start,
                          enum ptap_stack_style style, size_t most, size_t event_size);

#ifdef PTAP_SNAPSHOT_BYTES
#define ptap_print_stack(context, start, style)                                                    \
    ptap_stage_snapshot(context, start, style, PTAP_SNAPSHOT_BYTES, 0)
#define ptap_stack_addresses(context, destination) ptap_string_copy(destination, PTAP_SNAPSHOT_MARK)
#define ptap_print_stack_text(context, text)                                                       \
    (*(text) == *PTAP_SNAPSHOT_MARK ? (void)ptap_print_stack(context, NULL, PTAP_STACK_FULL)       \
                                    : ptap_print_stack_text(context, text))
#endif

#endif
