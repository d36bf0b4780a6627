/* Getting threads into the code cache, for itrace and btrace. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_TRACING_H
#define PTAP_RUNNER_PTRACE_EVENTS_TRACING_H

#include "runner/ptrace/threads/tracees.h"

/* Makes a new tenant the tracing one, if it has such sites; and ends that. */
void tracing_prepare(struct tenant *tenant);
void tracing_forget(const struct tenant *tenant);

void tracing_on_entry(const struct event *event);
void tracing_on_exit(const struct event *event);
void tracing_on_resume(const struct event *event);

/* Interrupts the threads that should be in the code cache and are not. True while a condition can
   switch tracing on without the supervisor's being told, so that this must be called often. */
bool tracing_gather(struct supervisor *supervisor);

#endif
