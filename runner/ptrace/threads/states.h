/* The states of a thread and of an address space. Each has one function that changes it, which
   checks the change against a table and records it (history.h). docs/architecture.md draws them. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_STATES_H
#define PTAP_RUNNER_PTRACE_THREADS_STATES_H

#include <stdbool.h>

struct space;
struct tenant;
struct thread;

/* Whether a thread runs, and if not, what it waits for. */
enum run_state {
    THREAD_RUNNING,  /* as far as the supervisor has heard; also when job control has stopped it */
    THREAD_IN_VFORK, /* it cannot be stopped until its child calls exec or exits */
    THREAD_STOPPED,  /* its stop is being handled just now */
    THREAD_AWAITING_HELPER, /* stopped until the helper has run its handlers */
    THREAD_PARKED,          /* stopped for a pause, where it can be made to run system calls */
    THREAD_HELD_AT_EXIT,    /* stopped until the process that it traced has its probes back */
    THREAD_GONE,            /* dead or detached; the record lasts until the helper has answered */
    RUN_STATES
};

enum run_event {
    RUN_STOP, /* the kernel has reported a stop */
    RUN_AWAIT_HELPER,
    RUN_PARK,
    RUN_HOLD_AT_EXIT,
    RUN_RESUME,
    RUN_RESUME_IN_VFORK,
    RUN_KILLED, /* SIGKILL has taken it out of its stop */
    RUN_FORGET,
    RUN_EVENTS
};

void thread_transition(struct thread *thread, enum run_event event);

/* Job control is separate from the run state, since ptrace stops a stopped thread too. */
enum job_control {
    JOB_CONTINUED,
    JOB_STOPPED,       /* the thread is to stay in its group stop: PTRACE_LISTEN */
    JOB_STOP_DEFERRED, /* it runs a little further, and is then interrupted to join the stop */
};

void job_control_transition(struct thread *thread, enum job_control next);

/* How far a thread is through its program, for its begin and end probes. */
enum thread_phase {
    PHASE_NEW, /* its begin probes have not run */
    PHASE_BEGUN,
    PHASE_EXECED,            /* the end probes of the program that it has replaced are running */
    PHASE_DIED_IN_HANDLER,   /* it may have been killed halfway through a handler */
    PHASE_FINISHING_HANDLER, /* the helper is finishing that handler */
    PHASE_EXITING,           /* its end probes are still to be fired */
    PHASE_ENDED,
    THREAD_PHASES
};

void phase_transition(struct thread *thread, enum thread_phase next);

/* Where a thread is in a system call, as far as the supervisor has seen. */
enum call_state {
    CALL_NONE,

    /* Between the stop at the call's entry and the stop at its exit. */
    CALL_ENTERED,   /* an ordinary call */
    CALL_ANNOUNCED, /* one that may change what ptap can do in the process */
    CALL_PUT_OFF,   /* an idle call stands in for it, until the process has been let go */
    CALL_IMITATED,  /* an idle call stands in for one whose work the supervisor then does */
    CALL_BORROWING, /* an idle call stands in for ptrace, until the wanted thread has been let go */
    CALL_REVEALING, /* a clone from which CLONE_UNTRACED has been taken out */

    /* At the end of a call. */
    CALL_REVEALED,      /* the child of such a clone, until it first goes on */
    CALL_LIMIT_UNKNOWN, /* it will start again, and only the thread can ask for its time limit */
    CALL_CUT_SHORT,     /* it has done only a part of its work, because of a stop */

    /* The thread is making a call of ptap's that does the remainder of that work. */
    CALL_IN_REMAINDER,
    /* The remainder has ended by itself or run out of time. The result may look short, and stays
       as it is; this lasts until the next call's entry. */
    CALL_REMAINDER_OVER,
    CALL_STATES
};

void call_transition(struct thread *thread, enum call_state next);

static inline bool call_is_entered(enum call_state state)
{
    return state >= CALL_ENTERED && state <= CALL_REVEALING;
}

/* A space goes through these in order, and may skip some. */
enum space_life {
    SPACE_NEW, /* it has not had its first update */
    SPACE_TRACED,
    SPACE_RELEASE_DUE, /* it is to be let go, from the main loop */
    SPACE_DRAINING,    /* its threads are being parked outside ptap's code */
    SPACE_RELEASED,    /* each thread is detached when it next stops */
    SPACE_LIVES
};

void space_transition(struct space *space, enum space_life next);

/* How far a space is traced for one tenant. */
enum tenancy_state {
    TENANCY_NONE,
    TENANCY_PARTING,  /* others stay; its probes, and a secondary's commons, are being taken out */
    TENANCY_JOINING,  /* it waits for its begin probes to end, and for its bindings */
    TENANCY_STARTING, /* its first update is under way */
    TENANCY_ACTIVE,
    TENANCY_STATES
};

void tenancy_transition(struct space *space, unsigned tenant, enum tenancy_state next);

/* A tenant goes through these in order. Each is a wait, during which the others are served. */
enum tenant_stage {
    TENANT_BEGINNING, /* for its begin probes */
    TENANT_ATTACHING, /* for the bindings of what was there at first */
    TENANT_LIVE,
    TENANT_PARTING,    /* for its probes to be out */
    TENANT_EXPLAINING, /* for the reasons why some probes found no site */
    TENANT_ENDING,     /* for its end probes */
    TENANT_FLUSHING,   /* for its front end to take the last messages */
    TENANT_OVER,
    TENANT_STAGES
};

void tenant_transition(struct tenant *tenant, enum tenant_stage next);

#endif
