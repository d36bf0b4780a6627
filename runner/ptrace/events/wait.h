/* The supervisor's only wait for events. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_WAIT_H
#define PTAP_RUNNER_PTRACE_EVENTS_WAIT_H

#include "runner/ptrace/threads/tracees.h"

/* Handles what has happened, after waiting for something at most until `deadline`. It pauses no
   space and frees none, so a pause or an attach can call it while it waits for its threads. */
void events_wait(struct supervisor *supervisor, uint64_t deadline);

#endif
