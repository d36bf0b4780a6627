/* A call is one entry and one return, however often the kernel or the supervisor starts it again.
   These functions go by the same list of open calls as the hooks do, and leave to a hook whatever
   that is going to report. So a thread may stop at its calls for any reason, and at any time. */
#include "runner/ptrace/remote/call_probes.h"

#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/syscalls/transfers.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static bool is_probed(struct thread *thread)
{
    return thread->process->space->traces_syscalls && thread->slot != SLOT_PASS_THROUGH &&
           machine_is_native(thread_machine(thread));
}

static struct ptap_open_calls *open_calls(const struct supervisor *supervisor,
                                          const struct thread *thread)
{
    return &ptap_host(commons_context(supervisor->commons, thread->slot))->open_calls;
}

/* The call that returns to `distance` bytes after where the thread is; or NULL. */
static struct ptap_open_call *find_call(const struct supervisor *supervisor, struct thread *thread,
                                        uint64_t distance)
{
    const struct machine *machine = thread_machine(thread);
    return ptap_call_find(open_calls(supervisor, thread), machine_pc(machine) + distance,
                          machine_sp(machine));
}

static void open_call(const struct supervisor *supervisor, struct thread *thread, long number)
{
    const struct machine *machine = thread_machine(thread);
    struct ptap_open_call *call = find_call(supervisor, thread, 0);
    if (!call) {
        ptap_call_open(open_calls(supervisor, thread), machine_pc(machine), machine_sp(machine),
                       (int32_t)number);
        ptap_call_keep_argument(open_calls(supervisor, thread), machine_call_argument(machine, 0));
    } else if (number != SYS_restart_syscall) {
        call->number = (int32_t)number;
    }
}

/* For a thread that is at the end of a call instruction. */
static bool is_hooked(struct thread *thread, enum ptap_hook_kind kind)
{
    return thread->program.context && !thread->program.is_muted &&
           patches_hook_call(thread->process->space, machine_pc(thread_machine(thread)), kind);
}

static void fire(struct supervisor *supervisor, struct thread *thread, enum ptap_site_kind kind,
                 long number)
{
    jobs_fire_call(supervisor, thread->process->space->traces_syscalls, thread, kind, number);
}

void call_probes_on_entry(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call *call = &thread->program.call;
    bool is_new = !call->is_repeated && is_probed(thread) && !is_hooked(thread, PTAP_HOOK_SYSCALL);
    call->is_repeated = false;
    call->sight.sigreturns -= call->number == SYS_rt_sigreturn && call->sight.sigreturns;
    call->sight.is_in_sigreturn = is_new && call->number == SYS_rt_sigreturn;
    if (is_new && ptap_call_returns(call->number))
        open_call(event->supervisor, thread, call->number);
    if (is_new)
        fire(event->supervisor, thread, PTAP_SITE_SYSCALL, call->number);
}

void call_probes_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call_sight *sight = &thread->program.call.sight;
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine);
    /* Without the commons, no hook in the loader tells of new libraries. */
    if (!thread->process->space->loaded &&
        (number == SYS_munmap ||
         (number == SYS_mmap && machine_call_argument(machine, 2) & PROT_EXEC)))
        thread->process->space->map_changed = true;
    sight->awaits_end &= number != SYS_munmap && !ptap_call_concerns_code(number);
    if (sight->is_skipped)
        machine_set_call_result(thread_change(thread), sight->skipped_result);
    if (sight->is_in_sigreturn)
        fire(event->supervisor, thread, PTAP_SITE_SYSCALL_RETURN, SYS_rt_sigreturn);
    sight->is_skipped = sight->is_in_sigreturn = false;
    TENANT_EACH (tenant, event->supervisor, ALL_TENANTS)
        if (tenant->custody && machine_is_native(machine) && custody_on_call(tenant, thread))
            jobs_seal(tenant, thread);
}

/* A call that does nothing stands in for the skipped one. */
static void obey_orders(struct supervisor *supervisor, struct thread *thread)
{
    struct call *call = &thread->program.call;
    bool skips = false;
    TENANT_EACH (tenant, supervisor, thread->process->space->traces_syscalls) {
        struct ptap_call_orders *orders = &ptap_host(tenant_context(tenant, thread))->call_orders;
        skips |= SHARED_GET(orders->skips) &&
                 !(tenant->custody && custody_shields(tenant, thread->process->space));
        orders->skips = false;
    }
    if (!skips || thread->stop != STOP_CALL_ENTRY ||
        (call->state != CALL_ENTERED && call->state != CALL_ANNOUNCED))
        return;
    call->sight.is_skipped = true;
    call->sight.skipped_result = machine_call_result(thread_machine(thread));
    machine_set_call_number(thread_change(thread), SYS_sched_yield);
}

