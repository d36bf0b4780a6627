/* A tenant is one of the runs that the supervisor serves. The first is the primary: its front end
   started the supervisor, and its module has the trampoline, so its commons stays until the
   supervisor ends. The others are secondaries. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_TENANT_H
#define PTAP_RUNNER_PTRACE_THREADS_TENANT_H

#include "runner/patch/mapping/mapping.h"
#include "runner/ptrace/threads/states.h"
#include "runner/roster/execs.h"
#include "runner/roster/instances.h"
#include "runner/session/run.h"

/* A process that was found running. */
struct sighting {
    pid_t pid;
    uint64_t last_try; /* until when ptap tries again to attach; or 0 */
};

struct tenant {
    struct run run;
    struct supervisor *supervisor;
    unsigned number;
    uint8_t tag; /* see abi/user/secondary.h */
    tenant_set bit;
    enum tenant_stage stage;
    uint64_t deadline;   /* of that stage */
    uint32_t slot_limit; /* its commons has the slots below this */
    struct bell *bell;   /* see runner/ptrace/bell.h */
    uint32_t rings_heard;

    pid_t helper;
    int helper_events, helper_finishing;
    int helper_status;        /* from wait(), once it has been reaped */
    unsigned helper_debts;    /* messages that it has not answered, */
    unsigned own_debts;       /* and those of them that are for no thread */
    uint64_t helper_deadline; /* for the next answer */
    struct custody *custody;  /* see runner/ptrace/remote/custody.h */
    struct table escorts_explained;

    bool has_begun;     /* its begin probes have been asked for */
    bool has_run;       /* it did not end before its first probes were in place */
    bool command_ended; /* that has been reaped, and its end probes have run */
    struct watch_list watched;
    struct descriptors cgroup_notices; /* see runner/joining/reception.h */
    int openings, execs;               /* descriptors to poll */
    held_exec_list held_execs;         /* of watched programs, by threads that are not traced */
    VECTOR(struct sighting) sightings;
    unsigned listings_due; /* of the whole roster */
    uint64_t eager_until;

    VECTOR(struct object *) binding_objects; /* whose jobs have children */
    struct binding_job explanation;          /* see unbound.c, */
    uint32_t next_to_explain;                /* as for this pattern */
    numbers due_begins;                      /* sites that have been bound, and fire once */
    uint32_t last_image_id;
    int own_image_rank; /* how good a claim the image has that the helper sees */

    struct table call_site_tables;   /* in its commons, by the indexes of their sites */
    bool *armed;                     /* by probe */
    uint64_t *addresses;             /* likewise, for movable watchpoints */
    VECTOR(struct message) controls; /* requests of live control, for the main loop */
    struct text switches;            /* the body of the last MESSAGE_SWITCH */
};

/* Whether the probes are in place in all that was there at first. */
static inline bool tenant_has_started(const struct tenant *tenant)
{
    return tenant->stage >= TENANT_LIVE;
}

/* Its run may have stopped. */
static inline bool tenant_takes_finals(const struct tenant *tenant)
{
    return tenant->has_run && tenant->stage <= TENANT_LIVE && !tenant->run.failed &&
           tenant->run.front >= 0;
}

#endif
