/* The tables of allowed transitions. One that is not allowed is reported, and made all the same. */
#include "runner/ptrace/threads/states.h"

#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/tracees.h"

#define FROM(state) (1U << (state))

enum {
    ANY_STOP = FROM(THREAD_STOPPED) | FROM(THREAD_AWAITING_HELPER) | FROM(THREAD_PARKED) |
               FROM(THREAD_HELD_AT_EXIT),
    ANY_LIVE = ANY_STOP | FROM(THREAD_RUNNING) | FROM(THREAD_IN_VFORK),
};

struct rule {
    const char *name;
    unsigned from; /* the states that may come before this one */
};

static void record(const char *what, pid_t id, const struct rule *rules, unsigned state,
                   unsigned next, unsigned allowed)
{
    history_add_transition(id, what, rules[state].name, rules[next].name);
    if (!(allowed & FROM(state)))
        history_report_fault(id, "that change of state is not allowed");
}

void thread_transition(struct thread *thread, enum run_event event)
{
    static const struct rule states[RUN_STATES] = {
        [THREAD_RUNNING] = {.name = "running"},
        [THREAD_IN_VFORK] = {.name = "in a vfork"},
        [THREAD_STOPPED] = {.name = "stopped"},
        [THREAD_AWAITING_HELPER] = {.name = "awaiting the helper"},
        [THREAD_PARKED] = {.name = "parked"},
        [THREAD_HELD_AT_EXIT] = {.name = "held at its exit"},
        [THREAD_GONE] = {.name = "gone"},
    };
    static const struct {
        unsigned from;
        enum run_state to;
    } events[RUN_EVENTS] = {
        /* A thread that is stopped already has more to report if it is killed. */
        [RUN_STOP] = {ANY_LIVE & ~FROM(THREAD_STOPPED), THREAD_STOPPED},
        [RUN_AWAIT_HELPER] = {ANY_STOP, THREAD_AWAITING_HELPER},
        [RUN_PARK] = {FROM(THREAD_STOPPED), THREAD_PARKED},
        [RUN_HOLD_AT_EXIT] = {FROM(THREAD_STOPPED), THREAD_HELD_AT_EXIT},
        [RUN_RESUME] = {ANY_STOP, THREAD_RUNNING},
        [RUN_RESUME_IN_VFORK] = {FROM(THREAD_STOPPED) | FROM(THREAD_AWAITING_HELPER),
                                 THREAD_IN_VFORK},
        [RUN_KILLED] = {ANY_LIVE, THREAD_RUNNING},
        [RUN_FORGET] = {ANY_LIVE, THREAD_GONE},
    };
    record("thread", thread->tid, states, thread->run, events[event].to, events[event].from);
    thread->run = events[event].to;
    if (event == RUN_STOP || !is_stopped(thread))
        thread->registers = REGISTERS_UNREAD;
}

void job_control_transition(struct thread *thread, enum job_control next)
{
    static const struct rule rules[] = {
        [JOB_CONTINUED] = {.name = "continued"},
        [JOB_STOPPED] = {.name = "stopped"},
        [JOB_STOP_DEFERRED] = {.name = "stop deferred"},
    };
    /* Any may follow any, but only a stop tells of a change. */
    if (thread->job_control != next)
        record("job control of thread", thread->tid, rules, thread->job_control, next,
               is_stopped(thread) ? ~0U : 0);
    thread->job_control = next;
}

void phase_transition(struct thread *thread, enum thread_phase next)
{
    enum {
        ALIVE = FROM(PHASE_NEW) | FROM(PHASE_BEGUN) | FROM(PHASE_EXECED),
    };
    static const struct rule rules[THREAD_PHASES] = {
        [PHASE_NEW] = {"new", FROM(PHASE_EXECED)},
        [PHASE_BEGUN] = {"begun", FROM(PHASE_NEW)},
        [PHASE_EXECED] = {"after exec", FROM(PHASE_NEW) | FROM(PHASE_BEGUN)},
        [PHASE_DIED_IN_HANDLER] = {"died, perhaps in a handler", ALIVE},
        [PHASE_FINISHING_HANDLER] = {"finishing its handler", FROM(PHASE_DIED_IN_HANDLER)},
        [PHASE_EXITING] = {"exiting", ALIVE | FROM(PHASE_FINISHING_HANDLER)},
        [PHASE_ENDED] = {"ended", FROM(PHASE_EXITING)},
    };
    record("phase of thread", thread->tid, rules, thread->phase, next, rules[next].from);
    thread->phase = next;
}

