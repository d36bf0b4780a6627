/* ptrace() and tgkill(), after kernel/ptrace.c. */
#include "testsuite/simulation/model.h"
#include "testsuite/simulation/wrapped.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEPS_UNTIL_ALARM = 200,
};

static long refuse(int error)
{
    errno = error;
    return -1;
}

/* It waits for an exec in the process to end, or for the supervisor's alarm. */
static long seize(pid_t tid)
{
    struct model_task *task = model_find(tid);
    for (int steps = 0; task && task->group->execer; steps++) {
        if (steps == STEPS_UNTIL_ALARM)
            return refuse(EINTR);
        driver_step();
    }
    if (!task)
        return refuse(ESRCH);
    if (task->is_traced || task->state >= MODEL_ZOMBIE)
        return refuse(EPERM);
    model_log("%d is seized", task->tid);
    task->is_traced = true;
    if (task->state == MODEL_STOPPED) {
        task->state = MODEL_RUNNABLE;
        task->trap_stop = true;
    }
    return 0;
}

static long interrupt(pid_t tid)
{
    struct model_task *task = model_find(tid);
    if (!task || !task->is_traced)
        return refuse(ESRCH);
    model_log("%d is interrupted", tid);
    task->trap_stop = true;
    if (task->state == MODEL_LISTENING)
        task->state = MODEL_RUNNABLE;
    return 0;
}

/* Only SIGKILL can take a task out of a stop behind the supervisor's back. */
static struct model_task *find_trapped(pid_t tid)
{
    struct model_task *task = model_find(tid);
    /* looks_like_a_spurious_pid(): the request is meant for the thread that an exec has replaced.
     */
    if (task && task->state == MODEL_TRAPPED &&
        !(task->has_replaced_leader && task->status >> 16 == PTRACE_EVENT_EXEC))
        return task;
    model_require(!task || model_is_dying(task) || task->has_replaced_leader, tid,
                  "requests are made only of a thread that is stopped");
    errno = ESRCH;
    return NULL;
}

static void resume(struct model_task *task, enum __ptrace_request request, int signal)
{
    model_log("%d is resumed: request %d, signal %d", task->tid, request, signal);
    task->state = MODEL_RUNNABLE;
    task->stops_at_calls = request == PTRACE_SYSCALL;
    if (task->point == AT_DELIVERY && signal != task->info.si_signo)
        task->info = (siginfo_t){.si_signo = signal, .si_code = SI_USER};
    else if (signal && task->status == W_STOPCODE(SYSCALL_STOP))
        model_send(task->group, task, &(siginfo_t){.si_signo = signal, .si_code = SI_KERNEL});
    if (request != PTRACE_DETACH)
        return;
    model_require(!machine_context(&task->registers) || model_is_dying(task) ||
                      script_passes_by(task),
                  task->tid, "a thread is detached with no context of its own");
    task->is_traced = task->trap_stop = task->trap_notify = false;
    task->stop_pending = task->group->is_stopped;
    task->is_nudged = true;
}

static void listen_in_stop(struct model_task *task)
{
    model_require(task->status >> 16 == PTRACE_EVENT_STOP || task->point == AT_EXIT, task->tid,
                  "PTRACE_LISTEN is for a group stop");
    if (task->point != AT_EXIT)
        task->state = task->trap_notify ? MODEL_RUNNABLE : MODEL_LISTENING;
}

static long peek(const struct model_task *task, const struct __ptrace_peeksiginfo_args *which,
                 siginfo_t *infos)
{
    const struct model_queue *queue =
        which->flags & PTRACE_PEEKSIGINFO_SHARED ? &task->group->pending : &task->pending;
    long count = 0;
    for (; count < which->nr && which->off + count < queue->count; count++)
        infos[count] = queue->items[which->off + count];
    return count;
}

static void describe_call(const struct model_task *task, struct __ptrace_syscall_info *info)
{
    if (task->status != W_STOPCODE(SYSCALL_STOP)) {
        info->op = PTRACE_SYSCALL_INFO_NONE;
    } else if (task->point == AT_CALL) {
        info->op = PTRACE_SYSCALL_INFO_ENTRY;
        info->entry.nr = machine_call_number(&task->registers);
    } else {
        info->op = PTRACE_SYSCALL_INFO_EXIT;
        info->exit.rval = machine_call_result(&task->registers);
    }
}

long __wrap_ptrace(enum __ptrace_request request, pid_t tid, void *address, void *data)
{
    driver_interleave();
    if (request == PTRACE_SEIZE || request == PTRACE_INTERRUPT)
        return request == PTRACE_SEIZE ? seize(tid) : interrupt(tid);
    struct model_task *task = find_trapped(tid);
    if (!task)
        return -1;
    switch (request) {
    case PTRACE_CONT:
    case PTRACE_SYSCALL:
    case PTRACE_DETACH:
        resume(task, request, (int)(intptr_t)data);
        break;
    case PTRACE_LISTEN:
        listen_in_stop(task);
        break;
    case PTRACE_GETEVENTMSG:
        *(unsigned long *)data = task->point == AT_EXIT ? 0 : task->event_message;
        break;
    case PTRACE_GETSIGINFO:
        *(siginfo_t *)data = task->point == AT_DELIVERY
                                 ? task->info
                                 : (siginfo_t){.si_signo = SIGTRAP, .si_code = task->status >> 8};
        break;
    case PTRACE_SETSIGINFO:
        task->info = *(siginfo_t *)data;
        break;
    case PTRACE_GETSIGMASK:
        *(uint64_t *)data = task->mask;
        break;
    case PTRACE_SETSIGMASK:
        task->mask = *(uint64_t *)data & ~(BIT(SIGKILL) | BIT(SIGSTOP));
        break;
    case PTRACE_PEEKSIGINFO:
        return peek(task, address, data);
    case PTRACE_GET_SYSCALL_INFO:
        describe_call(task, data);
        break;
    default:
        model_require(false, tid, "the model knows every request that the supervisor makes");
    }
    return 0;
}

bool machine_read(pid_t thread, struct machine *machine)
{
    driver_interleave();
    const struct model_task *task = find_trapped(thread);
    if (task)
        *machine = task->registers;
    return task;
}

bool machine_write(pid_t thread, const struct machine *machine)
{
    driver_interleave();
    struct model_task *task = find_trapped(thread);
    if (task)
        task->registers = *machine;
    return task;
}

int __wrap_tgkill(pid_t pid, pid_t tid, int signal)
{
    driver_interleave();
    struct model_task *task = model_find(tid);
    siginfo_t info = {.si_signo = signal, .si_code = SI_TKILL};
    info.si_pid = getpid();
    if (!task || task->group->pid != pid)
        return (int)refuse(ESRCH);
    if (signal)
        model_send(task->group, task, &info);
    return 0;
}
