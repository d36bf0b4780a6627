/* Stopping and resuming threads, one at a time or all that share an address space. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

#include <sys/ptrace.h>

/* How long a pause waits before it asks why a thread has not stopped. */
#define PATIENCE MILLISECONDS(200)
#define LAST_PATIENCE MILLISECONDS(2000) /* with a thread whose handler has been cut short */

const struct machine *thread_machine(struct thread *thread)
{
    if (!thread->machine_known)
        thread->machine_known = machine_read(thread->tid, &thread->machine);
    return &thread->machine;
}

struct machine *thread_change(struct thread *thread)
{
    thread_machine(thread);
    thread->machine_changed = thread->machine_known;
    return &thread->machine;
}

uint64_t thread_mask(const struct thread *thread)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask);
    return mask;
}

void thread_set_mask(const struct thread *thread, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}

void thread_interrupt(struct thread *thread)
{
    thread->interrupted = true;
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

static void choose_context(struct supervisor *supervisor, struct thread *thread)
{
    bool loaded = thread->process->space->loaded || thread->leaving.active;
    uint64_t context =
        loaded ? (uint64_t)commons_context(supervisor->run.commons, thread->slot) : 0;
    if (thread->context != context)
        machine_set_context(thread_change(thread), context);
    thread->context = context;
}

void thread_settle(struct supervisor *supervisor, struct thread *thread)
{
    choose_context(supervisor, thread);
    if (thread->machine_changed)
        machine_write(thread->tid, &thread->machine);
    thread->machine_changed = false;
}

/* A thread on its way out of a handler can be paused, and must be: the handler may be waiting for
   what the pause is to do. */
bool thread_must_run(const struct thread *thread)
{
    return thread->awaits_signal ||
           (thread->leaving.active &&
            (thread->leaving.stage != LEAVING_HANDLER || thread->process->space->draining));
}

static enum __ptrace_request way_to_resume(const struct thread *thread)
{
    if (thread->leaving.active)
        return PTRACE_SYSCALL;
    if (thread->group_stopped)
        return PTRACE_LISTEN;
    return thread->process->space->traces_syscalls || thread->restart.deadline ||
                   thread->transfer.is_over || thread->sigreturn_due || thread->clone_due ||
                   thread->call.due || thread->transfer.under_way || thread->is_watched ||
                   thread->borrows_from_within
               ? PTRACE_SYSCALL
               : PTRACE_CONT;
}

/* One that missed the first pause still has its begin probes to run. They use its context, so they
   cannot wait until it is in a handler. */
static bool is_rest_due(const struct thread *thread)
{
    const struct space *space = thread->process->space;
    return space->pausing || (thread->stop_again && !thread->leaving.active) ||
           (thread->begin_due && space->updated);
}

void thread_resume(struct supervisor *supervisor, struct thread *thread, int signal)
{
    const struct space *space = thread->process->space;
    thread->parked = false;
    /* Only an interrupt that came while it waited for the helper is still to take effect. */
    thread->interrupted &= thread->resume_due;
    remote_before_resume(supervisor, thread, signal);
    thread->resume_due = thread->jobs > 0;
    thread->due_signal = signal;
    if (thread->resume_due)
        return;
    thread->missed_writing = false;
    /* One that was stuck in the kernel during the detach may still be in ptap's code. */
    if (space->released && !thread->leaving.active && thread->exit_stage == EXIT_NOT_YET)
        leave_now(supervisor, thread, false);
    /* The registers are written once, since on the way they may point at a trap. */
    choose_context(supervisor, thread);
    calls_before_resume(thread);
    tracing_before_resume(supervisor, thread, signal);
    ways_in_before_resume(thread, signal);
    transfer_before_resume(thread, signal);
    restart_before_resume(thread, signal);
    if (space->released)
        restart_before_detach(thread);
    thread_settle(supervisor, thread);
    wakeups_before_resume(thread);
    thread->stopped = thread->machine_known = false;
    if (space->released && !thread->leaving.active && !thread->awaits_signal &&
        !loans_keep_on_release(supervisor, thread)) {
        ptrace(PTRACE_DETACH, thread->tid, 0, signal);
        thread_forget(supervisor, thread);
        return;
    }
    /* Any other stop has cancelled an earlier interrupt. */
    if (is_rest_due(thread) && !thread_must_run(thread) && thread->exit_stage == EXIT_NOT_YET) {
        thread_interrupt(thread);
        thread->stop_again &= thread->leaving.active;
        /* After PTRACE_LISTEN, an interrupt that came before it would wait for a SIGCONT. */
        thread->group_stopped = false;
    }
    enum __ptrace_request way = way_to_resume(thread);
    if (way != PTRACE_SYSCALL)
        thread->restart.entered = 0;
    thread->repeats_call &= way != PTRACE_CONT;
    ptrace(way, thread->tid, 0, signal);
}

/* A thread that sleeps in the kernel, and cannot be woken, will stop before it runs any code.
   One with no tracer has been replaced by an exec. */
static bool is_stuck_in_kernel(const struct thread *thread)
{
    struct task_status status;
    return !thread->leaving.active &&
           (!task_read_status(thread->tid, &status, NULL) || status.state == 'D' ||
            status.state == 'Z' || !status.tracer);
}

/* A thread that waits for the helper is stopped too, and the helper may be waiting for this pause.
   Unless its child is parked, the parent in a vfork is about to come back. */
static bool is_paused(const struct space *space, bool impatient)
{
    bool has_parked = false, has_waiting = false;
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (thread->gone || thread->exit_stage != EXIT_NOT_YET)
            continue;
        has_parked |= thread->parked;
        has_waiting |= thread->in_vfork ? !impatient : thread->resume_due;
        if (thread->in_vfork)
            continue;
        if (thread->resume_due ? space->draining
                               : !thread->parked && !(impatient && is_stuck_in_kernel(thread)))
            return false;
    }
    return has_parked || !has_waiting;
}

