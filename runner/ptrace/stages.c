/* Begin probes, patch, serve until it is over, restore, end probes. Any of these may take long, as
   when nobody reads the run's output, so nothing here waits for them. */
#include "runner/ptrace/stages.h"

#include "runner/ptrace/arming.h"
#include "runner/ptrace/attach/arrivals.h"
#include "runner/ptrace/attach/watch.h"
#include "runner/ptrace/attend.h"
#include "runner/ptrace/bell.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/finals.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/space/unmet.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/newborns.h"
#include "runner/ptrace/unbound.h"
#include "runner/roster/roster.h"
#include "runner/session/launch.h"
#include "runner/session/unplaced.h"

#include <unistd.h>

#define LAST_WAIT MILLISECONDS(1000)

static bool choose_user(struct tenant *tenant, pid_t *model, struct failure *failure)
{
    if (!watch_start(tenant, failure))
        return false;
    *model = arrivals_choose_model(tenant);
    if (tenant->number)
        return users_admit_secondary(tenant, *model, failure);
    users_start(tenant->supervisor, *model);
    return true;
}

static bool set_up(struct tenant *tenant, int commands, struct failure *failure)
{
    pid_t model;
    tenant->run.commons->host->target = tenant->run.target;
    commons_add_table(tenant->run.commons, "", 1);
    if (!choose_user(tenant, &model, failure)) {
        close(commands);
        return false;
    }
    if (!helper_start(tenant, commands) || !bell_start(tenant))
        return fail(failure, "cannot set up the supervisor: %m");
    return arrivals_start(tenant, model, failure);
}

static void begin_parting(struct tenant *tenant)
{
    watch_end(tenant);
    stop_running(&tenant->run);
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        code_cache_close_tallies(tenant->supervisor, *space);
    for (size_t index = 0; index < tenant->supervisor->spaces.count; index++)
        finals_fire(tenant->supervisor, tenant->supervisor->spaces.items[index]);
    tenant->deadline = 0;
    tenant_transition(tenant, TENANT_PARTING);
}

void stages_start(struct tenant *tenant, int commands)
{
    struct failure failure;
    tenant->has_begun = is_running(&tenant->run) && set_up(tenant, commands, &failure);
    if (tenant->has_begun) {
        helper_begin(tenant);
        return;
    }
    if (is_running(&tenant->run))
        say_error(&tenant->run, "%s", failure.message);
    begin_parting(tenant);
}

