/* Whatever needs a pause has only been marked on its space. Here it is done. */
#include "runner/ptrace/attend.h"

#include "runner/ptrace/attach/escorts.h"
#include "runner/ptrace/attach/reclaim.h"
#include "runner/ptrace/attach/release.h"
#include "runner/ptrace/attach/update.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/finals.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/records.h"

static bool is_update_possible(const struct supervisor *supervisor, const struct space *space)
{
    return space->update_due && (!space->update_waits || space_parked(space)) &&
           !space_awaits_tenants(supervisor, space);
}

/* A command that died with no stop at its exit is reaped before its end probes have run. */
static void review_command(struct tenant *tenant)
{
    if (!tenant->run.command_reaped || loans_have(tenant->supervisor, tenant->run.target))
        return;
    VECTOR_EACH (thread, &tenant->supervisor->by_slot)
        if (*thread && has_jobs(*thread) && (*thread)->process->pid == tenant->run.target)
            return;
    tenant->command_ended = true;
}

static void run_due_begins(struct tenant *tenant)
{
    numbers *due = &tenant->due_begins;
    for (size_t count; (count = due->count); due->count -= count) {
        count = count < CHANNEL_LONGEST_BODY / sizeof *due->items
                    ? count
                    : CHANNEL_LONGEST_BODY / sizeof *due->items;
        size_t size = count * sizeof *due->items;
        helper_ask_for(tenant,
                       &(struct message){MESSAGE_BEGIN_LATE,
                                         SLOT_OWN,
                                         -1,
                                         {(char *)(due->items + due->count - count), size, size}});
        tenant->supervisor->rung = true; /* the wait may have left work for the main loop */
    }
}

/* False if nothing was due. */
static bool attend(struct supervisor *supervisor, struct space *space)
{
    if (space->life == SPACE_RELEASED || !space->threads.count ||
        !(is_releasing(space) || is_update_possible(supervisor, space)))
        return false;
    finals_fire(supervisor, space);
    if (is_releasing(space) || !(running_tenants(supervisor) & space_tenants(space)))
        space_release(supervisor, space);
    else if (space->kind == SPACE_ESCORTED)
        escort_review(supervisor, space);
    else
        space_update(supervisor, space);
    return true;
}

/* A space whose threads are stopped already, as a new child's is, must not wait for all others. */
static void attend_paused(struct supervisor *supervisor)
{
    for (size_t index = 0; index < supervisor->spaces.count; index++)
        if (supervisor->spaces.items[index]->pausing)
            attend(supervisor, supervisor->spaces.items[index]);
}

void spaces_attend(struct supervisor *supervisor)
{
    /* Pausing one space can bring news that makes another due, or adds one. */
    for (bool again = true; again;) {
        again = false;
        reclaim_loans(supervisor);
        TENANT_EACH (tenant, supervisor, running_tenants(supervisor))
            bindings_collect(tenant);
        for (size_t index = 0; index < supervisor->spaces.count; index++) {
            struct space *space = supervisor->spaces.items[index];
            bool was_running = !space->pausing;
            if (!attend(supervisor, space))
                continue;
            again = true;
            if (was_running)
                attend_paused(supervisor);
        }
    }
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        run_due_begins(tenant);
    spaces_sweep(supervisor);
    review_command(primary_of(supervisor));
}

void rearm_spaces(struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    supervisor->arming++;
    VECTOR_EACH (space, &supervisor->spaces)
        (*space)->update_due |= space_tenants(*space) & tenant->bit &&
                                ((*space)->kind == SPACE_BORN || (*space)->kind == SPACE_ATTACHED);
    spaces_attend(supervisor);
}
