/* Once a process is traced, the kernel reports its new children. So the roster is listed again and
   again until it has nobody new, and then for a little longer, since a fork that was under way
   during the attach is not reported. */
#include "runner/ptrace/attach/arrivals.h"

#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/attach/watch.h"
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

static pid_t front_of(const struct supervisor *supervisor)
{
    return supervisor->run.session->front;
}

static void add_named(const struct supervisor *supervisor, struct pids *named)
{
    const struct module *module = supervisor->run.module;
    if (supervisor->run.options->command)
        VECTOR_PUSH(named, supervisor->run.target);
    VECTOR_EACH (pid, &supervisor->run.options->targets)
        VECTOR_PUSH(named, *pid);
    for (size_t index = named->count; index-- > 0;)
        if (!may_matter(supervisor, named->items[index]))
            VECTOR_DROP(named, &named->items[index]);
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            VECTOR_PUSH(named, (pid_t)module->scopes[index].pid);
}

static void add_roster(const struct supervisor *supervisor, struct pids *found)
{
    if (has_open_scope(supervisor->run.module))
        roster_list(supervisor->run.options, front_of(supervisor), found);
}

/* A process that the script names by its id must be served, so it does not compete. */
pid_t arrivals_choose_model(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    struct pids found = {0};
    if (!has_process_sites(module))
        return 0;
    if (supervisor->run.options->command || has_named_scope(module))
        add_named(supervisor, &found);
    else
        add_roster(supervisor, &found);
    found.count = found.count > 0 && has_named_scope(module) ? 1 : found.count;
    if (!found.count)
        watch_find(supervisor, &found);
    pid_t model = majority_choose(&supervisor->run, &found);
    VECTOR_RELEASE(&found);
    return model;
}

static struct sighting *sighting_of(const struct supervisor *supervisor, pid_t pid)
{
    VECTOR_EACH (sighting, &supervisor->sightings)
        if (sighting->pid == pid)
            return sighting;
    return NULL;
}

static void forget_ended(struct supervisor *supervisor)
{
    for (size_t index = supervisor->sightings.count; index-- > 0;)
        if (kill(supervisor->sightings.items[index].pid, 0) != 0 && errno == ESRCH)
            VECTOR_DROP(&supervisor->sightings, &supervisor->sightings.items[index]);
}

/* A process that has been attached to, or refused for good, is not tried again. One that ptap
   traces with no record of it is a newborn. */
static bool try_to_attach(struct supervisor *supervisor, pid_t pid, bool in_target_set)
{
    struct sighting *known = sighting_of(supervisor, pid);
    struct task_status status;
    struct failure failure;
    if ((known && !known->last_try) || thread_find(supervisor, pid) ||
        loans_have(supervisor, pid) || !task_read_status(pid, &status, NULL) ||
        status.tracer == getpid())
        return false;
    uint64_t now = clock_nanoseconds();
    uint64_t last_try = known                                      ? known->last_try
                        : supervisor->has_started && in_target_set ? now + ENTERING_TIME
                                                                   : now;
    bool is_foreign = !roster_is_own(front_of(supervisor), pid);
    bool is_attached = is_foreign && target_attach(supervisor, pid, in_target_set, &failure);
    bool is_final = is_attached || !is_foreign || now >= last_try;
    if (!known)
        VECTOR_PUSH(&supervisor->sightings, {pid, 0});
    sighting_of(supervisor, pid)->last_try = is_final ? 0 : last_try;
    if (is_final && is_foreign && !is_attached && task_goes_on(pid))
        say_warning(&supervisor->run, "%s", failure.message);
    return is_attached;
}

/* Releases the list, and returns how many it has attached to. */
static size_t attach_all(struct supervisor *supervisor, struct pids *found, bool in_target_set)
{
    size_t count = 0;
    VECTOR_EACH (pid, found) {
        bool is_attached =
            is_running(&supervisor->run) && try_to_attach(supervisor, *pid, in_target_set);
        const struct thread *thread = is_attached ? thread_find(supervisor, *pid) : NULL;
        supervisor->run.late_count +=
            supervisor->has_started && thread && thread->process->space->kind != SPACE_ESCORTED;
        count += is_attached;
    }
    VECTOR_RELEASE(found);
    return count;
}

static void attach_roster(struct supervisor *supervisor)
{
    struct pids found = {0};
    do
        add_roster(supervisor, &found);
    while (attach_all(supervisor, &found, true));
}

bool arrivals_start(struct supervisor *supervisor, pid_t model, struct failure *failure)
{
    const struct runner_options *options = supervisor->run.options;
    struct pids named = {0};
    if (!has_process_sites(supervisor->run.module))
        return true;
    /* The others must be confined as the first is. */
    if (model && !roster_names(&supervisor->run, model) && runner_has_targets(options))
        try_to_attach(supervisor, model, true);
    add_named(supervisor, &named);
    bool is_attached = true;
    VECTOR_EACH (pid, &named) {
        bool is_target = *pid == supervisor->run.target;
        VECTOR_EACH (target, &options->targets)
            is_target |= *target == *pid;
        is_attached = is_attached && target_attach(supervisor, *pid, is_target, failure);
        VECTOR_PUSH(&supervisor->sightings, {*pid, 0});
    }
    VECTOR_RELEASE(&named);
    if (is_attached)
        attach_roster(supervisor);
    supervisor->listings_due = LATER_LISTINGS;
    return is_attached;
}

void arrivals_attach(struct supervisor *supervisor)
{
    const char *cgroup = supervisor->run.options->cgroup;
    struct pids found = {0};
    if (!has_process_sites(supervisor->run.module))
        return;
    forget_ended(supervisor);
    if (supervisor->listings_due) {
        supervisor->listings_due--;
        attach_roster(supervisor);
    } else if (cgroup && has_open_scope(supervisor->run.module)) {
        roster_list_cgroup(cgroup, &found);
        attach_all(supervisor, &found, true);
    }
    watch_find(supervisor, &found);
    attach_all(supervisor, &found, false);
}

void arrivals_warn_of_late(struct supervisor *supervisor)
{
    run_warn_of_late(&supervisor->run,
                     supervisor->watched.count && supervisor->execs < 0
                         ? ", and any that ran only briefly may have been missed. With "
                           "CAP_SYS_ADMIN, ptap holds each new instance at its start"
                         : "");
}
