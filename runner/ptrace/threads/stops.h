/* What the kernel reports of threads, turned into typed stops. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_STOPS_H
#define PTAP_RUNNER_PTRACE_THREADS_STOPS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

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

/* A status from wait(). */
struct report {
    pid_t tid;
    int status;
    uint64_t time; /* only for a newborn */
};

/* Takes the next report, without waiting: one that was postponed, or else one from that thread, or
   from any if `tid` is 0. */
bool reports_next(struct supervisor *supervisor, pid_t tid, struct report *report);
/* Keeps a report that has come in the middle of something else. */
void reports_postpone(struct supervisor *supervisor, const struct report *report);
/* Makes an old report the next, since a later one of its thread may have been postponed. */
void reports_put_back(struct supervisor *supervisor, const struct report *report);

/* Makes the thread stopped, and sets its `stop` from the status. False if it has been killed since,
   and so is stopped no longer. */
bool stop_begin(struct supervisor *supervisor, struct thread *thread, int status);

#endif
