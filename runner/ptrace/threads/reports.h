/* Getting the kernel's reports of threads, at a cost that does not grow with their number. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_REPORTS_H
#define PTAP_RUNNER_PTRACE_THREADS_REPORTS_H

#include "support/vector.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct supervisor;
struct thread;

/* A status from wait(). */
struct report {
    pid_t tid;
    int status;
    uint64_t time; /* only for a newborn */
};

/* Whom to ask next: see reports.c. */
struct asking {
    pid_t named;            /* by the last SIGCHLD, and not yet asked; or 0 */
    VECTOR(pid_t) expected; /* a queue, */
    size_t first;           /* which begins here */
    size_t unasked;         /* of them, in this round */
    unsigned misses;        /* in this round */
    unsigned since_poll;    /* reports that have been taken */
    unsigned eager_polls;   /* that are to come sooner */
    bool is_poll_owed;      /* a report may have come that no SIGCHLD has named */
    uint64_t last_poll;
    uint64_t crowded_since; /* when polls began always to find something; or 0 */
};

/* Takes the next report, without waiting. */
bool reports_next(struct supervisor *supervisor, struct report *report);
/* When reports_next() must be called again though no SIGCHLD has come. */
uint64_t reports_due(const struct supervisor *supervisor);
/* Whoever takes a SIGCHLD must call this, with its sender or 0. */
void reports_note_signal(struct supervisor *supervisor, pid_t sender);
/* The thread is likely to stop soon. */
void reports_expect(struct thread *thread);
/* The thread is sure to have a report, however long it takes to get a processor. */
void reports_await(struct thread *thread);
/* The same for one that may have stopped already, before it was known. */
void reports_await_newborn(struct thread *thread);
/* Whether the supervisor traces that task, and has not yet collected its death. */
bool reports_may_come_from(pid_t tid);

/* Keeps a report that has come in the middle of something else. */
void reports_postpone(struct supervisor *supervisor, const struct report *report);
/* Makes an old report the next, since a later one of its thread may have been postponed. */
void reports_put_back(struct supervisor *supervisor, const struct report *report);

#endif
