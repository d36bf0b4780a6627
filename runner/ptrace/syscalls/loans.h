/* A process that another traced process wants to trace. A leak check does that from a child in the
   same memory, and a crash reporter from a child or a debugger. A thread can have only one tracer,
   so the process is lent: it is let go while the borrower's call is put off, and attached to again
   afterwards. The borrower stays traced and is held at its exit, so a program that waits for it
   runs nothing unprobed. To the script it is the same process, which begins and ends once. */
#ifndef PTAP_RUNNER_PTRACE_SYSCALLS_LOANS_H
#define PTAP_RUNNER_PTRACE_SYSCALLS_LOANS_H

#include "runner/ptrace/threads/tracees.h"

#define LOAN_LOOK_INTERVAL MILLISECONDS(100)

struct lent_thread {
    pid_t tid;
    struct ptap_range old_frames[PTAP_MOST_TENANTS];
    tenant_set chosen;
};

/* What was known of a process when it was lent. */
struct loan {
    struct process was;
    tenant_set tenants;
    struct {
        struct ptap_process facts;
        char name[PTAP_TASK_NAME_SIZE];
        uint32_t executable;
    } known_to[PTAP_MOST_TENANTS];
    uint64_t space_id;                  /* under which @entry has its values */
    VECTOR(struct lent_thread) threads; /* that had begun */
    pid_t borrower;
    bool holds_borrower; /* the borrower is held at its exit */
    bool misses_events;  /* the process may run its own code meanwhile */
    uint64_t start, next_look;
};

/* Marks the wanted thread's space to be let go, unless it is already. */
void loans_begin(struct supervisor *supervisor, struct thread *wanted, struct thread *borrower);
bool loans_have(const struct supervisor *supervisor, pid_t pid);
/* For each thread that is about to be detached. True if it is to stay traced, in a new space. */
bool loans_keep_on_release(struct supervisor *supervisor, struct thread *thread);
/* True if the thread is to stay at its exit stop until the loan has ended. */
bool loans_hold_at_exit(struct supervisor *supervisor, const struct thread *thread);

#endif