static bool runs_handler(const struct thread *thread)
{
    return thread->due_signal && signal_effect(thread, thread->due_signal) == SIGNAL_RUNS_HANDLER;
}

/* A call that was under way when a run's probes came is reported to it as beginning then. */
static void note_unfinished(struct supervisor *supervisor, struct thread *thread,
                            tenant_set newcomers)
{
    /* A call is known by its address in the program. */
    if (code_cache_has(supervisor, thread->process->space, machine_pc(thread_machine(thread))))
        leave_if_immediate(supervisor, thread);
    open_call(supervisor, thread, machine_call_number(thread_machine(thread)));
    const struct ptap_open_call *call = find_call(supervisor, thread, 0);
    if (call)
        jobs_fire_call(supervisor, newcomers, thread, PTAP_SITE_SYSCALL, call->number);
}

/* A call's result is settled only now, whatever the thread has stopped for. */
void call_probes_on_going_on(const struct event *event)
{
    struct supervisor *supervisor = event->supervisor;
    struct thread *thread = event->thread;
    struct call *call = &thread->program.call;
    tenant_set newcomers = thread->process->space->traces_syscalls & ~call->told;
    if (has_jobs(thread))
        return;
    call->told = thread->process->space->traces_syscalls;
    if (!is_probed(thread) || is_leaving(thread) || is_in_handler(supervisor, thread))
        return;
    obey_orders(supervisor, thread);
    if (thread->stop >= STOP_CLONE || thread->stop == STOP_CALL_ENTRY)
        return;
    bool is_unfinished =
        machine_call_will_restart(thread_machine(thread)) || transfer_goes_on(thread);
    struct ptap_open_call *open = find_call(supervisor, thread, 0);
    call->is_repeated =
        (is_unfinished || find_call(supervisor, thread, PTAP_CALL_SIZE)) && !runs_handler(thread);
    if (is_unfinished)
        note_unfinished(supervisor, thread, newcomers);
    else if (open && !is_hooked(thread, PTAP_HOOK_SYSCALL_RETURN))
        fire(supervisor, thread, PTAP_SITE_SYSCALL_RETURN,
             ptap_call_close(open_calls(supervisor, thread), open));
}

void call_probes_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    struct call_sight *sight = &thread->program.call.sight;
    if (thread->process->space->calls.has_bare_sigreturn && runs_handler(thread)) {
        sight->sigreturns++;
        call_begin_countdown(&thread->program.call);
    }
}

void call_probes_on_thread_exit(struct supervisor *supervisor, struct thread *thread)
{
    if (is_probed(thread) && machine_call_number(thread_machine(thread)) == SYS_exit &&
        !call_is_entered(thread->program.call.state) && !is_hooked(thread, PTAP_HOOK_SYSCALL))
        fire(supervisor, thread, PTAP_SITE_SYSCALL, SYS_exit);
}

/* The kernel says of every exec that it was an execve. */
int32_t call_probes_exec_number(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct ptap_open_calls *open = open_calls(supervisor, thread);
    const struct ptap_open_call *last = &open->ring[SHARED_GET(open->top) % PTAP_MOST_OPEN_CALLS];
    return last->pc && last->number == SYS_execveat ? SYS_execveat : SYS_execve;
}

void call_probes_on_exec(struct supervisor *supervisor, struct thread *thread, int32_t number)
{
    if (is_stopped(thread) && is_probed(thread))
        open_call(supervisor, thread, number);
}

void call_probes_see_end(struct thread *thread)
{
    thread->program.call.sight.awaits_end = true;
    call_begin_countdown(&thread->program.call);
    thread_interrupt(thread);
}

bool call_probes_sleep_through(const struct supervisor *supervisor, struct thread *thread,
                               int signal)
{
    const struct tenant *owner =
        thread->process->space->traces_syscalls ? stack_owner(supervisor, thread) : NULL;
    return owner && SHARED_GET(ptap_host(tenant_context(owner, thread))->call_orders.delay) &&
           signal_effect(thread, signal) == SIGNAL_IS_IGNORED;
}
