/* Following clone, fork, vfork, exec and exit. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

#include <sched.h>
#include <sys/ptrace.h>

static pid_t event_task(pid_t tid)
{
    unsigned long task = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &task);
    return (pid_t)task;
}

static void end_program(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->process->end_due)
        remote_fire(supervisor, thread, PTAP_SITE_PROCESS_END);
    thread->process->end_due = false;
}

static bool names_pids(const struct module *module)
{
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            return true;
    return false;
}

static struct space *fork_space(struct supervisor *supervisor, const struct space *parent,
                                pid_t pid)
{
    struct space *space = space_add(supervisor, pid, pid, parent);
    space->release_due |= !may_matter(supervisor, pid);
    if (names_pids(supervisor->run.module)) {
        VECTOR_EACH (mapping, &space->mappings)
            mapping->arming = 0;
        space->update_due = true;
    }
    /* It must not run with patches that are out of date. */
    space->pausing = space->update_due || space->release_due;
    return space;
}

static struct process *fork_process(struct supervisor *supervisor, const struct process *parent,
                                    pid_t pid, bool shares_memory)
{
    struct space *space =
        shares_memory ? parent->space : fork_space(supervisor, parent->space, pid);
    struct process *process = process_add(supervisor, space, pid);
    process->in_target_set = parent->in_target_set;
    process->filtering = parent->filtering;
    *shared_process(supervisor, process) = *shared_process(supervisor, parent);
    shared_process(supervisor, process)->pid = pid;
    process_describe(supervisor, process, pid);
    return process;
}

/* As a leak check's child is. If it is hidden from tracers too, then to a script it is no process
   that begins or ends. */
static bool is_thread_but_in_name(uint64_t flags)
{
    const uint64_t shared = CLONE_VM | CLONE_FS | CLONE_FILES;
    return (flags & (shared | CLONE_THREAD | CSIGNAL)) == shared;
}

static void adopt(struct supervisor *supervisor, struct thread *creator, pid_t tid)
{
    uint64_t flags = machine_clone_flags(thread_machine(creator), creator->process->space->memory);
    struct task_status status;
    if (!task_read_status(tid, &status, NULL) || !status.tracer)
        return; /* killed at birth, and already reported */
    struct process *process =
        status.pid == creator->process->pid
            ? creator->process
            : fork_process(supervisor, creator->process, tid, flags & CLONE_VM);
    struct thread *thread = thread_add(supervisor, process, tid);
    thread->filters = creator->filters;
    thread->filtered = creator->filtered;
    thread->is_watched = creator->is_watched;
    if (creator->missed_writing && creator->context && !(flags & CLONE_VM))
        stragglers_let_child_go(supervisor, process->space);
    thread->context = creator->context;
    calls_on_birth(thread, creator);
    if (thread->call.stage == CALL_REVEALED && is_thread_but_in_name(flags))
        thread->begin_due = false;
    if (thread->slot != SLOT_PASS_THROUGH) {
        struct ptap_thread *shared = shared_thread(supervisor, thread);
        const struct ptap_thread *source = shared_thread(supervisor, creator);
        shared->old_frames = source->old_frames;
        shared->old_frames_end = source->old_frames_end;
        shared->blocked = source->blocked;
        shared->after_call = source->after_call;
        shared->in_code_cache = source->in_code_cache;
        shared->chosen = source->chosen && process != creator->process;
    }
    struct report stray;
    if (strays_take(supervisor, tid, &stray))
        VECTOR_PUSH(&supervisor->postponed, stray);
}

void on_clone(struct supervisor *supervisor, struct thread *thread, int event)
{
    pid_t tid = event_task(thread->tid);
    if (tid && !thread_find(supervisor, tid))
        adopt(supervisor, thread, tid);
    /* It cannot be stopped until its child execs, and by then the stubs may be gone. */
    thread->in_vfork = event == PTRACE_EVENT_VFORK && leave_now(supervisor, thread, false);
    thread_resume(supervisor, thread, 0);
}

void exec_advance(struct supervisor *supervisor, struct thread *thread)
{
    struct process *process = thread->process;
    struct space *space = space_add(supervisor, process->pid, thread->tid, NULL);
    space->released = process->space->released;
    space->traces_syscalls = process->space->traces_syscalls;
    space->release_due =
        !may_matter(supervisor, process->pid) || !targets_keep_after_exec(supervisor, thread);
    space->pausing = true;
    process_move(supervisor, thread, space);
    thread->context = 0;
    thread->exec_due = thread->sigreturn_due = thread->clone_due = thread->stackless = false;
    thread->begin_due = true;
    thread->astray = thread->is_muted = thread->borrows_from_within = thread->was_lent = false;
    thread->call = (struct watched_call){0};
    thread->restart.deadline = 0;
    thread_reopen_slot(supervisor, thread);
    thread_resume(supervisor, thread, 0);
}

/* Whichever thread made the call now has the process's id, and the others are gone. */
void on_exec(struct supervisor *supervisor, pid_t pid)
{
    struct thread *thread = thread_find(supervisor, event_task(pid));
    struct thread *leader = thread_find(supervisor, pid);
    /* One that was seized in the middle of the call may be known by its new id. */
    thread = thread ? thread : leader;
    if (!thread) {
        ptrace(PTRACE_CONT, pid, 0, 0);
        return;
    }
    if (leader != thread) {
        if (leader)
            on_death(supervisor, leader);
        thread_rename(supervisor, thread, pid);
    }
    thread->stopped = thread->exec_due = true;
    thread->machine_known = thread->machine_changed = false;
    end_program(supervisor, thread);
    if (!thread->jobs)
        exec_advance(supervisor, thread);
}

void exit_advance(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->jobs || thread->exit_stage == EXIT_REPORTED)
        return;
    if (thread->exit_stage == EXIT_SEEN) {
        thread->exit_stage = EXIT_FINISHED;
        if (thread->spoilt && thread->stopped)
            remote_finish(supervisor, thread);
        if (thread->jobs)
            return;
    }
    thread->exit_stage = EXIT_REPORTED;
    if (thread->spoilt)
        thread_reopen_slot(supervisor, thread);
    if (!thread->begin_due && thread->tid != thread->process->pid)
        remote_fire(supervisor, thread, PTAP_SITE_THREAD_END);
    if (thread->last)
        end_program(supervisor, thread);
}

static void note_exit(struct supervisor *supervisor, struct thread *thread, bool in_handler)
{
    if (thread->exit_stage == EXIT_NOT_YET) {
        thread->exit_stage = EXIT_SEEN;
        thread->last = --thread->process->running_count == 0;
        thread->spoilt = in_handler && thread->slot != SLOT_PASS_THROUGH;
        thread->leaving.active = thread->exec_due = false;
        thread->restart.deadline = 0;
    }
    exit_advance(supervisor, thread);
}

void on_exit_stop(struct supervisor *supervisor, struct thread *thread)
{
    if (machine_call_clones(machine_call_number(thread_machine(thread))))
        supervisor->creator_lost = clock_nanoseconds();
    note_exit(supervisor, thread, is_in_handler(supervisor, thread));
    if (!loans_hold_at_exit(supervisor, thread))
        thread_resume(supervisor, thread, 0);
}

void on_death(struct supervisor *supervisor, struct thread *thread)
{
    thread->stopped = false;
    if (thread->exit_stage == EXIT_NOT_YET)
        supervisor->creator_lost = clock_nanoseconds();
    note_exit(supervisor, thread, true);
    thread_forget(supervisor, thread);
}
