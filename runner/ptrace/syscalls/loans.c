/* A process that another traced process wants to trace. A leak check does that from a child in the
   same memory, and a crash reporter from a child or a debugger. A thread can have only one tracer,
   so the process is lent: it is let go while the borrower's call is put off, and attached to again
   afterwards. The borrower stays traced and is held at its exit, so a program that waits for it
   runs nothing unprobed. To the script it is the same process, which begins and ends once. */
#include "runner/ptrace/parts.h"
#include "runner/ptrace/remote/custody.h"
#include "support/clock.h"

#include <string.h>

#define LOOK_INTERVAL MILLISECONDS(100)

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
    if (space->release_due || space->released)
        return;
    space->release_due = true;
    borrower->borrows_from_within =
        borrower->process->space == space && borrower->process->thread_count == 1;
    struct loan loan = {.was = *process,
                        .facts = *shared_process(supervisor, process),
                        .space_id = space->id,
                        .executable = space->executable,
                        .borrower = borrower->tid,
                        .misses_events =
                            process->running_count > 1 || !borrower->borrows_from_within,
                        .start = clock_nanoseconds()};
    loan.next_look = loan.start + LOOK_INTERVAL;
    memcpy(loan.name, shared_thread(supervisor, wanted)->name, sizeof loan.name);
    VECTOR_PUSH(&supervisor->loans, loan);
}

/* One in which nothing is probed, and whose memory is not opened. */
static struct space *add_bystander_space(struct supervisor *supervisor, pid_t owner)
{
    struct space *space = space_add(supervisor, owner, 0, NULL);
    space->is_bystander = true;
    space->update_due = false;
    return space;
}

bool loans_keep_on_release(struct supervisor *supervisor, struct thread *thread)
{
    struct loan *loan = loan_of(supervisor, thread->process->pid);
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    if (loan && !thread->begin_due)
        VECTOR_PUSH(&loan->threads,
                    {thread->tid, shared->old_frames, shared->old_frames_end, shared->chosen});
    if (!thread->borrows_from_within || thread->process->space->is_bystander ||
        !is_running(&supervisor->run))
        return false;
    process_move(supervisor, thread, add_bystander_space(supervisor, thread->process->pid));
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
        struct ptap_thread *shared = shared_thread(supervisor, thread);
        thread->begin_due = false;
        thread->was_lent = true;
        shared->old_frames = lent->old_frames;
        shared->old_frames_end = lent->old_frames_end;
        shared->chosen = lent->chosen;
    }
    /* It may have confined itself meanwhile. */
    custody_review(supervisor);
}

/* As for a process that was killed outright, the handlers have neither registers nor memory. */
static void report_end(struct supervisor *supervisor, const struct loan *loan)
{
    struct space *space = add_bystander_space(supervisor, loan->was.pid);
    struct process *process = process_add(supervisor, space, loan->was.pid);
    struct thread *thread = thread_add(supervisor, process, loan->was.pid);
    space->executable = loan->executable;
    process->end_due = loan->was.end_due;
    *shared_process(supervisor, process) = loan->facts;
    memcpy(shared_thread(supervisor, thread)->name, loan->name, sizeof loan->name);
    on_death(supervisor, thread);
}

static void take_back(struct supervisor *supervisor, const struct loan *loan)
{
    struct failure failure;
    pid_t pid = loan->was.pid;
    bool is_attached = target_attach_again(supervisor, pid, &failure);
    struct process *process = is_attached ? running_process(supervisor, pid) : NULL;
    if (process)
        carry_on(supervisor, loan, process);
    else
        report_end(supervisor, loan);
    say_note(&supervisor->run, "process %d: lent to process %d for %llu us", pid, loan->borrower,
             (unsigned long long)(clock_nanoseconds() - loan->start) / 1000);
    if (loan->misses_events)
        say_warning(&supervisor->run,
                    "process %d is not probed while a leak check or a crash reporter traces it: "
                    "what its threads do just before and after is missed",
                    pid);
    if (!is_attached && task_goes_on(pid))
        say_warning(&supervisor->run,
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
    if (!loan->holds_borrower && !supervisor->run.command_reaped &&
        (now < loan->next_look ||
         (borrower && (borrower->borrows_from_within || borrower->call.due))))
        return false;
    loan->next_look = now + LOOK_INTERVAL;
    return !is_traced(loan->was.pid);
}

/* Attaching handles events, which may begin other loans. */
void loans_attend(struct supervisor *supervisor)
{
    for (size_t index = supervisor->loans.count; index-- > 0;) {
        struct loan *listed = &supervisor->loans.items[index];
        bool ends = !is_running(&supervisor->run) || is_over(supervisor, listed);
        struct loan loan = *listed;
        listed->holds_borrower = false;
        if (ends) {
            VECTOR_DROP(&supervisor->loans, listed);
            if (is_running(&supervisor->run))
                take_back(supervisor, &loan);
            VECTOR_RELEASE(&loan.threads);
        }
        struct thread *borrower = thread_find(supervisor, loan.borrower);
        if (loan.holds_borrower && borrower && borrower->stopped)
            thread_resume(supervisor, borrower, 0);
    }
}
