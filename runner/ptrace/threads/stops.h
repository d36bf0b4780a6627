/* What the kernel reports of threads, turned into typed stops. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_STOPS_H
#define PTAP_RUNNER_PTRACE_THREADS_STOPS_H

#include <stdbool.h>

struct supervisor;
struct thread;

enum stop_kind {
    STOP_NONE,      /* the thread has not stopped yet */
    STOP_INTERRUPT, /* after PTRACE_INTERRUPT, or a new thread's first */
    STOP_GROUP,     /* job control */
    /* Either of those two, with a fault or trap pending. The thread runs only to take that. */
    STOP_BEFORE_FAULT,
    STOP_SIGNAL, /* a signal is about to be delivered */
    STOP_CALL_ENTRY,
    STOP_CALL_EXIT,
    STOP_CLONE, /* or fork */
    STOP_VFORK,
    STOP_VFORK_DONE,
    STOP_EXEC,
    STOP_EXIT,
    STOP_KINDS
};

/* Makes the thread stopped, and sets its `stop` from the status. False if it has been killed since,
   and so is stopped no longer. */
bool stop_begin(struct supervisor *supervisor, struct thread *thread, int status);

#endif
