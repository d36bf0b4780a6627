/* When the helper has done the last job of a thread, that thread goes on. */
#include "runner/ptrace/events/answers.h"

#include "runner/ptrace/events/lifecycle.h"
#include "runner/ptrace/events/resume.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>
#include <unistd.h>

static void take_registers(struct tenant *tenant, struct thread *thread,
                           const struct machine *given)
{
    struct machine changed = *given;
    machine_import(&changed, tenant_context(tenant, thread));
    if (memcmp(&changed, given, sizeof changed) == 0)
        return;
    if (!tenant->custody || !custody_shields(tenant, thread->process->space))
        *thread_change(thread) = changed;
    else
        say_warning(&tenant->run,
                    "a handler may not change the registers of process %d: a more confined process "
                    "shares the script's memory",
                    thread->process->pid);
}

static void take_back_contexts(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine given = *thread_machine(thread);
    TENANT_EACH (tenant, supervisor, thread->served_by) {
        struct ptap_thread *shared = tenant_thread(tenant, thread);
        /* After an exec the registers would go to a new program, which may be privileged. */
        if (is_stopped(thread) && thread->phase != PHASE_EXECED && shared->syscall_number >= 0 &&
            !(thread->program.had_final & tenant->bit))
            take_registers(tenant, thread, &given);
        shared->mode = PTAP_MODE_TARGET;
        shared->syscall_number = -1;
        struct ptap_call_orders *orders = &ptap_host(tenant_context(tenant, thread))->call_orders;
        orders->come_late = orders->cannot_skip = false;
        if (SHARED_GET(tenant->run.commons->host->arm_wanted)) {
            struct space *space = thread->process->space;
            supervisor->rung = space->update_due = true;
            space_ask_pause(space);
        }
    }
    thread->served_by = 0;
}

static void on_jobs_done(struct tenant *tenant, struct thread *thread, unsigned count)
{
    struct supervisor *supervisor = tenant->supervisor;
    thread->jobs_of[tenant->number] -= count;
    if (has_jobs(thread))
        return;
    take_back_contexts(supervisor, thread);
    /* A pause may have put the thread in a stub, where no signal handler must find it. */
    if (thread->run == THREAD_AWAITING_HELPER && thread->due_signal)
        leave_if_immediate(supervisor, thread);
    lifecycle_advance(supervisor, thread);
    if (is_gone(thread))
        thread_forget(supervisor, thread);
    else if (thread->run == THREAD_AWAITING_HELPER)
        thread_resume(supervisor, thread, thread->due_signal);
}

/* With no reason, the run ends without an error. */
static void on_helper_lost(struct tenant *tenant, const char *reason)
{
    close(tenant->helper_events);
    close(tenant->helper_finishing);
    tenant->helper_events = tenant->helper_finishing = -1;
    tenant->helper_debts = tenant->own_debts = 0;
    if (reason)
        say_error(&tenant->run, "%s", reason);
    stop_running(&tenant->run);
    for (size_t slot = 0; slot < SLOT_FIRST_FREE; slot++)
        commons_free_locks(tenant->run.commons, tenant->run.module, slot);
    for (size_t slot = 0; slot < tenant->supervisor->by_slot.count; slot++) {
        struct thread *thread = tenant->supervisor->by_slot.items[slot];
        if (thread && thread->jobs_of[tenant->number]) {
            commons_free_locks(tenant->run.commons, tenant->run.module, slot);
            on_jobs_done(tenant, thread, thread->jobs_of[tenant->number]);
        }
    }
}

void helper_end(struct tenant *tenant, const char *reason)
{
    custody_kill_helper(tenant);
    on_helper_lost(tenant, reason);
}

void helper_check(struct tenant *tenant)
{
    helper_attend(tenant);
    /* Nobody is left to read what its handlers print, and they may be waiting for that. */
    if (tenant->run.front < 0 && tenant->helper_events >= 0)
        helper_end(tenant, NULL);
    else if (helper_is_overdue(tenant))
        helper_end(tenant, "the process that runs begin, end and timer handlers does not answer, "
                           "and has been ended (PTAP_PATIENCE gives it more seconds)");
}

/* The helper is trusted no more than a target. */
void helper_on_readable(struct tenant *tenant, int channel)
{
    struct message message;
    if (!channel_receive(channel, &message)) {
        on_helper_lost(tenant,
                       custody_helper_fell_with_target(tenant)
                           ? NULL
                           : "the process that runs begin, end and timer handlers has died");
        return;
    }
    struct thread *thread = message.number < tenant->supervisor->by_slot.count
                                ? tenant->supervisor->by_slot.items[message.number]
                                : NULL;
    if (message.kind == MESSAGE_ERROR) {
        helper_end(tenant, text_string(&message.body));
    } else if (message.number == SLOT_OWN ? tenant->own_debts
                                          : thread && thread->jobs_of[tenant->number]) {
        tenant->helper_debts--;
        tenant->helper_deadline = clock_nanoseconds() + tenant->supervisor->patience;
        if (thread)
            on_jobs_done(tenant, thread, 1);
        else
            tenant->own_debts--;
    }
    message_release(&message);
}
