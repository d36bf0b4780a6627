/* Taking hold of a process's threads, which run on meanwhile. One of them may call exec. That kills
   the others and waits for their tracer to see them out, with a lock that the next seizing needs.
   So seizing is given up after a moment, and goes on once the reports have been dealt with. */
#include "runner/ptrace/attach/seizing.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/events/lifecycle.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/threads/records.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
              PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC |
              PTRACE_O_TRACEEXIT,
    MOMENT = 5000, /* in microseconds */
    TRIES = 3,
};

/* The kernel starts this call again after any handler, whatever its flags. */
static void on_alarm(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    machine_cancel_own_call(context, SYS_ptrace);
}

static void set_alarms(long period)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    sigprocmask(period ? SIG_UNBLOCK : SIG_BLOCK, &alarms, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period}, {0, period}}, NULL);
}

/* A thread that is ours already was made by one that we hold, and will be reported. */
static bool is_beyond_seizing(pid_t tid)
{
    struct task_status status;
    return !task_read_status(tid, &status, NULL) || status.state == 'Z' || status.state == 'X' ||
           status.tracer == getpid();
}

/* Returns 0 or an error number. An exec gives the first thread's id to another, so what was refused
   may not be what has the id now. */
static int seize(pid_t tid)
{
    int error = EPERM;
    for (int tries = 0; error == EPERM && tries < TRIES; tries++) {
        error = ptrace(PTRACE_SEIZE, tid, 0, OPTIONS) == 0 ? 0 : errno;
        if (error == EPERM && is_beyond_seizing(tid))
            error = ESRCH;
    }
    return error;
}

bool seize_forget_if_replaced(struct supervisor *supervisor, pid_t pid)
{
    struct thread *first = thread_find(supervisor, pid);
    struct task_status status;
    if (!first)
        return false;
    /* The thread that has replaced it may have ended too, and the supervisor hears of neither. */
    if (task_read_status(pid, &status, NULL) ? status.tracer != 0
                                             : tgkill(pid, pid, 0) == 0 || errno != ESRCH)
        return false;
    lifecycle_on_death(supervisor, first);
    return true;
}

static struct process *process_among(const struct supervisor *supervisor,
                                     const struct pids *threads)
{
    VECTOR_EACH (tid, threads) {
        const struct thread *thread = thread_find(supervisor, *tid);
        if (thread)
            return thread->process;
    }
    return NULL;
}

static struct process *add_seized(struct supervisor *supervisor, struct process *process,
                                  const struct seizure *seizure, pid_t tid)
{
    struct task_status status = {0};
    pid_t pid = seizure->pid;
    /* A thread that is traced can vanish only by an exec, which leaves no other. */
    if (!task_read_status(tid, &status, NULL) && tgkill(pid, tid, 0) != 0 && errno == ESRCH) {
        struct thread *first = thread_find(supervisor, pid);
        if (first)
            lifecycle_on_death(supervisor, first);
        process = NULL;
        tid = pid;
        task_read_status(tid, &status, NULL);
    }
    bool is_new = !process;
    if (is_new) {
        process =
            process_add(supervisor, space_add(supervisor, seizure->kind, pid, tid, NULL), pid);
        process->in_target_set = seizure->in_target_set;
        TENANT_EACH (tenant, supervisor, seizure->tenants)
            tenancy_transition(process->space, tenant->number, TENANCY_JOINING);
    }
    if (is_new || space_open_memory(process->space, tid))
        process_describe(supervisor, process, tid);
    if (process->space->memory < 0)
        space_open_memory(process->space, pid);
    review_note_filters(thread_add(supervisor, process, tid), &status);
    return process;
}

int seize_new_threads(struct supervisor *supervisor, const struct seizure *seizure,
                      struct process **process)
{
    pid_t pid = seizure->pid;
    struct pids threads = {0};
    int count = 0, error = 0;
    seize_forget_if_replaced(supervisor, pid);
    task_list_threads(pid, &threads);
    *process = process_among(supervisor, &threads);
    bool has_alarms = false;
    /* The first thread is seized last: once it is traced, ignored signals can wake any thread. */
    for (size_t index = threads.count; index-- > 0 && (!error || error == ESRCH);) {
        if (thread_find(supervisor, threads.items[index]))
            continue;
        if (*process && !has_alarms) {
            set_alarms(MOMENT);
            has_alarms = true;
        }
        if ((error = seize(threads.items[index])) == 0) {
            *process = add_seized(supervisor, *process, seizure, threads.items[index]);
            count++;
        }
    }
    VECTOR_RELEASE(&threads);
    if (has_alarms)
        set_alarms(0);
    if (error != EINTR)
        return !error || error == ESRCH ? count : -1;
    *process = NULL;
    events_wait(supervisor, 0);
    return count + 1;
}

/* Before Linux 6.8 the thread already has the lock that seizing needs. It is then seized as it
   gives that up, late in its exec, and may run a little before it is stopped. */
void seize_held_exec(struct tenant *tenant, struct held_exec held)
{
    struct supervisor *supervisor = tenant->supervisor;
    struct task_status status = {0};
    struct failure failure;
    int error = ESRCH;
    if (task_read_status(held.tid, &status, NULL) && !status.tracer &&
        !thread_find(supervisor, status.pid)) {
        set_alarms(MOMENT);
        error = seize(held.tid);
    }
    execs_let_go(tenant->execs, held);
    bool is_late = error == EINTR;
    if (is_late)
        error = seize(held.tid);
    set_alarms(0);
    if (status.tracer && status.tracer != getpid() && !task_explain_refusal(status.pid, &failure) &&
        task_goes_on(status.pid))
        say_warning(&tenant->run, "%s", failure.message);
    if (error)
        return;
    struct space *space =
        add_seized(supervisor, NULL, &(struct seizure){status.pid, SPACE_ESCORTED, tenant->bit, 0},
                   held.tid)
            ->space;
    space->is_being_replaced = !is_late;
    space->update_due = is_late;
    if (is_late)
        space_begin_pause(supervisor, space);
    tenant->run.late_count += is_late;
}
