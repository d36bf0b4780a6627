/* Once a process is traced, the kernel reports its new children. So the roster is listed again and
   again until it has nobody new, and then for a little longer, since a fork that was under way
   during the attach is not reported. */
#include "runner/ptrace/attach/arrivals.h"

#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/attach/watch.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/records.h"
#include "runner/roster/majority.h"
#include "runner/roster/roster.h"

#include <errno.h>
#include <unistd.h>

/* For a process that is refused to finish entering its sandbox, as one of `docker exec` must. */
#define ENTERING_TIME MILLISECONDS(1000)

enum {
    LATER_LISTINGS = 2,
};

static void add_named(const struct tenant *tenant, struct pids *named)
{
    const struct module *module = tenant->run.module;
    if (tenant->run.options->command)
        VECTOR_PUSH(named, tenant->run.target);
    VECTOR_EACH (pid, &tenant->run.options->targets)
        VECTOR_PUSH(named, *pid);
    for (size_t index = named->count; index-- > 0;)
        if (!may_matter(tenant, named->items[index]))
            VECTOR_DROP(named, &named->items[index]);
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            VECTOR_PUSH(named, (pid_t)module->scopes[index].pid);
}

static void add_roster(const struct tenant *tenant, struct pids *found)
{
    if (has_open_scope(tenant->run.module))
        roster_list(tenant->run.options, tenant->run.session->front, found);
}

/* A process that the script names by its id must be served, so it does not compete. */
pid_t arrivals_choose_model(struct tenant *tenant)
{
    const struct module *module = tenant->run.module;
    struct pids found = {0};
    if (!has_process_sites(module))
        return 0;
    if (tenant->run.options->command || has_named_scope(module))
        add_named(tenant, &found);
    else
        add_roster(tenant, &found);
    found.count = found.count > 0 && has_named_scope(module) ? 1 : found.count;
    if (!found.count)
        watch_find(tenant, &found);
    for (size_t index = found.count; !runner_has_targets(tenant->run.options) && index-- > 0;)
        if (is_own_process(tenant, found.items[index]))
            VECTOR_DROP(&found, &found.items[index]);
    pid_t model = majority_choose(&tenant->run, &found);
    VECTOR_RELEASE(&found);
    return model;
}

static struct sighting *sighting_of(const struct tenant *tenant, pid_t pid)
{
    VECTOR_EACH (sighting, &tenant->sightings)
        if (sighting->pid == pid)
            return sighting;
    return NULL;
}

static void forget_ended(struct tenant *tenant)
{
    for (size_t index = tenant->sightings.count; index-- > 0;)
        if (kill(tenant->sightings.items[index].pid, 0) != 0 && errno == ESRCH)
            VECTOR_DROP(&tenant->sightings, &tenant->sightings.items[index]);
}

/* A process that has been attached to, or refused for good, is not tried again. One that ptap
   traces with no record of it is a newborn. */
static bool try_to_attach(struct tenant *tenant, pid_t pid, bool in_target_set)
{
    const struct thread *thread = thread_find(tenant->supervisor, pid);
    struct sighting *known = sighting_of(tenant, pid);
    struct task_status status;
    struct failure failure;
    if ((known && !known->last_try) ||
        (thread && thread->process->space->tenancies[tenant->number].state) ||
        loans_have(tenant->supervisor, pid) || !task_read_status(pid, &status, NULL) ||
        (!thread && status.tracer == getpid()))
        return false;
    uint64_t now = clock_nanoseconds();
    uint64_t last_try = known                                         ? known->last_try
                        : tenant_has_started(tenant) && in_target_set ? now + ENTERING_TIME
                                                                      : now;
    bool is_foreign = !is_own_process(tenant, pid);
    bool is_attached = is_foreign && target_attach(tenant, pid, in_target_set, &failure);
    bool is_final = is_attached || !is_foreign || now >= last_try;
    if (!known)
        VECTOR_PUSH(&tenant->sightings, {pid, 0});
    sighting_of(tenant, pid)->last_try = is_final ? 0 : last_try;
    if (is_final && is_foreign && !is_attached && task_goes_on(pid))
        say_warning(&tenant->run, "%s", failure.message);
    return is_attached;
}

/* Releases the list, and returns how many it has attached to. */
static size_t attach_all(struct tenant *tenant, struct pids *found, bool in_target_set)
{
    size_t count = 0;
    VECTOR_EACH (pid, found) {
        bool is_attached = is_running(&tenant->run) && try_to_attach(tenant, *pid, in_target_set);
        const struct thread *thread = is_attached ? thread_find(tenant->supervisor, *pid) : NULL;
        tenant->run.late_count +=
            tenant_has_started(tenant) && thread && thread->process->space->kind != SPACE_ESCORTED;
        count += is_attached;
        events_catch_up(tenant->supervisor);
    }
    VECTOR_RELEASE(found);
    return count;
}

static void attach_roster(struct tenant *tenant)
{
    struct pids found = {0};
    do
        add_roster(tenant, &found);
    while (attach_all(tenant, &found, true));
}

bool arrivals_start(struct tenant *tenant, pid_t model, struct failure *failure)
{
    const struct runner_options *options = tenant->run.options;
    struct pids named = {0};
    if (!has_process_sites(tenant->run.module))
        return true;
    /* The others must be confined as the first is. */
    if (model && !roster_names(&tenant->run, model) && runner_has_targets(options))
        try_to_attach(tenant, model, true);
    add_named(tenant, &named);
    bool is_attached = true;
    VECTOR_EACH (pid, &named) {
        bool is_target = *pid == tenant->run.target;
        VECTOR_EACH (target, &options->targets)
            is_target |= *target == *pid;
        is_attached = is_attached && target_attach(tenant, *pid, is_target, failure);
        VECTOR_PUSH(&tenant->sightings, {*pid, 0});
    }
    VECTOR_RELEASE(&named);
    if (is_attached)
        attach_roster(tenant);
    tenant->listings_due = LATER_LISTINGS;
    return is_attached;
}

void arrivals_attach(struct tenant *tenant)
{
    const char *cgroup = tenant->run.options->cgroup;
    struct pids found = {0};
    if (!has_process_sites(tenant->run.module))
        return;
    forget_ended(tenant);
    if (tenant->listings_due) {
        tenant->listings_due--;
        attach_roster(tenant);
    } else if (cgroup && has_open_scope(tenant->run.module)) {
        roster_list_cgroup(cgroup, &found);
        attach_all(tenant, &found, true);
    }
    watch_find(tenant, &found);
    attach_all(tenant, &found, false);
}

void arrivals_warn_of_late(struct tenant *tenant)
{
    run_warn_of_late(&tenant->run,
                     tenant->watched.count && tenant->execs < 0
                         ? ", and any that ran only briefly may have been missed. With "
                           "CAP_SYS_ADMIN, ptap holds each new instance at its start"
                         : "");
}

void arrivals_tell_of_survivors(struct tenant *tenant)
{
    size_t count = 0;
    VECTOR_EACH (space, &tenant->supervisor->spaces)
        count += tenant->command_ended && space_tenants(*space) & tenant->bit &&
                 !is_releasing(*space) && space_task(*space) && task_goes_on((*space)->owner);
    if (count)
        say_progress(&tenant->run,
                     "The command has ended, and so does the run. %zu %s that it started %s on; "
                     "to trace a daemon, use -x or keep it in the foreground.",
                     count, count == 1 ? "process" : "processes", count == 1 ? "goes" : "go");
}
