/* Whatever runs in a process's memory must be held before that is patched: with no context, it
   would crash at the first probe. The kernel reports only the clones that begin after the attach.
   So a thread that was being made is seized late, and a process that shares the memory, as the
   child of a vfork does, is waited for. */
#include "runner/supervisor/parts.h"
#include "support/clock.h"

#define LOOK_INTERVAL MILLISECONDS(2)
#define SHARE_OF_PATIENCE 5

static pid_t find_other_process(const struct supervisor *supervisor, const struct space *space)
{
    pid_t task = space_task(space), found = 0;
    struct task_status status;
    struct pids relatives = {0};
    if (!task || !task_read_status(task, &status, NULL))
        return 0;
    VECTOR_PUSH(&relatives, status.parent);
    VECTOR_EACH (thread, &space->threads)
        task_list_children((*thread)->tid, &relatives);
    VECTOR_EACH (relative, &relatives) {
        const struct thread *thread = thread_find(supervisor, *relative);
        if (!(thread && thread->process->space == space) && task_shares_memory(task, *relative))
            found = *relative;
    }
    VECTOR_RELEASE(&relatives);
    return found;
}

/* A pause does not wait long for a thread that cannot be woken. */
static pid_t find_stuck_creator(const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (!thread->stopped && !thread->in_vfork && !thread->gone &&
            thread->exit_stage == EXIT_NOT_YET &&
            machine_call_clones(task_call_number(thread->tid)))
            return thread->tid;
    }
    return 0;
}

/* False once the time is up. It starts with the first call. */
static bool wait_a_little(struct supervisor *supervisor, uint64_t *deadline)
{
    uint64_t now = clock_nanoseconds();
    *deadline = *deadline ? *deadline : now + supervisor->patience / SHARE_OF_PATIENCE;
    if (now >= *deadline)
        return false;
    events_wait(supervisor, now + LOOK_INTERVAL);
    return true;
}

bool sharers_outwait(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    uint64_t deadline = 0;
    for (pid_t other; (other = find_other_process(supervisor, space));)
        if (!wait_a_little(supervisor, &deadline))
            return fail(failure, "it shares its memory with process %d, which probes would crash",
                        other);
    return true;
}

bool sharers_pause(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    for (uint64_t deadline = 0;;) {
        space_pause(supervisor, space);
        pid_t creator = find_stuck_creator(space);
        int seized = creator ? 0 : targets_seize_rest(supervisor, space);
        if (seized < 0)
            return fail(failure, "one of its threads cannot be traced");
        if (!creator && !seized)
            return true;
        if (creator && !wait_a_little(supervisor, &deadline))
            return fail(failure, "thread %d is stuck in making a thread or process; try again",
                        creator);
    }
}