static void place_probes(struct tenant *tenant)
{
    uint32_t starting = PTAP_PHASE_STARTING;
    tenant_transition(tenant, TENANT_ATTACHING);
    arming_start(tenant);
    if (__atomic_compare_exchange_n(&tenant->run.commons->status->phase, &starting,
                                    PTAP_PHASE_RUNNING, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
        custody_place_helper(tenant);
        watch_begin(tenant);
        arrivals_attach(tenant);
        VECTOR_EACH (space, &tenant->supervisor->spaces)
            (*space)->update_due |=
                space_tenants_in(*space, TENANCY_JOINING) & tenant->bit &&
                ((*space)->kind == SPACE_ATTACHED || (*space)->kind == SPACE_BORN);
        spaces_attend(tenant->supervisor);
        match_warn_if_unmet(tenant, false);
    }
    tenant->has_run = is_running(&tenant->run);
}

static bool awaits_bindings(const struct tenant *tenant)
{
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        if (bindings_are_awaited(*space) & tenant->bit && !is_releasing(*space))
            return is_running(&tenant->run);
    return false;
}

static uint32_t count_served_spaces(const struct tenant *tenant)
{
    uint32_t count = 0;
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        count += space_tenants(*space) & tenant->bit && (*space)->kind != SPACE_ESCORTED &&
                 !is_releasing(*space);
    return count;
}

static void go_live(struct tenant *tenant)
{
    /* So whoever sees the begin probes' output knows that the probes are in place. */
    run_announce_start(&tenant->run, count_served_spaces(tenant));
    tenant_transition(tenant, TENANT_LIVE);
    helper_start_timers(tenant);
    if (is_running(&tenant->run) && tenant->run.launch >= 0)
        launch_go(&tenant->run);
    tenant->deadline = run_deadline(&tenant->run, clock_nanoseconds());
}

/* A script with no probe in a process traces none, but still ends with its targets. */
static bool has_more_to_do(struct tenant *tenant, uint64_t now)
{
    const struct runner_options *options = tenant->run.options;
    /* It may have samples of a thread that has gone. */
    if (helper_is_busy(tenant))
        return true;
    if (options->command)
        return !tenant->command_ended;
    VECTOR_EACH (loan, &tenant->supervisor->loans)
        if (loan->tenants & tenant->bit)
            return true;
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        if (space_tenants(*space) & tenant->bit)
            return true;
    if (tenant->watched.count ||
        (!has_process_sites(tenant->run.module) && !runner_has_targets(options)))
        return true;
    return (options->cgroup || !has_process_sites(tenant->run.module)) &&
           !roster_is_over(&tenant->run, now);
}

static void warn_of_what_was_missed(struct tenant *tenant)
{
    arrivals_warn_of_late(tenant);
    arrivals_tell_of_survivors(tenant);
    users_warn_if_unmet(tenant);
    match_warn_if_unmet(tenant, true);
    if (tenant->has_run)
        unplaced_warn(&tenant->run);
}

/* A few threads are detached only when they next stop: the parent in a vfork, for one. */
static bool has_parted(struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    VECTOR_EACH (space, &supervisor->spaces)
        space_dismiss(supervisor, *space, tenant->bit & space_tenants(*space));
    spaces_attend(supervisor);
    uint64_t now = clock_nanoseconds();
    tenant->deadline = tenant->deadline ?: now + LAST_WAIT;
    VECTOR_EACH (thread, &supervisor->by_slot) {
        const struct space *space = *thread ? (*thread)->process->space : NULL;
        if (space && space->tenancies[tenant->number].state &&
            (has_jobs(*thread) || !is_exiting(*thread)) &&
            now < tenant->deadline + (is_releasing(space) ? 0 : 2 * supervisor->patience))
            return false;
    }
    if (!running_tenants(supervisor))
        newborns_let_go(supervisor);
    return true;
}

static void run_end_probes(struct tenant *tenant)
{
    struct run *run = &tenant->run;
    /* A script that ends in its begin probe still has its command run. */
    if (run->launch >= 0 && !run->failed && !SHARED_GET(run->commons->status->failed) &&
        run->front >= 0)
        launch_go(run);
    if (run->failed)
        SHARED_SET(run->commons->status->failed, PTAP_FAILURE_OTHER);
    if (tenant->has_begun && run->front >= 0)
        helper_finish(tenant);
    tenant_transition(tenant, TENANT_ENDING);
}

static bool has_others(const struct tenant *tenant)
{
    TENANT_EACH (other, tenant->supervisor, ~tenant->bit)
        if (other->stage != TENANT_OVER)
            return true;
    return false;
}

static void announce_end(struct tenant *tenant)
{
    run_announce_end(&tenant->run, !tenant->number && !has_others(tenant));
    tenant_transition(tenant, TENANT_FLUSHING);
}

bool stages_advance(struct tenant *tenant, uint64_t now)
{
    enum tenant_stage stage = tenant->stage;
    struct run *run = &tenant->run;
    if (stage == TENANT_BEGINNING && !helper_is_busy(tenant)) {
        place_probes(tenant);
    } else if (stage == TENANT_ATTACHING && !awaits_bindings(tenant) &&
               unbound_tell_at_start(tenant)) {
        go_live(tenant);
    } else if (stage == TENANT_LIVE &&
               (!is_running(run) || now >= tenant->deadline || !has_more_to_do(tenant, now))) {
        warn_of_what_was_missed(tenant);
        begin_parting(tenant);
    } else if (stage == TENANT_PARTING && has_parted(tenant)) {
        tenant_transition(tenant, TENANT_EXPLAINING);
    } else if (stage == TENANT_EXPLAINING && (!tenant->has_run || unbound_tell_at_end(tenant))) {
        run_end_probes(tenant);
    } else if (stage == TENANT_ENDING && !helper_is_busy(tenant)) {
        announce_end(tenant);
    } else if (stage == TENANT_FLUSHING && (!run->outbox.count || run->front < 0)) {
        tenant_transition(tenant, TENANT_OVER);
    }
    return tenant->stage != stage;
}
