/* Whatever runs in a process's memory must be held before that is patched: with no context, it
   would crash at the first probe. The kernel reports only the clones that begin after the attach.
   So a thread that was being made is seized late, and a process that shares the memory, as the
   child of a vfork does, is waited for. */
#include "runner/ptrace/attach/sharers.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attach/seizing.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"

#define LOOK_INTERVAL MILLISECONDS(2)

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

static bool refuse(pid_t other, struct failure *failure)
{
    return fail(failure, "it shares its memory with process %d, which probes would crash", other);
}

bool sharers_outwait(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    for (pid_t other; (other = find_other_process(supervisor, space));) {
        uint64_t now = clock_nanoseconds();
        if (now >= deadline)
            return refuse(other, failure);
        events_wait(supervisor, now + LOOK_INTERVAL);
    }
    return true;
}

static bool has_just_cloned(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->run == THREAD_PARKED &&
            machine_call_clones(machine_call_number(thread_machine(*thread))))
            return true;
    return false;
}

static int seize_remaining(struct supervisor *supervisor, const struct space *space)
{
    const struct thread *thread = thread_find(supervisor, space_task(space));
    struct process *process;
    return thread ? seize_new_threads(supervisor,
                                      &(struct seizure){thread->process->pid, SPACE_ATTACHED,
                                                        space_tenants(space),
                                                        thread->process->in_target_set},
                                      &process)
                  : 0;
}

bool sharers_pause(struct supervisor *supervisor, struct space *space, bool writes,
                   struct failure *failure)
{
    int seized;
    do {
        pid_t creator = 0;
        if (writes)
            creator = space_pause_for_writing(supervisor, space);
        else
            space_pause(supervisor, space);
        if (creator)
            return fail(failure, "thread %d is stuck in making a thread or process; try again",
                        creator);
    } while ((seized = seize_remaining(supervisor, space)) > 0);
    if (seized < 0)
        return fail(failure, "one of its threads cannot be traced");
    /* A thread that was killed cannot show that it had just made a child. */
    if (writes && space_is_dying(space))
        return fail(failure, "it has exited");
    pid_t other = writes && has_just_cloned(space) ? find_other_process(supervisor, space) : 0;
    return !other || refuse(other, failure);
}
