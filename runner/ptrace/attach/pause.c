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

enum progress {
    RUNS,
    IS_EXCUSED,
    WAITS,
    IS_PARKED,
};

/* A thread that awaits the helper is as good as parked, and the helper may be waiting for this
   pause. Unless its child is parked, the parent in a vfork is about to come back. */
static enum progress progress_of(const struct thread *thread, bool impatient)
{
    if (!is_alive(thread))
        return IS_EXCUSED;
    if (thread->run == THREAD_PARKED)
        return IS_PARKED;
    if (thread->run == THREAD_IN_VFORK)
        return impatient ? IS_EXCUSED : WAITS;
    if (thread->run == THREAD_AWAITING_HELPER && thread->phase != PHASE_EXECED)
        return thread->process->space->life >= SPACE_DRAINING ? RUNS : WAITS;
    return impatient && is_uninterruptible(thread) ? IS_EXCUSED : RUNS;
}

/* `laggard` is the position of the thread that was last found running. The search starts there, so
   that all the searches of a pause together take linear time. */
static bool is_paused(const struct space *space, bool impatient, size_t *laggard)
{
    bool has_parked = false, has_waiting = false;
    for (size_t left = space->threads.count; left > 0; left--, ++*laggard) {
        *laggard %= space->threads.count;
        enum progress progress = progress_of(space->threads.items[*laggard], impatient);
        if (progress == RUNS)
            return false;
        has_parked |= progress == IS_PARKED;
        has_waiting |= progress == WAITS;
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
    for (size_t laggard = 0; !is_paused(space, now - start > PATIENCE, &laggard);
         now = clock_nanoseconds()) {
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

struct thread *space_park_one(struct supervisor *supervisor, struct space *space, pid_t tid)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    struct thread *thread = thread_find(supervisor, tid);
    if (!thread || thread->process->space != space || thread->run != THREAD_RUNNING ||
        thread_must_run(thread))
        return NULL;
    space->lone_thread = tid;
    thread_interrupt(thread);
    while ((thread = thread_find(supervisor, tid)) && is_alive(thread) &&
           thread->run != THREAD_PARKED && !space->pausing && clock_nanoseconds() < deadline)
        events_wait(supervisor, deadline);
    space->lone_thread = 0;
    return thread && thread->run == THREAD_PARKED && thread->process->space == space ? thread
                                                                                     : NULL;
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