static void give_up_on_handlers(const struct space *space, bool for_good)
{
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->leaving.active && thread_must_run(*thread)) {
            (*thread)->astray |= for_good;
            (*thread)->leaving.overdue = true;
            thread_interrupt(*thread);
        }
}

void space_begin_pause(struct supervisor *supervisor, struct space *space)
{
    space->pausing = true;
    for (size_t index = space->threads.count; index-- > 0;) {
        struct thread *thread = space->threads.items[index];
        if (thread->parked && space->draining) /* it may be parked in a handler */
            thread_resume(supervisor, thread, 0);
        else if (!thread->stopped && !thread->gone && !thread_must_run(thread))
            thread_interrupt(thread);
    }
}

void space_pause(struct supervisor *supervisor, struct space *space)
{
    uint64_t start = clock_nanoseconds(), now = start;
    space_begin_pause(supervisor, space);
    for (; !is_paused(space, now - start > PATIENCE); now = clock_nanoseconds()) {
        if (now - start > supervisor->patience)
            give_up_on_handlers(space, now - start > supervisor->patience + LAST_PATIENCE);
        events_wait(supervisor, now + PATIENCE);
    }
}

struct thread *space_parked(const struct space *space)
{
    struct thread *parked = NULL;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->parked && (!parked || parked->is_muted || (*thread)->tid == space->owner))
            parked = *thread;
    return parked;
}

static void resume_parked(struct supervisor *supervisor, struct space *space, bool of_owner)
{
    /* Backward, because a thread that is detached leaves the list. */
    for (size_t index = space->threads.count; index-- > 0;) {
        struct thread *thread = space->threads.items[index];
        if (thread->parked && (thread->process->pid == space->owner) == of_owner) {
            remote_begin(supervisor, thread);
            thread_resume(supervisor, thread, 0);
        }
    }
}

void space_resume(struct supervisor *supervisor, struct space *space)
{
    space->pausing = false;
    space->draining = space->released;
    /* Ignored signals are sent to a process for as long as its first thread is traced, and could
       cut short the calls of threads that no longer are. */
    struct thread *first = space->released ? thread_find(supervisor, space->owner) : NULL;
    if (first && first->parked && first->process->space == space)
        thread_resume(supervisor, first, 0);
    /* Another process in the memory may be about to trace the owner's threads. */
    resume_parked(supervisor, space, true);
    resume_parked(supervisor, space, false);
}
