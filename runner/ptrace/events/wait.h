/* The supervisor's only wait for events. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_WAIT_H
#define PTAP_RUNNER_PTRACE_EVENTS_WAIT_H

#include "runner/ptrace/threads/tracees.h"

/* Handles what has happened, after waiting for something at most until `deadline`. It pauses no
   space and frees none, so a pause or an attach can call it while it waits for its threads. */
void events_wait(struct supervisor *supervisor, uint64_t deadline);
/* The same with no wait, and cheaply if no thread has stopped. Work that goes through many
   processes calls it after each, so that a thread waits for one process's share at most. */
void events_catch_up(struct supervisor *supervisor);

#endif
