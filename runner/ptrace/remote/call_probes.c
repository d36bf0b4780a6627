/* A call that only the supervisor's own stop has cut short is one call to the script. So its return
   is withheld, and its next entry fires no probe. */
#include "runner/ptrace/remote/call_probes.h"

#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/syscalls/transfers.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static void fire(const struct event *event, tenant_set tenants, enum ptap_site_kind kind)
{
    struct thread *thread = event->thread;
    tenants &= thread->process->space->traces_syscalls;
    if (tenants && machine_is_native(thread_machine(thread)))
        jobs_fire(event->supervisor, tenants, thread, kind);
}

void call_probes_on_entry(const struct event *event)
{
    struct call *call = &event->thread->program.call;
    fire(event, call->return_withheld ? ~call->told : ALL_TENANTS, PTAP_SITE_SYSCALL);
    call->told = event->thread->process->space->traces_syscalls;
    call->return_withheld = false;
}

void call_probes_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call *call = &thread->program.call;
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine);
    call->return_withheld = call->state == CALL_CUT_SHORT ||
                            (thread->was_interrupted && machine_call_will_restart(machine));
    /* Without the commons, no hook in the loader tells of new libraries. */
    if (number == SYS_munmap ||
        (number == SYS_mmap && machine_call_argument(machine, 2) & PROT_EXEC))
        thread->process->space->map_changed = true;
    if (!call->return_withheld)
        fire(event, ALL_TENANTS, PTAP_SITE_SYSCALL_RETURN);
    TENANT_EACH (tenant, event->supervisor, ALL_TENANTS)
        if (tenant->custody && machine_is_native(machine) && custody_on_call(tenant, thread))
            jobs_seal(tenant, thread);
}

/* A withheld return is reported after all if the call is not to be made again next. */
void call_probes_on_going_on(const struct event *event)
{
    struct thread *thread = event->thread;
    if (!thread->program.call.return_withheld || thread->jobs || transfer_goes_on(thread) ||
        (machine_call_will_restart(thread_machine(thread)) &&
         signal_effect(thread, thread->due_signal) != SIGNAL_RUNS_HANDLER))
        return;
    thread->program.call.return_withheld = false;
    fire(event, ALL_TENANTS, PTAP_SITE_SYSCALL_RETURN);
}
