/* Attaching stops no thread, unless the process has been lent or may be about to be. */
#include "runner/ptrace/attach/targets.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/seizing.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/objects.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "support/clock.h"
#include "support/proc/usage.h"
#include "support/proc/user.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* While a thread that calls exec changes its id, there may seem to be none. */
static int seize_all(struct supervisor *supervisor, const struct seizure *seizure,
                     struct process **process)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    for (;;) {
        int seized = seize_new_threads(supervisor, seizure, process);
        if (seized > 0)
            continue;
        uint64_t now = clock_nanoseconds();
        if (seized < 0 || *process || now >= deadline || !task_live_thread(seizure->pid))
            return seized;
        events_wait(supervisor, now + MILLISECONDS(1));
    }
}

static bool is_named_by(const struct supervisor *supervisor, tenant_set tenants, pid_t pid)
{
    TENANT_EACH (tenant, supervisor, tenants)
        if (ptap_scopes_name(tenant->run.module->scopes, tenant->run.module->about.scope_count,
                             pid))
            return true;
    return false;
}

/* Decides whether the process is served or escorted. One that the script names must be served. */
static bool admit(struct supervisor *supervisor, struct seizure *seizure, bool was_lent,
                  struct failure *failure)
{
    pid_t pid = seizure->pid;
    struct failure difference;
    tenant_set seals_due = 0;
    if (users_serve(supervisor, pid, &difference)) {
        if (!was_lent && !custody_admit(supervisor, pid, &seals_due, failure))
            return false;
        helpers_seal(supervisor, seals_due);
        return true;
    }
    if (!task_live_thread(pid))
        return task_explain_refusal(pid, failure);
    if (was_lent || is_named_by(supervisor, seizure->tenants, pid))
        return fail(failure,
                    "process %d belongs to %s, and this run serves user %s as process %d has it: "
                    "the script's state is shared by all that it traces, so use one run for each "
                    "user",
                    pid, difference.message, user_name(supervisor->served.status.uids[0]).text,
                    supervisor->served.status.pid);
    seizure->kind = SPACE_ESCORTED;
    return true;
}

/* Adds the tenants that are new to a process which is traced already. */
static bool enrol(struct supervisor *supervisor, const struct seizure *seizure,
                  struct process *process, struct failure *failure)
{
    struct space *space = process->space;
    tenant_set added = seizure->tenants & space_tenants_in(space, TENANCY_NONE);
    if (added && is_releasing(space))
        return fail(failure, "process %d is just being let go by another run of ptap; try again",
                    process->pid);
    TENANT_EACH (tenant, supervisor, added) {
        tenancy_transition(space, tenant->number, TENANCY_JOINING);
        process->in_target_set |= seizure->in_target_set & tenant->bit;
        VECTOR_EACH (thread, &space->threads) {
            struct process *member = (*thread)->process;
            if (member != process && is_excluded(tenant, member->pid))
                member->excluded |= tenant->bit;
            if ((*thread)->tid == member->pid || (*thread)->tid == space_task(space))
                process_describe(supervisor, member, (*thread)->tid);
        }
        mappings_introduce(tenant, space);
        /* To this tenant it was running before ptap came. */
        if (space->kind == SPACE_BORN && space->life == SPACE_TRACED)
            space->kind = SPACE_ATTACHED;
        space->map_changed = true;
        space->update_due |= space->kind != SPACE_COMMAND && space->kind != SPACE_BYSTANDER;
    }
    return true;
}

/* Reading a process's files can take long. If it were traced by then, a thread that got a signal
   would have to wait. The binders work beside the supervisor, so they start before the tables. */
static void read_ahead(struct tenant *tenant, pid_t task)
{
    struct supervisor *supervisor = tenant->supervisor;
    struct loaded_map map = {0};
    bool is_probed = tenant->run.options->is_tool;
    if (loaded_map_read(task, &map, NULL))
        VECTOR_EACH (region, &map.regions)
            if (region_may_be_object(region) && !region->deleted)
                object_for(supervisor, task, &map, region);
    loaded_map_release(&map);
    VECTOR_EACH (object, &supervisor->objects) {
        mappings_match(tenant, *object);
        is_probed |= (*object)->matches[tenant->number].stands_for != PTAP_NONE;
    }
    bindings_ask_ahead(tenant, task);
    if (is_probed && tenant->run.module->about.needs & MODULE_TABLE_NEEDS)
        VECTOR_EACH (object, &supervisor->objects)
            object_publish(tenant, *object, task);
}

static bool attach(struct supervisor *supervisor, struct seizure seizure, bool was_lent,
                   struct failure *failure)
{
    pid_t pid = seizure.pid;
    bool is_command = seizure.kind == SPACE_COMMAND;
    const struct thread *known = thread_find(supervisor, pid);
    struct process *process = NULL;
    if (known && !(seizure.tenants & space_tenants_in(known->process->space, TENANCY_NONE)))
        return true;
    if (!task_check_traceable(pid, failure) || !admit(supervisor, &seizure, was_lent, failure))
        return false;
    if ((known = thread_find(supervisor, pid) ?: thread_find(supervisor, task_live_thread(pid))))
        return enrol(supervisor, &seizure, known->process, failure);
    if (seizure.kind == SPACE_ATTACHED && !supervisor->objects.count)
        TENANT_EACH (tenant, supervisor, seizure.tenants)
            read_ahead(tenant, task_live_thread(pid));
    bool must_wait = was_lent || (seizure.kind == SPACE_ATTACHED && borrowers_may_start_in(pid));
    int seized = seize_all(supervisor, &seizure, &process);
    if (!process || seized != 0) {
        if (process)
            space_ask_release(process->space);
        return task_explain_refusal(pid, failure);
    }
    /* Until the process has its hooks, a leak check would find its threads traced by ptap. */
    if (must_wait) {
        sleepers_note(process->space);
        space_begin_pause(supervisor, process->space);
    }
    /* From now on a signal can cut a write short, and finishing that takes room for code. */
    if (!is_command)
        mappings_refresh(supervisor, process->space);
    process->space->map_changed = true;
    process->filtering.is_accounted_for |= is_command && process->filtering.any;
    return true;
}

