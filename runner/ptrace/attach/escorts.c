/* In a turn, root's processes give up the commons and root's helper ends before the new user's
   process gets the commons. That process stays stopped throughout. */
#include "runner/ptrace/attach/escorts.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/release.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"

#include <linux/capability.h>

/* The C library changes a process's user in one thread after another. */
static struct process *process_of_one_user(const struct space *space, struct task_status *status)
{
    struct process *process = NULL;
    struct task_status other;
    if (!task_read_status(space_task(space), status, NULL))
        return NULL;
    VECTOR_EACH (thread, &space->threads) {
        if (!is_alive(*thread))
            continue;
        if ((process && (*thread)->process != process) ||
            (task_read_status((*thread)->tid, &other, NULL) &&
             (memcmp(other.uids, status->uids, sizeof other.uids) != 0 ||
              memcmp(other.gids, status->gids, sizeof other.gids) != 0 ||
              other.permitted != status->permitted)))
            return NULL;
        process = (*thread)->process;
    }
    return process;
}

static bool can_change_user(const struct task_status *status)
{
    return status->permitted >> CAP_SETUID & 1 || status->uids[1] != status->uids[0] ||
           status->uids[2] != status->uids[0];
}

static struct space *find_served(const struct supervisor *supervisor)
{
    VECTOR_EACH (space, &supervisor->spaces)
        if ((*space)->kind != SPACE_ESCORTED && (*space)->life != SPACE_RELEASED &&
            space_task(*space))
            return *space;
    return NULL;
}

/* Says at once that the forebears of `pid` fire no more probes: the run may end before a tick. */
static void explain_turn(struct supervisor *supervisor, pid_t pid)
{
    struct failure difference;
    VECTOR_EACH (member, &supervisor->spaces) {
        const struct space *space = *member;
        if (space->kind != SPACE_ESCORTED || !space_task(space) ||
            !task_descends_from(pid, space->owner) ||
            users_serve(supervisor, space->owner, &difference))
            continue;
        TENANT_EACH (tenant, supervisor, space_tenants(space))
            if (space_could_matter(tenant, space))
                users_explain_escort(tenant, space->owner, difference.message);
    }
}

static bool turn(struct supervisor *supervisor, pid_t pid)
{
    struct turning *turning = &supervisor->turning;
    struct credentials credentials;
    for (struct space *space; turning->is_possible && (space = find_served(supervisor));) {
        space->is_to_be_escorted = true;
        space_release(supervisor, space);
    }
    if (!turning->is_possible || supervisor->loans.count || !running_tenants(supervisor) ||
        !credentials_read(&credentials, pid))
        return false;
    turning->is_possible = turning->is_awaited = false;
    helpers_replace(supervisor, &credentials);
    explain_turn(supervisor, pid);
    return true;
}

static void serve(struct supervisor *supervisor, struct space *space, struct process *process)
{
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        tenant->run.late_count += !space->pausing && tenant_has_started(tenant);
    space->kind = SPACE_ATTACHED;
    space->map_changed = space->update_due = true;
    process_take_slots(supervisor, process);
    process_describe(supervisor, process, space_task(space));
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        mappings_introduce(tenant, space);
    VECTOR_EACH (thread, &space->threads) {
        (*thread)->program.call.calls_for_user = 0;
        review_status(supervisor, *thread, false);
    }
}

static bool admit(struct supervisor *supervisor, const struct space *space, pid_t pid,
                  bool is_settled)
{
    struct failure failure;
    tenant_set seals_due = 0;
    if (!custody_admit(supervisor, pid, &seals_due, &failure)) {
        if (is_settled)
            say_in(supervisor, space, say_warning, "%s", failure.message);
        return false;
    }
    helpers_seal(supervisor, seals_due);
    return true;
}

/* Each wait in here handles events, in which the process may end or call exec. Unless it
   `is_settled`, it has just made a call, and may have yet to change its user or confine itself. */
static bool try_to_serve(struct supervisor *supervisor, struct space *space, bool is_settled)
{
    struct task_status status;
    struct failure difference;
    struct process *process = process_of_one_user(space, &status);
    if (!process)
        return false;
    pid_t pid = process->pid;
    tenant_set probing = 0;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        probing |= space_could_matter(tenant, space) ? tenant->bit : 0;
    bool is_served = users_serve(supervisor, pid, &difference);
    if (!is_served && (probing || supervisor->turning.is_awaited) && !can_change_user(&status) &&
        users_may_turn_to(supervisor, process, status.uids[0]))
        is_served = turn(supervisor, pid);
    if (is_served && admit(supervisor, space, pid, is_settled) && !is_releasing(space) &&
        (process = process_of_one_user(space, &status)) && users_serve(supervisor, pid, NULL)) {
        serve(supervisor, space, process);
        return true;
    }
    if (!is_served && (!space->pausing || !can_change_user(&status)))
        TENANT_EACH (tenant, supervisor, probing)
            users_explain_escort(tenant, pid, difference.message);
    VECTOR_EACH (thread, &space->threads)
        if (!is_served && !can_change_user(&status) &&
            status.uids[0] != supervisor->served.status.uids[0])
            (*thread)->program.call.calls_for_user = 0;
    return false;
}

void escort_review(struct supervisor *supervisor, struct space *space)
{
    bool is_settled = !space->pausing || space->map_changed; /* at a tick, or at an exec */
    bool has_program = !space_is_unlaunched(supervisor, space) && !space->is_being_replaced;
    /* Finishing a write that a signal has cut short takes room for code. */
    if (space->map_changed && has_program)
        mappings_refresh(supervisor, space);
    if (space->pausing)
        space_pause(supervisor, space);
    space->update_due = false;
    bool is_served = has_program && try_to_serve(supervisor, space, is_settled);
    if (!is_served && !space->update_due && !is_releasing(space))
        space_resume(supervisor, space);
}
