/* The features that answer a thread's events, and the order in which they are asked. */
#ifndef PTAP_RUNNER_PTRACE_EVENTS_FEATURES_H
#define PTAP_RUNNER_PTRACE_EVENTS_FEATURES_H

#include "runner/ptrace/threads/tracees.h"

enum event_kind {
    EVENT_CALL_ENTRY,
    EVENT_CALL_EXIT,
    EVENT_SIGNAL,       /* one of the program's own is about to be delivered */
    EVENT_INTERRUPTION, /* that stop, or an interrupt or group stop, may have cut a call short */
    EVENT_CAN_INJECT,   /* after an interrupt or group stop, the thread can run system calls */
    EVENT_GOING_ON, /* it may go on with `due_signal`, unless a feature gives the helper a job */
    EVENT_RESUME,   /* it does go on: the last chance to change its registers */
    EVENT_SETTLED,  /* its registers have been written */
};

/* False if the thread has been killed meanwhile; the remaining features are then not asked. */
bool features_ask(enum event_kind kind, const struct event *event);

#endif