void call_transition(struct thread *thread, enum call_state next)
{
    enum {
        OUTSIDE = FROM(CALL_NONE) | FROM(CALL_LIMIT_UNKNOWN) | FROM(CALL_REMAINDER_OVER),
    };
    static const struct rule rules[CALL_STATES] = {
        [CALL_NONE] = {"none", ~0U},
        [CALL_ENTERED] = {"entered", OUTSIDE},
        [CALL_ANNOUNCED] = {"announced", FROM(CALL_ENTERED)},
        [CALL_PUT_OFF] = {"put off", FROM(CALL_ANNOUNCED)},
        [CALL_IMITATED] = {"imitated", FROM(CALL_ANNOUNCED)},
        [CALL_BORROWING] = {"borrowing a thread", FROM(CALL_ENTERED)},
        [CALL_REVEALING] = {"revealing its child", FROM(CALL_ANNOUNCED)},
        [CALL_REVEALED] = {"revealed", FROM(CALL_NONE)},
        [CALL_LIMIT_UNKNOWN] = {"time limit unknown", OUTSIDE},
        [CALL_CUT_SHORT] = {"cut short", FROM(CALL_NONE) | FROM(CALL_LIMIT_UNKNOWN)},
        [CALL_IN_REMAINDER] = {"in the remainder", FROM(CALL_CUT_SHORT)},
        [CALL_REMAINDER_OVER] = {"remainder over", FROM(CALL_NONE) | FROM(CALL_CUT_SHORT)},
    };
    struct call *call = &thread->program.call;
    if (call->state != CALL_NONE || next != CALL_NONE)
        record("system call of thread", thread->tid, rules, call->state, next, rules[next].from);
    call->state = next;
}

void space_transition(struct space *space, enum space_life next)
{
    static const struct rule rules[SPACE_LIVES] = {
        [SPACE_NEW] = {"new", 0},
        [SPACE_TRACED] = {"traced", FROM(SPACE_NEW)},
        [SPACE_RELEASE_DUE] = {"to be let go", FROM(SPACE_NEW) | FROM(SPACE_TRACED)},
        [SPACE_DRAINING] = {"draining", FROM(SPACE_RELEASE_DUE)},
        /* A space that is born with no patches to take out needs no draining. */
        [SPACE_RELEASED] = {"released", ~FROM(SPACE_RELEASED)},
    };
    record("space of process", space->owner, rules, space->life, next, rules[next].from);
    space->life = next;
    space->pausing &= next != SPACE_RELEASED;
}

void tenancy_transition(struct space *space, unsigned tenant, enum tenancy_state next)
{
    static const struct rule rules[TENANCY_STATES] = {
        [TENANCY_NONE] = {"none", ~FROM(TENANCY_NONE)},
        [TENANCY_PARTING] = {"parting", FROM(TENANCY_STARTING) | FROM(TENANCY_ACTIVE)},
        [TENANCY_JOINING] = {"joining", FROM(TENANCY_NONE)},
        [TENANCY_STARTING] = {"starting", FROM(TENANCY_JOINING)},
        /* Nothing has to be waited for in a program that has yet to start. */
        [TENANCY_ACTIVE] = {"active", FROM(TENANCY_STARTING) | FROM(TENANCY_NONE)},
    };
    record("a tenancy of process", space->owner, rules, space->tenancies[tenant].state, next,
           rules[next].from);
    space->tenancies[tenant].state = next;
}

void tenant_transition(struct tenant *tenant, enum tenant_stage next)
{
    static const struct rule rules[TENANT_STAGES] = {
        [TENANT_BEGINNING] = {"beginning", 0},
        [TENANT_ATTACHING] = {"attaching", FROM(TENANT_BEGINNING)},
        [TENANT_LIVE] = {"live", FROM(TENANT_ATTACHING)},
        [TENANT_PARTING] = {"parting", FROM(TENANT_BEGINNING) | FROM(TENANT_LIVE)},
        [TENANT_EXPLAINING] = {"explaining", FROM(TENANT_PARTING)},
        [TENANT_ENDING] = {"ending", FROM(TENANT_EXPLAINING)},
        [TENANT_FLUSHING] = {"flushing", FROM(TENANT_ENDING)},
        [TENANT_OVER] = {"over", FROM(TENANT_FLUSHING)},
    };
    record("run", tenant->run.session->front, rules, tenant->stage, next, rules[next].from);
    tenant->stage = next;
}
