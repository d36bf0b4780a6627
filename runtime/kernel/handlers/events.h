/* Running an event's handlers. */
#ifndef PTAP_RUNTIME_KERNEL_HANDLERS_EVENTS_H
#define PTAP_RUNTIME_KERNEL_HANDLERS_EVENTS_H

#include "runtime/kernel/run/workers.h"

/* Gives the event a context with its thread's registers. False, with the hit counted, if none can
 * be had. */
bool ptap_event_begin(struct ptap_event *event);
void ptap_event_run(struct ptap_event *event, const struct ptap_site *site);
void ptap_event_end(struct ptap_event *event);
/* Runs the site if it applies to the event's process, beginning the event if need be. False if it
   cannot be begun. */
bool ptap_event_offer(struct ptap_event *event, const struct ptap_site *site);
/* Begins, runs and ends the event, for the sites of one kind that apply to the event's process. */
void ptap_event_fire(struct ptap_event *event, enum ptap_site_kind kind);
/* All three for one site, in the current task and in any context. */
void ptap_event_fire_atomic(struct ptap_event *event, const struct ptap_site *site);
/* The kernel's stack at the event, innermost first. Returns the number of frames, which is 0 if the
   event came from user space. */
unsigned ptap_event_kernel_stack(struct ptap_context *context, uint64_t *frames, unsigned capacity);
/* Has `observer` called as each event ends, to see what its handlers have changed. */
void ptap_events_observe(void (*observer)(struct ptap_event *event));

/* Calls some of the script's code on a worker's stack, as an event of the module's own. */
long ptap_event_call(void (*function)(struct ptap_context *context));

#endif
