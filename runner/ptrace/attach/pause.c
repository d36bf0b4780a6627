/* Threads that a pause cannot stop, since they are stuck in the kernel. Each stops before it runs
   any code, and is put right then. But one that is in a fork may have copied the memory at any
   moment of the writing, so nobody knows which patches its child has. */
#include "runner/ptrace/parts.h"
#include "support/clock.h"

static pid_t find_creator(const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        const struct thread *thread = *member;
        if (thread->stopped || thread->in_vfork || thread->gone ||
            thread->exit_stage != EXIT_NOT_YET)
            continue;
        long call = task_call_number(thread->tid);
        if (call == TASK_IS_RUNNING || machine_call_clones(call))
            return thread->tid;
    }
    return 0;
}

pid_t stragglers_pause(struct supervisor *supervisor, struct space *space)
{
    uint64_t deadline = clock_nanoseconds() + patience_with_clones(supervisor);
    pid_t creator;
    do {
        space_pause(supervisor, space);
        creator = find_creator(space);
    } while (creator && clock_nanoseconds() < deadline);
    return creator;
}

void stragglers_note_writing(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        (*thread)->missed_writing = !(*thread)->stopped;
}

void stragglers_let_child_go(struct supervisor *supervisor, struct space *space)
{
    if (!space->released)
        say_warning(&supervisor->run,
                    "process %d is not traced: its fork was stuck while probes changed",
                    space->owner);
    mappings_refresh(supervisor, space);
    patches_wipe(space);
    space->loaded = space->pausing = false;
    space->released = space->draining = true;
}
