/* A process's first thread fires process.begin, and whichever exits last fires process.end. The
   others have process.thread.begin and .end. */
#include "runner/ptrace/remote/life_probes.h"

#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

static long call_of(struct thread *thread)
{
    return is_stopped(thread) ? machine_call_number(thread_machine(thread)) : -1;
}

void life_probes_begin(struct supervisor *supervisor, struct thread *thread)
{
    const struct space *space = thread->process->space;
    tenant_set due = space_active(space) & ~thread->program.begun;
    if (thread->phase > PHASE_BEGUN || space->kind == SPACE_COMMAND ||
        space->kind == SPACE_ESCORTED)
        return;
    if (thread->phase == PHASE_NEW)
        phase_transition(thread, PHASE_BEGUN);
    thread->program.begun |= due;
    thread->process->end_due |= due;
    /* Reading the registers would slow every new thread. */
    long call = -1;
    TENANT_EACH (tenant, supervisor, due)
        if (tenant->run.module->site_kinds &
            (MODULE_KIND(PTAP_SITE_PROCESS_BEGIN) | MODULE_KIND(PTAP_SITE_THREAD_BEGIN)))
            call = call_of(thread);
    jobs_fire_call(supervisor, due, thread,
                   thread->tid == thread->process->pid ? PTAP_SITE_PROCESS_BEGIN
                                                       : PTAP_SITE_THREAD_BEGIN,
                   call);
    TENANT_EACH (tenant, supervisor, due ? due | PRIMARY : 0)
        if (tenant->custody && custody_on_begin(tenant, thread))
            jobs_seal(tenant, thread);
}

void life_probes_final(struct supervisor *supervisor, struct thread *thread, tenant_set tenants)
{
    tenants &= thread->program.begun & ~thread->program.had_final;
    thread->program.had_final |= tenants;
    TENANT_EACH (tenant, supervisor, tenants)
        if (tenant->run.module->site_kinds & MODULE_KIND(PTAP_SITE_THREAD_FINAL))
            jobs_fire_call(supervisor, tenant->bit, thread, PTAP_SITE_THREAD_FINAL,
                           call_of(thread));
}

static void end_program(struct supervisor *supervisor, struct thread *thread)
{
    jobs_fire(supervisor, thread->process->end_due, thread, PTAP_SITE_PROCESS_END);
    thread->process->end_due = 0;
}

void life_probes_on_exec(struct supervisor *supervisor, struct thread *thread)
{
    phase_transition(thread, PHASE_EXECED);
    thread_drop_spans(thread);
    samples_end(supervisor, thread);
    end_program(supervisor, thread);
}

void life_probes_advance_exit(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->phase == PHASE_DIED_IN_HANDLER && !has_jobs(thread)) {
        phase_transition(thread, PHASE_FINISHING_HANDLER);
        if (is_stopped(thread))
            jobs_finish_handler(supervisor, thread);
    }
    if (thread->phase == PHASE_FINISHING_HANDLER && !has_jobs(thread)) {
        phase_transition(thread, PHASE_EXITING);
        thread_reopen_slot(supervisor, thread, true);
    }
    if (thread->phase != PHASE_EXITING || has_jobs(thread))
        return;
    phase_transition(thread, PHASE_ENDED);
    life_probes_final(supervisor, thread, ALL_TENANTS);
    if (thread->end_probes & MODULE_KIND(PTAP_SITE_THREAD_END))
        jobs_fire(supervisor, thread->program.begun, thread, PTAP_SITE_THREAD_END);
    if (thread->end_probes & MODULE_KIND(PTAP_SITE_PROCESS_END))
        end_program(supervisor, thread);
}

void life_probes_on_exit(struct supervisor *supervisor, struct thread *thread,
                         bool may_be_in_handler)
{
    if (!is_exiting(thread)) {
        samples_end(supervisor, thread);
        if (thread->phase != PHASE_NEW && thread->tid != thread->process->pid)
            thread->end_probes |= MODULE_KIND(PTAP_SITE_THREAD_END);
        if (--thread->process->running_count == 0)
            thread->end_probes |= MODULE_KIND(PTAP_SITE_PROCESS_END);
        thread->program.leaving = (struct leaving){0};
        thread->program.call.limit.deadline = 0;
        phase_transition(thread, may_be_in_handler && thread->slot != SLOT_PASS_THROUGH
                                     ? PHASE_DIED_IN_HANDLER
                                     : PHASE_EXITING);
    }
    life_probes_advance_exit(supervisor, thread);
}
