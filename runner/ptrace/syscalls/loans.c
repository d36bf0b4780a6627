/* The start of a loan. Its end needs an attach, and is in runner/ptrace/attach/reclaim.c. */
#include "runner/ptrace/syscalls/loans.h"

#include "runner/ptrace/space/spaces.h"

#include <string.h>

static struct loan *loan_of(const struct supervisor *supervisor, pid_t pid)
{
    VECTOR_EACH (loan, &supervisor->loans)
        if (loan->was.pid == pid)
            return loan;
    return NULL;
}

bool loans_have(const struct supervisor *supervisor, pid_t pid)
{
    return loan_of(supervisor, pid);
}

void loans_begin(struct supervisor *supervisor, struct thread *wanted, struct thread *borrower)
{
    struct process *process = wanted->process;
    struct space *space = process->space;
    if (is_releasing(space))
        return;
    space_ask_release(space);
    bool is_within = borrower->process->space == space && borrower->process->thread_count == 1;
    borrower->program.call.stops &= ~CALL_STOPS_FOR_BORROWING;
    borrower->program.call.stops |= is_within ? CALL_STOPS_FOR_BORROWING : 0;
    struct loan loan = {.was = *process,
                        .facts = *shared_process(supervisor, process),
                        .space_id = space->id,
                        .executable = space->executable,
                        .borrower = borrower->tid,
                        .misses_events = process->running_count > 1 || !is_within,
                        .start = clock_nanoseconds()};
    loan.next_look = loan.start + LOAN_LOOK_INTERVAL;
    memcpy(loan.name, shared_thread(supervisor, wanted)->name, sizeof loan.name);
    VECTOR_PUSH(&supervisor->loans, loan);
}

bool loans_keep_on_release(struct supervisor *supervisor, struct thread *thread)
{
    struct loan *loan = loan_of(supervisor, thread->process->pid);
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    if (loan && thread->phase != PHASE_NEW)
        VECTOR_PUSH(&loan->threads,
                    {thread->tid, shared->old_frames, shared->old_frames_end, shared->chosen});
    if (!(thread->program.call.stops & CALL_STOPS_FOR_BORROWING) ||
        thread->process->space->kind == SPACE_BYSTANDER || !is_running(&supervisor->run))
        return false;
    process_move(supervisor, thread,
                 space_add(supervisor, SPACE_BYSTANDER, thread->process->pid, 0, NULL));
    return true;
}

bool loans_hold_at_exit(struct supervisor *supervisor, const struct thread *thread)
{
    bool holds = false;
    VECTOR_EACH (loan, &supervisor->loans)
        if (loan->borrower == thread->tid && !holds)
            holds = loan->holds_borrower = true;
    return holds;
}
