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
                        .tenants = space_tenants(space),
                        .space_id = space->id,
                        .borrower = borrower->tid,
                        .misses_events = process->running_count > 1 || !is_within,
                        .start = clock_nanoseconds()};
    loan.next_look = loan.start + LOAN_LOOK_INTERVAL;
    TENANT_EACH (tenant, supervisor, loan.tenants) {
        loan.known_to[tenant->number].facts = *tenant_process(tenant, process);
        loan.known_to[tenant->number].executable = space->tenancies[tenant->number].executable;
        memcpy(loan.known_to[tenant->number].name, tenant_thread(tenant, wanted)->name,
               PTAP_TASK_NAME_SIZE);
    }
    VECTOR_PUSH(&supervisor->loans, loan);
}

bool loans_keep_on_release(struct supervisor *supervisor, struct thread *thread)
{
    struct loan *loan = loan_of(supervisor, thread->process->pid);
    const struct space *space = thread->process->space;
    struct lent_thread lent = {.tid = thread->tid};
    if (loan && thread->phase != PHASE_NEW) {
        TENANT_EACH (tenant, supervisor, loan->tenants) {
            lent.chosen |= tenant_thread(tenant, thread)->chosen ? tenant->bit : 0;
            lent.old_frames[tenant->number] =
                (struct ptap_range){tenant_thread(tenant, thread)->old_frames,
                                    tenant_thread(tenant, thread)->old_frames_end};
        }
        VECTOR_PUSH(&loan->threads, lent);
    }
    if (!(thread->program.call.stops & CALL_STOPS_FOR_BORROWING) ||
        space->kind == SPACE_BYSTANDER || !(running_tenants(supervisor) & space_tenants(space)))
        return false;
    struct space *bystander = space_add(supervisor, SPACE_BYSTANDER, thread->process->pid, 0, NULL);
    space_succeed(bystander, space);
    process_move(supervisor, thread, bystander);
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
