/* Getting threads into the code cache. One that switches tracing on goes in by itself; this is for
   the others, and for signal handlers, which the kernel starts and ends in the program's own code.
   A thread also comes out for the length of a clone: a child that started in the code cache would
   have no way on until it was given a context, and some never are. */
#include "runner/ptrace/events/tracing.h"

#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/resumption.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/syscall.h>

static bool is_trace_site(const struct ptap_site *site)
{
    return MODULE_KIND(site->kind) & MODULE_TRACE_KINDS;
}

static bool is_to_be_traced(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct space *space = thread->process->space;
    const struct tenant *tenant = supervisor->tracing_tenant;
    if (!space->loaded || !has_code_cache(supervisor, space) || is_releasing(space) ||
        tenant_slot(tenant, thread) == SLOT_PASS_THROUGH || thread->program.is_stackless ||
        is_exiting(thread) || !is_running(&tenant->run) ||
        !(space_active(space) & tenant->bit & ~thread->process->excluded))
        return false;
    /* A clone and a remainder both end in a stop. The code of the latter is not the program's. */
    const struct call *call = &thread->program.call;
    if ((call_is_entered(call->state) && machine_call_clones(call->number)) ||
        call->state == CALL_IN_REMAINDER)
        return false;
    VECTOR_EACH (index, &supervisor->trace_sites) {
        const struct ptap_site *site = &tenant->run.module->sites[*index];
        if (SHARED_GET(tenant->run.commons->probe_states[site->probe].enabled) &&
            (tenant_thread(tenant, thread)->chosen || !(site->flags & PTAP_SITE_CHOSEN)) &&
            scope_has(tenant, site->scope, space, thread->process->pid))
            return true;
    }
    return false;
}

void tracing_prepare(struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    const struct module *module = tenant->run.module;
    if (!(module->site_kinds & MODULE_TRACE_KINDS))
        return;
    supervisor->tracing_tenant = tenant;
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (is_trace_site(&module->sites[index]))
            VECTOR_PUSH(&supervisor->trace_sites, index);
    code_cache_prepare(supervisor);
}

void tracing_forget(const struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    if (supervisor->tracing_tenant != tenant)
        return;
    supervisor->tracing_tenant = NULL;
    supervisor->trace_sites.count = supervisor->prologue_origins.count = 0;
    table_release(&supervisor->trace_site_lists);
    table_release(&supervisor->instruction_texts);
    text_release(&supervisor->prologue_bytes);
}

/* The entrance follows a system call instruction, so the kernel can restart a call from there. */
static void enter(struct supervisor *supervisor, struct thread *thread)
{
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    const struct machine *machine = thread_machine(thread);
    shared->after_call = machine_pc(machine);
    shared->arrival = thread->program.arrival;
    shared->source = thread->program.source;
    /* A signal that had no handler to go to led nowhere. */
    if (thread->program.arrival == PTAP_ARRIVAL_SIGNAL &&
        machine_pc(machine) == thread->program.source)
        shared->arrival = PTAP_ARRIVAL_NONE;
    shared->in_code_cache = true;
    thread->program.arrival = PTAP_ARRIVAL_NONE;
    if (machine_call_will_restart(machine) && machine_call_clones(machine_call_number(machine)))
        thread->program.call.stops |= CALL_STOPS_FOR_CLONE;
    machine_move(thread_change(thread), supervisor->prologue.entrance, machine_sp(machine));
}

void tracing_on_resume(const struct event *event)
{
    struct supervisor *supervisor = event->supervisor;
    struct thread *thread = event->thread;
    if (!supervisor->tracing_tenant || is_leaving(thread) || thread->stop == STOP_BEFORE_FAULT ||
        thread->stop == STOP_VFORK || !is_to_be_traced(supervisor, thread))
        return;
    uint64_t pc = machine_pc(thread_machine(thread));
    if (is_in_handler(supervisor, thread) ||
        layout_is_in_commons(supervisor, thread->process->space, pc) ||
        code_cache_has(supervisor, thread->process->space, pc))
        return;
    if (thread->due_signal) {
        thread->program.arrival = PTAP_ARRIVAL_SIGNAL;
        thread->program.source = pc;
        thread->interrupt_due = true;
    } else if (leave_if_immediate(supervisor, thread)) {
        enter(supervisor, thread);
    }
}

void tracing_on_entry(const struct event *event)
{
    struct call *call = &event->thread->program.call;
    if (event->supervisor->tracing_tenant && machine_call_clones(call->number))
        call->stops |= CALL_STOPS_FOR_CLONE;
}

/* After rt_sigreturn the registers are those of the interrupted code, so the call is known only by
   its entry. */
void tracing_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct program_state *program = &thread->program;
    if (!event->supervisor->tracing_tenant &&
        !(program->call.stops & (CALL_STOPS_FOR_CLONE | CALL_STOPS_FOR_SIGRETURN)))
        return;
    if (machine_call_clones(machine_call_number(thread_machine(thread))))
        program->call.stops &= ~CALL_STOPS_FOR_CLONE;
    if (call_is_entered(event->call) && program->call.number == SYS_rt_sigreturn) {
        program->call.stops &= ~CALL_STOPS_FOR_SIGRETURN;
        program->arrival = PTAP_ARRIVAL_SIGRETURN;
        program->source = shared_thread(event->supervisor, thread)->source;
        shared_thread(event->supervisor, thread)->in_code_cache = false;
    }
}

bool tracing_gather(struct supervisor *supervisor)
{
    const struct tenant *tenant = supervisor->tracing_tenant;
    bool is_armed = false;
    VECTOR_EACH (index, &supervisor->trace_sites) {
        const struct ptap_site *site = &tenant->run.module->sites[*index];
        is_armed |=
            tenant->armed[site->probe] && tenant->run.module->probes[site->probe].conditional;
    }
    if (tenant)
        VECTOR_EACH (thread, &supervisor->threads)
            if (!is_stopped(*thread) && !thread_must_run(*thread) &&
                (*thread)->job_control != JOB_STOPPED &&
                !shared_thread(supervisor, *thread)->in_code_cache &&
                is_to_be_traced(supervisor, *thread))
                thread_interrupt(*thread);
    return is_armed;
}
