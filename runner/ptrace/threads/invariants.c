/* Each rule is a condition and a sentence that says what should be so. */
#include "runner/ptrace/threads/invariants.h"

#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/resumption.h"

static void require(const struct thread *thread, bool holds, const char *rule)
{
    if (!holds)
        history_report_fault(thread->tid, rule);
}

static uint64_t own_context(const struct supervisor *supervisor, const struct thread *thread)
{
    return (uint64_t)commons_context(supervisor->commons, thread->slot);
}

static void check_always(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct process *process = thread->process;
    const struct space *space = process->space;
    const struct program_state *program = &thread->program;
    require(thread, (thread_find(supervisor, thread->tid) == thread) == !is_gone(thread),
            "a thread is listed until it has gone");
    require(thread,
            thread->slot == SLOT_PASS_THROUGH || supervisor->by_slot.items[thread->slot] == thread,
            "a slot belongs to one thread");
    require(thread,
            (process->running_count <= process->thread_count || space->life == SPACE_RELEASED) &&
                (process->running_count || !is_alive(thread)),
            "a process counts its threads");
    require(thread, is_stopped(thread) || thread->registers == REGISTERS_UNREAD,
            "only a stopped thread has known registers");
    require(thread, !has_jobs(thread) || is_stopped(thread) || is_gone(thread),
            "a thread does not run while the helper uses its context");
    require(thread, !is_leaving(thread) || (program->context && !is_exiting(thread)),
            "only a live thread with a context can be leaving ptap's code");
    require(thread, is_leaving(thread) || program->leaving.holding == HOLDING_NONE,
            "a signal is held only while its thread is leaving ptap's code");
    require(thread,
            program->leaving.stage != LEAVING_AWAITS_TOKEN ||
                program->leaving.holding != HOLDING_NONE,
            "a token is awaited only for a held signal");
    require(thread, space->life != SPACE_RELEASED || !space->pausing,
            "a space that has been let go is not paused");
    require(thread, !space->loaded || space->kind == SPACE_ATTACHED || space->kind == SPACE_BORN,
            "the commons is mapped only where probes may fire");
    for (unsigned number = 0; number < PTAP_MOST_TENANTS; number++) {
        const struct tenancy *tenancy = &space->tenancies[number];
        require(thread, supervisor->tenants[number] || !(tenancy->state || thread->jobs_of[number]),
                "nothing is left of a secondary that has gone");
        require(thread, !tenancy->has_commons || tenancy->state != TENANCY_NONE,
                "a secondary's commons is mapped only where it has a tenancy");
    }
    require(thread, space->kind != SPACE_ESCORTED || thread->slot == SLOT_PASS_THROUGH,
            "an escorted thread has no slot, through which another user could reach it");
}

void invariants_at_stop(const struct supervisor *supervisor, const struct thread *thread)
{
    if (!history_is_strict())
        return;
    enum call_state call = thread->program.call.state;
    check_always(supervisor, thread);
    require(thread, !has_jobs(thread) || thread->stop == STOP_EXIT,
            "a thread that awaits the helper stops anew only if it is killed");
    require(thread, !is_exiting(thread), "a thread does not stop after its exit");
    require(thread,
            !call_is_entered(call) ||
                (thread->stop != STOP_INTERRUPT && thread->stop != STOP_GROUP &&
                 thread->stop != STOP_SIGNAL && thread->stop != STOP_CALL_ENTRY),
            "the exit of a system call is seen if its thread was resumed to see it");
}

void invariants_at_resume(const struct supervisor *supervisor, const struct thread *thread,
                          struct resumption resumption)
{
    if (!history_is_strict())
        return;
    const struct space *space = thread->process->space;
    const struct program_state *program = &thread->program;
    enum call_state call = program->call.state;
    check_always(supervisor, thread);
    require(thread, is_stopped(thread) && !has_jobs(thread),
            "only a stopped thread that the helper has done with is resumed");
    require(thread, thread->registers != REGISTERS_CHANGED, "changed registers are written back");
    require(thread,
            thread->phase == PHASE_NEW || thread->phase == PHASE_BEGUN ||
                thread->phase == PHASE_ENDED,
            "the end probes are fired before a thread goes on from an exec or an exit");
    require(thread,
            space->loaded || is_leaving(thread)
                ? program->context == own_context(supervisor, thread)
                : !program->context || space->kind == SPACE_BYSTANDER,
            "a thread runs with its own context if and only if it may meet ptap's code");
    require(thread, call != CALL_CUT_SHORT && call != CALL_REVEALED,
            "the end of a system call is dealt with before its thread goes on");
    require(thread,
            resumption.way == RESUME_TO_CALL || call == CALL_ENTERED || !call_is_entered(call),
            "a thread stops at the exit of a system call that the supervisor has changed");
    require(thread, resumption.way == RESUME_TO_CALL || !is_leaving(thread),
            "a thread that is leaving ptap's code stops at its report");
    require(thread,
            !space->pausing || resumption.interrupts || thread_must_run(thread) ||
                is_exiting(thread),
            "no thread runs freely during a pause");
    require(thread,
            thread->job_control != JOB_STOPPED || resumption.way == RESUME_LISTEN ||
                resumption.interrupts || is_leaving(thread),
            "a thread that job control has stopped does not run freely");
    require(thread,
            !thread->due_signal || thread->stop == STOP_SIGNAL || thread->stop == STOP_CALL_EXIT,
            "a signal is passed only at a stop where the kernel takes it");
}

void invariants_when_idle(const struct supervisor *supervisor)
{
    if (!history_is_strict())
        return;
    VECTOR_EACH (space, &supervisor->spaces)
        VECTOR_EACH (member, &(*space)->threads) {
            const struct thread *thread = *member;
            check_always(supervisor, thread);
            require(thread, thread->process->space == *space, "a thread is in its process's space");
            require(thread, thread->run != THREAD_STOPPED, "every stop has been dealt with");
            require(thread, thread->run != THREAD_PARKED || (*space)->pausing,
                    "a thread is parked only during a pause");
            require(thread,
                    has_jobs(thread) || (thread->run != THREAD_AWAITING_HELPER && !is_gone(thread)),
                    "a thread waits for the helper only while that owes it an answer");
            require(thread,
                    !(*space)->pausing || (*space)->update_due || is_releasing(*space) ||
                        is_exiting(thread) || is_gone(thread) || task_is_dying(thread->tid),
                    "a pause ends with an update or a release, so one of them is due");
        }
}