bool target_attach(struct tenant *tenant, pid_t pid, bool in_target_set, struct failure *failure)
{
    bool is_command = pid == tenant->run.target && tenant->run.launch >= 0;
    return attach(tenant->supervisor,
                  (struct seizure){pid, is_command ? SPACE_COMMAND : SPACE_ATTACHED, tenant->bit,
                                   in_target_set ? tenant->bit : 0},
                  false, failure);
}

bool target_attach_again(struct supervisor *supervisor, tenant_set tenants, pid_t pid,
                         struct failure *failure)
{
    return attach(supervisor, (struct seizure){pid, SPACE_ATTACHED, tenants, 0}, true, failure);
}

static void regain_if_replaced(struct supervisor *supervisor, const struct space *space)
{
    struct failure failure;
    /* After a release, the first thread of any process in the space may be all that is traced. */
    for (size_t index = space->life == SPACE_RELEASED ? space->threads.count : 0; index-- > 0;)
        seize_forget_if_replaced(supervisor, space->threads.items[index]->process->pid);
    struct seizure seizure = {
        space->owner, SPACE_ATTACHED, space_tenants(space) & running_tenants(supervisor),
        space->threads.count ? space->threads.items[0]->process->in_target_set : 0};
    if (space->life == SPACE_RELEASED || (space->loaded && space_task(space)) ||
        !seize_forget_if_replaced(supervisor, space->owner) || !seizure.tenants)
        return;
    if (attach(supervisor, seizure, false, &failure))
        say_in(supervisor, space, say_warning,
               "process %d has called exec in a thread that was not traced: its first events "
               "since then are missed",
               space->owner);
    else if (task_goes_on(space->owner))
        say_in(supervisor, space, say_warning, "%s", failure.message);
}

static bool is_shared(const struct space *space)
{
    const struct process *first = space->threads.count ? space->threads.items[0]->process : NULL;
    return !first || first->pid != space->owner || first->thread_count != space->threads.count;
}

/* Only a process's own threads change its user, its names and its filters, and to do so they must
   run. Its clock costs a hundredth of what /proc does. */
static void note_running(struct space *space)
{
    uint64_t time = is_shared(space) ? 0 : usage_process_time(space->owner);
    if (!time || time != space->cpu_time) {
        space->reviews_due = space->threads.count;
        space->walls_seen = 0;
    } else if (space->reviews_due) {
        space->reviews_due--;
    }
    space->cpu_time = time;
}

static bool is_reviewed(const struct thread *thread)
{
    return !is_gone(thread) && thread->phase != PHASE_EXECED && thread->slot != SLOT_PASS_THROUGH &&
           thread->process->space->life != SPACE_RELEASED;
}

static void review_threads(struct supervisor *supervisor, struct space *space)
{
    pid_t task = space_task(space);
    space->update_due |= space->kind == SPACE_ESCORTED && users_may_have_changed(space);
    size_t turn = space->review_turn++ % space->threads.count;
    VECTOR_EACH (other, &space->threads) {
        struct thread *thread = *other;
        if (!is_reviewed(thread))
            continue;
        TENANT_EACH (tenant, supervisor, space_tenants(space) | PRIMARY)
            tenant_thread(tenant, thread)->survey_due = 1;
        review_name(supervisor, thread);
        if (thread->tid == task && review_status(supervisor, thread, true))
            process_describe_again(supervisor, thread->process, task);
        else if (other == space->threads.items + turn && thread->process->pid == space->owner)
            review_status(supervisor, thread, true);
    }
}

static void review_kin(struct supervisor *supervisor, const struct space *space)
{
    bool is_wanted = false;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        is_wanted |= (tenant->run.module->about.needs & (PTAP_NEEDS_KIN | PTAP_NEEDS_CALLS)) != 0;
    const struct thread *thread = is_wanted ? thread_find(supervisor, space_task(space)) : NULL;
    if (thread && is_reviewed(thread))
        process_describe_again(supervisor, thread->process, thread->tid);
}

/* For what no hook has seen: calls from generated code, and processes that have no hooks. */
void targets_review(struct supervisor *supervisor)
{
    for (size_t index = 0; index < supervisor->spaces.count; index++)
        regain_if_replaced(supervisor, supervisor->spaces.items[index]);
    for (size_t index = 0; index < supervisor->spaces.count; index++) {
        struct space *space = supervisor->spaces.items[index];
        note_running(space);
        if (!space->reviews_due) {
            review_kin(supervisor, space);
            continue;
        }
        events_catch_up(supervisor);
        if (space->threads.count)
            review_threads(supervisor, space);
    }
}
