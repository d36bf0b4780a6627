/* A new thread takes what it needs from its creator; a fork or an exec makes a new space. */
#include "runner/ptrace/events/lifecycle.h"

#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/remote/call_probes.h"
#include "runner/ptrace/remote/life_probes.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/call_watch.h"
#include "runner/ptrace/syscalls/user_changes.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/newborns.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

static pid_t event_task(pid_t tid)
{
    unsigned long task = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &task);
    return (pid_t)task;
}

static enum space_kind kind_after(const struct space *space)
{
    return space->kind == SPACE_ESCORTED ? SPACE_ESCORTED : SPACE_BORN;
}

static tenant_set indifferent_to(const struct supervisor *supervisor, const struct space *space,
                                 pid_t pid)
{
    tenant_set found = 0;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        found |= may_matter(tenant, pid) ? 0 : tenant->bit;
    return found;
}

static struct space *fork_space(struct supervisor *supervisor, const struct space *parent,
                                pid_t pid)
{
    struct space *space = space_add(supervisor, kind_after(parent), pid, pid, parent);
    space_dismiss(supervisor, space, indifferent_to(supervisor, space, pid));
    TENANT_EACH (tenant, supervisor, space_tenants(space)) {
        if (!has_named_scope(tenant->run.module))
            continue;
        VECTOR_EACH (mapping, &space->mappings)
            mapping->arming = 0;
        space->update_due = true;
    }
    /* The child must not run with patches that are out of date. */
    if (space->update_due || is_releasing(space))
        space_ask_pause(space);
    return space;
}

static struct process *fork_process(struct supervisor *supervisor, const struct process *parent,
                                    pid_t pid, bool shares_memory)
{
    struct space *space =
        shares_memory ? parent->space : fork_space(supervisor, parent->space, pid);
    struct process *process = process_add(supervisor, space, pid);
    process->in_target_set = parent->in_target_set & space_tenants(space);
    process->filtering = parent->filtering;
    process->summons =
        (struct summoning){.sent = parent->summons.sent, .ignored = parent->summons.ignored};
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        *tenant_process(tenant, process) = *tenant_process(tenant, parent);
        tenant_process(tenant, process)->pid = pid;
        tenant_process(tenant, process)->in_target_set =
            (process->in_target_set & tenant->bit) != 0;
        if (shares_memory && is_excluded(tenant, pid))
            process->excluded |= tenant->bit;
    }
    process_describe(supervisor, process, pid);
    if (space->traces_syscalls)
        call_watch_describe(supervisor, process);
    return process;
}

/* A leak check's child shares all with its creator but the process id. If such a child is hidden
   from tracers too, then to a script it is no process that begins or ends. */
static bool is_thread_but_in_name(uint64_t flags)
{
    const uint64_t shared = CLONE_VM | CLONE_FS | CLONE_FILES;
    return (flags & (shared | CLONE_THREAD | CSIGNAL)) == shared;
}

/* A thread that was uninterruptible in a fork may have copied the memory at any moment of a
   writing, so nobody knows which patches its child has. */
static void let_child_go(struct supervisor *supervisor, struct space *space)
{
    if (space->life != SPACE_RELEASED) {
        say_in(supervisor, space, say_warning,
               "process %d is not traced: its fork was stuck while probes changed", space->owner);
        space_transition(space, SPACE_RELEASED);
    }
    mappings_refresh(supervisor, space);
    patches_wipe(space);
    supervisor->turning.is_possible = false; /* the child keeps the commons */
    space->loaded = false;
}

static void adopt(struct supervisor *supervisor, struct thread *creator, pid_t tid)
{
    uint64_t flags = machine_clone_flags(thread_machine(creator), creator->process->space->memory);
    /* The creator has just been killed, so the flags are those of some earlier call. Its child is
       left to newborns.c. */
    if (creator->registers == REGISTERS_UNREAD)
        return;
    if (!reports_may_come_from(tid))
        return; /* killed at birth, and already reported */
    struct process *process =
        tgkill(creator->process->pid, tid, 0) == 0 || errno != ESRCH
            ? creator->process
            : fork_process(supervisor, creator->process, tid, flags & CLONE_VM);
    struct thread *thread = thread_add(supervisor, process, tid);
    thread->filters = creator->filters;
    thread->program.call.stops = creator->program.call.stops & CALL_STOPS_FOR_WAKEUPS;
    if (creator->missed_writing && creator->program.context && !(flags & CLONE_VM))
        let_child_go(supervisor, process->space);
    else if (process->space != creator->process->space)
        patches_mend_child(supervisor, process->space, creator->lone_writings);
    thread->program.context = creator->program.context;
    /* The thread starts where its creator is, which may be in a stub that is about to go. */
    thread->program.unsettled = space_tenants_in(process->space, TENANCY_PARTING);
    thread->program.call.calls_for_user = creator->program.call.calls_for_user;
    if (process != creator->process)
        user_changes_expect(thread);
    if (creator->program.call.state == CALL_REVEALING) {
        call_transition(thread, CALL_REVEALED);
        if (is_thread_but_in_name(flags)) {
            phase_transition(thread, PHASE_BEGUN);
            thread->program.begun = space_tenants(process->space);
        }
    }
    if (thread->slot != SLOT_PASS_THROUGH) {
        struct ptap_thread *shared = shared_thread(supervisor, thread);
        const struct ptap_thread *source = shared_thread(supervisor, creator);
        TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
            tenant_thread(tenant, thread)->old_frames = tenant_thread(tenant, creator)->old_frames;
            tenant_thread(tenant, thread)->old_frames_end =
                tenant_thread(tenant, creator)->old_frames_end;
            tenant_thread(tenant, thread)->blocked = tenant_thread(tenant, creator)->blocked;
            tenant_thread(tenant, thread)->chosen =
                tenant_thread(tenant, creator)->chosen && process != creator->process;
        }
        shared->after_call = source->after_call;
        shared->in_code_cache = source->in_code_cache;
        /* The child of a vfork cannot be let go while it runs in patched memory. */
        if (process->excluded && !(space_tenants(process->space) & ~process->excluded))
            shared->self = NULL;
    }
    if (MACHINE_HAS_KEYS && (flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM &&
        process->space->loaded && !is_releasing(process->space) &&
        machine_thread_pointer(thread_machine(creator))) {
        space_give_up_commons(supervisor, process->space, machine_context_refusal);
        space_ask_pause(process->space);
    }
    struct report first_stop;
    if (newborns_take(supervisor, tid, &first_stop))
        reports_put_back(supervisor, &first_stop);
    reports_await_newborn(thread);
}

