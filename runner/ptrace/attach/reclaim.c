/* The end of a loan: finding that the borrower has done, and attaching again. */
#include "runner/ptrace/attach/reclaim.h"

#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/events/lifecycle.h"
#include "runner/ptrace/events/resume.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"

#include <string.h>

static struct process *running_process(const struct supervisor *supervisor, pid_t pid)
{
    VECTOR_EACH (thread, &supervisor->threads)
        if ((*thread)->process->pid == pid && (*thread)->process->running_count)
            return (*thread)->process;
    return NULL;
}

static void carry_on(struct supervisor *supervisor, const struct loan *loan,
                     struct process *process)
{
    process->space->id = loan->space_id;
    process->in_target_set = loan->was.in_target_set;
    process->end_due = loan->was.end_due;
    if (loan->was.filtering.any)
        process->filtering = loan->was.filtering;
    process_describe(supervisor, process, space_task(process->space));
    VECTOR_EACH (lent, &loan->threads) {
        struct thread *thread = thread_find(supervisor, lent->tid);
        if (!thread || thread->process != process)
            continue;
        if (thread->phase == PHASE_NEW)
            phase_transition(thread, PHASE_BEGUN);
        thread->program.begun = thread->program.keeps_old_frames = loan->tenants;
        TENANT_EACH (tenant, supervisor, loan->tenants) {
            tenant_thread(tenant, thread)->old_frames = lent->old_frames[tenant->number].start;
            tenant_thread(tenant, thread)->old_frames_end = lent->old_frames[tenant->number].end;
            tenant_thread(tenant, thread)->chosen = (lent->chosen & tenant->bit) != 0;
        }
    }
    /* The process may have confined itself meanwhile. */
    helpers_review(supervisor);
}

/* As for a process that was killed outright, the handlers have neither registers nor memory. */
static void report_end(struct supervisor *supervisor, const struct loan *loan)
{
    struct space *space = space_add(supervisor, SPACE_BYSTANDER, loan->was.pid, 0, NULL);
    struct process *process = process_add(supervisor, space, loan->was.pid);
    struct thread *thread = thread_add(supervisor, process, loan->was.pid);
    process->end_due = loan->was.end_due;
    TENANT_EACH (tenant, supervisor, loan->tenants) {
        tenancy_transition(space, tenant->number, TENANCY_ACTIVE);
        space->tenancies[tenant->number].executable = loan->known_to[tenant->number].executable;
        *tenant_process(tenant, process) = loan->known_to[tenant->number].facts;
        memcpy(tenant_thread(tenant, thread)->name, loan->known_to[tenant->number].name,
               PTAP_TASK_NAME_SIZE);
    }
    lifecycle_on_death(supervisor, thread);
}

static void take_back(struct supervisor *supervisor, const struct loan *loan)
{
    struct failure failure;
    pid_t pid = loan->was.pid;
    bool is_attached = target_attach_again(supervisor, loan->tenants, pid, &failure);
    struct process *process = is_attached ? running_process(supervisor, pid) : NULL;
    if (process)
        carry_on(supervisor, loan, process);
    else
        report_end(supervisor, loan);
    say_to(supervisor, loan->tenants, say_note, "process %d: lent to process %d for %llu us", pid,
           loan->borrower, (unsigned long long)(clock_nanoseconds() - loan->start) / 1000);
    if (loan->misses_events)
        say_to(supervisor, loan->tenants, say_warning,
               "process %d is not probed while a leak check or a crash reporter traces it: "
               "what its threads do just before and after is missed",
               pid);
    if (!is_attached && task_goes_on(pid))
        say_to(supervisor, loan->tenants, say_warning,
               "process %d is taken to have ended after a leak check or the like, "
               "since it cannot be traced again: %s",
               pid, failure.message);
}

static bool is_traced(pid_t pid)
{
    struct pids threads = {0};
    struct task_status status;
    bool found = false;
    task_list_threads(pid, &threads);
    VECTOR_EACH (tid, &threads)
        found = found || (task_read_status(*tid, &status, NULL) && status.tracer);
    VECTOR_RELEASE(&threads);
    return found;
}

/* A borrower in the same memory must end first, since the probes would crash it. Any other may
   detach and go on, once it has made the call that was put off. */
static bool is_over(const struct supervisor *supervisor, struct loan *loan)
{
    const struct thread *borrower = thread_find(supervisor, loan->borrower);
    uint64_t now = clock_nanoseconds();
    if (running_process(supervisor, loan->was.pid))
        return false;
    if (!borrower && !task_lives_on(loan->borrower))
        return true;
    if (!loan->holds_borrower && !primary_of(supervisor)->run.command_reaped &&
        (now < loan->next_look ||
         (borrower && (borrower->program.call.stops & CALL_STOPS_FOR_BORROWING ||
                       borrower->program.call.announcements))))
        return false;
    loan->next_look = now + LOAN_LOOK_INTERVAL;
    return !is_traced(loan->was.pid);
}

/* Attaching handles events, which may begin other loans. */
void reclaim_loans(struct supervisor *supervisor)
{
    for (size_t index = supervisor->loans.count; index-- > 0;) {
        struct loan *listed = &supervisor->loans.items[index];
        listed->tenants &= running_tenants(supervisor);
        listed->was.in_target_set &= listed->tenants;
        listed->was.end_due &= listed->tenants;
        bool ends = !listed->tenants || is_over(supervisor, listed);
        struct loan loan = *listed;
        listed->holds_borrower = false;
        if (ends) {
            VECTOR_DROP(&supervisor->loans, listed);
            if (loan.tenants)
                take_back(supervisor, &loan);
            VECTOR_RELEASE(&loan.threads);
        }
        struct thread *borrower = thread_find(supervisor, loan.borrower);
        if (loan.holds_borrower && borrower && borrower->run == THREAD_HELD_AT_EXIT)
            thread_resume(supervisor, borrower, 0);
    }
}
