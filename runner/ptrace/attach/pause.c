/* A thread in an uninterruptible sleep cannot be parked, and a pause does not wait long for it. It
   stops before it runs any code, and is put right then. */
#include "runner/ptrace/attach/pause.h"

#include "runner/ptrace/events/resume.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/life_probes.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/remote/watchpoints.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/resumption.h"
#include "runner/ptrace/threads/tracee.h"

/* How long a pause waits before it asks why a thread has not stopped. */
#define PATIENCE MILLISECONDS(200)
#define LAST_PATIENCE MILLISECONDS(2000) /* with a thread whose handler has been cut short */

/* A thread that has no tracer has been replaced by an exec. */
static bool is_uninterruptible(const struct thread *thread)
{
    struct task_status status;
    return !is_leaving(thread) && (!task_read_status(thread->tid, &status, NULL) ||
                                   status.state == 'D' || status.state == 'Z' || !status.tracer);
}

/* A thread that awaits the helper is as good as parked, and the helper may be waiting for this
   pause. Unless its child is parked, the parent in a vfork is about to come back. */
static bool is_paused(const struct space *space, bool impatient)
{
    bool has_parked = false, has_waiting = false;
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (!is_alive(thread))
            continue;
        if (thread->run == THREAD_PARKED) {
            has_parked = true;
        } else if (thread->run == THREAD_IN_VFORK) {
            has_waiting |= !impatient;
        } else if (thread->run == THREAD_AWAITING_HELPER && thread->phase != PHASE_EXECED) {
            if (space->life >= SPACE_DRAINING)
                return false;
            has_waiting = true;
        } else if (!impatient || !is_uninterruptible(thread)) {
            return false;
        }
    }
    return has_parked || !has_waiting;
}

static void lose_patience(const struct space *space, enum leaving_patience patience)
{
    VECTOR_EACH (thread, &space->threads)
        if (is_leaving(*thread) && thread_must_run(*thread)) {
            if ((*thread)->program.leaving.patience < patience)
                (*thread)->program.leaving.patience = patience;
            thread_interrupt(*thread);
        }
}

void space_begin_pause(struct supervisor *supervisor, struct space *space)
{
    history_add_transition(space->owner, "pause of process", space->pausing ? "asked for" : "none",
                           "begun");
    space_ask_pause(space);
    for (size_t index = space->threads.count; index-- > 0;) {
        struct thread *thread = space->threads.items[index];
        /* An earlier pause may have parked it in a handler. */
        if (thread->run == THREAD_PARKED && space->life >= SPACE_DRAINING)
            thread_resume(supervisor, thread, 0);
        else if (!is_stopped(thread) && !is_gone(thread) && !thread_must_run(thread))
            thread_interrupt(thread);
    }
}

void space_pause(struct supervisor *supervisor, struct space *space)
{
    uint64_t start = clock_nanoseconds(), now = start;
    space_begin_pause(supervisor, space);
    for (; !is_paused(space, now - start > PATIENCE); now = clock_nanoseconds()) {
        if (now - start > supervisor->patience)
            lose_patience(space, now - start > supervisor->patience + LAST_PATIENCE
                                     ? LEAVING_GIVEN_UP
                                     : LEAVING_OVERDUE);
        events_wait(supervisor, now + PATIENCE);
    }
}

static pid_t find_creator(const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (thread->run != THREAD_RUNNING || is_exiting(thread))
            continue;
        long call = task_call_number(thread->tid);
        if (call == TASK_IS_RUNNING || machine_call_clones(call))
            return thread->tid;
    }
    return 0;
}

pid_t space_pause_for_writing(struct supervisor *supervisor, struct space *space)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    pid_t creator;
    do {
        space_pause(supervisor, space);
        creator = find_creator(space);
    } while (creator && clock_nanoseconds() < deadline);
    return creator;
}

void space_note_writing(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        (*thread)->missed_writing = !is_stopped(*thread);
}

static void resume_parked(struct supervisor *supervisor, struct space *space, bool of_owner)
{
    /* Backward, because a thread that is detached leaves the list. */
    for (size_t index = space->threads.count; index-- > 0;) {
        struct thread *thread = space->threads.items[index];
        if (thread->run == THREAD_PARKED && (thread->process->pid == space->owner) == of_owner) {
            life_probes_begin(supervisor, thread);
            thread_resume(supervisor, thread, 0);
        }
    }
}

void space_resume(struct supervisor *supervisor, struct space *space)
{
    if (space->pausing)
        history_add_transition(space->owner, "pause of process", "begun", "none");
    if (!is_releasing(space)) {
        watchpoints_update(supervisor, space);
        samples_update(supervisor, space);
    }
    space->pausing = false;
    /* Ignored signals are sent to a process for as long as its first thread is traced, and could
       cut short the calls of threads that no longer are. */
    struct thread *first =
        space->life == SPACE_RELEASED ? thread_find(supervisor, space->owner) : NULL;
    if (first && first->run == THREAD_PARKED && first->process->space == space)
        thread_resume(supervisor, first, 0);
    /* Another process in the memory may be about to trace the owner's threads. */
    resume_parked(supervisor, space, true);
    resume_parked(supervisor, space, false);
}
