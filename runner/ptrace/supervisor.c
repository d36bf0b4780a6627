/* The supervisor's main loop. It lasts as long as any of its tenants. */
#include "runner/ptrace/supervisor.h"

#include "runner/joining/reception.h"
#include "runner/ptrace/arming.h"
#include "runner/ptrace/attach/arrivals.h"
#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/attach/watch.h"
#include "runner/ptrace/attend.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/events/tracing.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/keeping.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/requests.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/stages.h"
#include "runner/ptrace/switches.h"
#include "runner/ptrace/syscalls/restart.h"
#include "runner/ptrace/tenants.h"
#include "runner/ptrace/threads/invariants.h"
#include "runner/ptrace/threads/newborns.h"
#include "runner/session/launch.h"
#include "support/clock.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define TICK MILLISECONDS(100)
#define EAGER_TICK MILLISECONDS(1)
#define GATHERING_TICK MILLISECONDS(2)

/* When the loop's recurring work is next due. */
struct agenda {
    uint64_t tick, gathering;
    uint64_t arming; /* the supervisor's, at the last gathering */
};

static uint64_t earlier(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Does what must be done before a wait, and returns when that is to end. */
static uint64_t prepare_wait(struct supervisor *supervisor, struct agenda *agenda, uint64_t now)
{
    uint64_t deadline = earlier(agenda->tick, restart_expire(supervisor, now));
    if (now >= agenda->gathering || agenda->arming != supervisor->arming) {
        agenda->arming = supervisor->arming;
        agenda->gathering = tracing_gather(supervisor) ? now + GATHERING_TICK : agenda->tick;
    }
    deadline = earlier(earlier(deadline, agenda->gathering), samples_collect(supervisor, now));
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        if (tenant->stage == TENANT_LIVE)
            deadline = earlier(deadline, tenant->deadline);
        if (now < tenant->eager_until)
            deadline = earlier(deadline, now + EAGER_TICK);
        if (tenant->held_execs.count)
            deadline = 0;
    }
    if (supervisor->next_parting)
        deadline = earlier(deadline, supervisor->next_parting);
    return supervisor->rung || supervisor->has_callers ? 0 : deadline;
}

static void review(struct supervisor *supervisor, uint64_t now)
{
    targets_review(supervisor);
    keeping_review(supervisor);
    helpers_review(supervisor);
    newborns_review(supervisor, now);
    TENANT_EACH (tenant, supervisor, probing_tenants(supervisor)) {
        bindings_review(tenant, now);
        arming_retire(tenant);
    }
    invariants_when_idle(supervisor);
}

static void serve(struct supervisor *supervisor, struct agenda *agenda)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        watch_seize_held(tenant);
    uint64_t now = clock_nanoseconds();
    TENANT_EACH (tenant, supervisor, probing_tenants(supervisor))
        if (now >= agenda->tick || now < tenant->eager_until)
            arrivals_attach(tenant);
    if (now >= agenda->tick) {
        agenda->tick = now + TICK;
        if (probing_tenants(supervisor))
            review(supervisor, now);
    }
    if (supervisor->next_parting && now >= supervisor->next_parting) {
        supervisor->next_parting = 0;
        VECTOR_EACH (space, &supervisor->spaces)
            (*space)->update_due |= space_tenants_in(*space, TENANCY_PARTING) != 0;
    }
    TENANT_EACH (tenant, supervisor, probing_tenants(supervisor))
        switches_serve(tenant);
    if (supervisor->rung)
        requests_serve(supervisor);
    spaces_attend(supervisor);
}

/* Once no run goes on, a caller hears nothing, and starts a supervisor of its own. */
static void answer_callers(struct supervisor *supervisor)
{
    if (supervisor->listener >= 0 && !running_tenants(supervisor)) {
        close(supervisor->listener);
        supervisor->listener = -1;
    }
    if (supervisor->has_callers && supervisor->listener >= 0)
        tenants_take_caller(supervisor);
    supervisor->has_callers = false;
}

static bool is_over(const struct supervisor *supervisor)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (tenant->stage != TENANT_OVER)
            return false;
    return true;
}

/* Takes each tenant as far as it can go. False once all are over. */
static bool advance_tenants(struct supervisor *supervisor)
{
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++) {
        struct tenant *tenant = supervisor->tenants[number];
        if (!tenant || tenant->stage == TENANT_OVER)
            continue;
        while (stages_advance(tenant, clock_nanoseconds()))
            continue;
        if (is_over(supervisor))
            return false;
        if (tenant->stage == TENANT_OVER)
            tenant_clear_up(tenant);
    }
    return true;
}

/* The primary's front end reads the ring until it closes its channel. */
static void discard_primary(struct supervisor *supervisor)
{
    const struct tenant *primary = primary_of(supervisor);
    if (primary->stage == TENANT_OVER && primary->run.front < 0)
        commons_discard_results(supervisor->commons);
}

static bool set_up(struct supervisor *supervisor, struct failure *failure)
{
    struct run *run = &primary_of(supervisor)->run;
    if (run->options->command && !launch_prepare(run, failure))
        return false;
    run_become_supervisor();
    supervisor->signals = run_open_signals((const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0});
    supervisor->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    /* Without this it only cannot be joined. */
    supervisor->listener = has_process_sites(run->module) ? joining_listen() : -1;
    return (supervisor->signals >= 0 && supervisor->doorbell >= 0) ||
           fail(failure, "cannot set up the supervisor: %m");
}

void supervisor_main(struct session *session, int front, int commands)
{
    static struct supervisor supervisor;
    struct failure failure;
    supervisor = (struct supervisor){
        .module = &session->module,
        .commons = &session->commons,
        .signals = -1,
        .doorbell = -1,
        .listener = -1,
        .process_slots = SLOT_FIRST_FREE,
        .arming = 1,
        .patience = run_patience(),
    };
    const int own[] = {front, commands, session->commands, session->commons.descriptor,
                       session->precedence};
    task_list_other_descriptors(own, COUNT_OF(own), &supervisor.inherited);
    struct tenant *primary = tenant_add(&supervisor, session, front);
    if (!set_up(&supervisor, &failure))
        say_error(&primary->run, "%s", failure.message);
    stages_start(primary, commands);
    if (session->precedence >= 0)
        close(session->precedence);
    struct agenda agenda = {.tick = clock_nanoseconds() + TICK};
    while (advance_tenants(&supervisor)) {
        answer_callers(&supervisor);
        discard_primary(&supervisor);
        events_wait(&supervisor, prepare_wait(&supervisor, &agenda, clock_nanoseconds()));
        serve(&supervisor, &agenda);
    }
    /* The child of a killed creator may have come to light during the end probes. */
    newborns_let_go(&supervisor);
    run_exit();
}