void lifecycle_on_clone(struct supervisor *supervisor, struct thread *thread)
{
    pid_t tid = event_task(thread->tid);
    if (tid && !thread_find(supervisor, tid))
        adopt(supervisor, thread, tid);
    /* The thread cannot be stopped until its child execs, and by then the stubs may be gone. */
    if (thread->stop == STOP_VFORK)
        leave_now(supervisor, thread, false);
}

static void begin_new_program(struct supervisor *supervisor, struct thread *thread)
{
    struct process *process = thread->process;
    struct space *space =
        space_add(supervisor, kind_after(process->space), process->pid, thread->tid, NULL);
    space_succeed(space, process->space);
    space->traces_syscalls = process->space->traces_syscalls;
    space->calls.stop = true;
    int32_t call = call_probes_exec_number(supervisor, thread);
    TENANT_EACH (tenant, supervisor, space_tenants_in(space, TENANCY_NONE))
        if (tenant->stage != TENANT_BEGINNING && instances_include(&tenant->watched, thread->tid) &&
            !is_own_process(tenant, process->pid))
            tenancy_transition(space, tenant->number, TENANCY_ACTIVE);
    space_dismiss(supervisor, space, indifferent_to(supervisor, space, process->pid));
    process->in_target_set &= space_tenants(space);
    if (!is_releasing(space) && space->kind != SPACE_ESCORTED &&
        !review_after_exec(supervisor, thread))
        space_ask_release(space);
    if (process->space->life == SPACE_RELEASED)
        space_transition(space, SPACE_RELEASED);
    space_ask_pause(space);
    process_move(supervisor, thread, space);
    call_transition(thread, CALL_NONE);
    thread->program = (struct program_state){0};
    user_changes_expect(thread);
    phase_transition(thread, PHASE_NEW);
    thread_reopen_slot(supervisor, thread, false);
    call_probes_on_exec(supervisor, thread, call);
}

void lifecycle_advance(struct supervisor *supervisor, struct thread *thread)
{
    if (is_exiting(thread))
        life_probes_advance_exit(supervisor, thread);
    else if (thread->phase == PHASE_EXECED && !has_jobs(thread))
        begin_new_program(supervisor, thread);
}

struct thread *lifecycle_find_survivor(const struct supervisor *supervisor, pid_t pid)
{
    VECTOR_EACH (thread, &supervisor->threads)
        if ((*thread)->process->pid == pid && (*thread)->tid != pid)
            return *thread;
    return NULL;
}

struct thread *lifecycle_find_exec_caller(struct supervisor *supervisor, pid_t pid)
{
    struct thread *thread = thread_find(supervisor, event_task(pid));
    struct thread *leader = thread_find(supervisor, pid);
    /* A caller that has been killed since no longer tells its old id. */
    if (!thread || thread->process->pid != pid)
        thread = lifecycle_find_survivor(supervisor, pid);
    /* A thread that was seized in the middle of the call may be known by its new id. */
    if (!thread || thread == leader)
        return leader;
    if (leader)
        lifecycle_on_death(supervisor, leader);
    thread_rename(supervisor, thread, pid);
    return thread;
}

void lifecycle_on_exec(struct supervisor *supervisor, struct thread *thread)
{
    life_probes_on_exec(supervisor, thread);
    lifecycle_advance(supervisor, thread);
}

void lifecycle_on_exit(struct supervisor *supervisor, struct thread *thread)
{
    if (machine_call_clones(machine_call_number(thread_machine(thread))))
        supervisor->creator_lost = clock_nanoseconds();
    if (!is_exiting(thread))
        code_cache_note_unfinished(supervisor, thread, false);
    call_probes_on_thread_exit(supervisor, thread);
    life_probes_on_exit(supervisor, thread, is_in_handler(supervisor, thread));
}

void lifecycle_on_death(struct supervisor *supervisor, struct thread *thread)
{
    history_add_step(thread->tid, "is", "dead", NULL, 0);
    if (is_stopped(thread))
        thread_transition(thread, RUN_KILLED);
    if (!is_exiting(thread))
        supervisor->creator_lost = clock_nanoseconds();
    life_probes_on_exit(supervisor, thread, true);
    thread_forget(supervisor, thread);
}
