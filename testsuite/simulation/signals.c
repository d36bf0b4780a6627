/* Signals and job control, after kernel/signal.c. The programs catch SIGUSR1 and SIGRTMIN, and
   leave every other signal its default action. */
#include "testsuite/simulation/model.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

bool model_is_caught(int signal)
{
    return signal == SIGUSR1 || signal == SIGRTMIN;
}

/* Takes out the first of the lowest signal among `signals`. */
static bool dequeue(struct model_queue *queue, uint64_t signals, siginfo_t *info)
{
    siginfo_t *found = NULL, *end = queue->items + queue->count;
    for (siginfo_t *item = queue->items; item < end; item++)
        if (signals & BIT(item->si_signo) && (!found || item->si_signo < found->si_signo))
            found = item;
    if (!found)
        return false;
    *info = *found;
    memmove(found, found + 1, (end - found - 1) * sizeof *found);
    queue->count--;
    return true;
}

static bool has_any(const struct model_queue *queue, uint64_t signals)
{
    for (unsigned index = 0; index < queue->count; index++)
        if (signals & BIT(queue->items[index].si_signo))
            return true;
    return false;
}

static void flush(struct model_group *group, int signal)
{
    siginfo_t dropped;
    dequeue(&group->pending, BIT(signal), &dropped);
    TASK_EACH (task)
        if (task->group == group)
            dequeue(&task->pending, BIT(signal), &dropped);
}

/* ptrace_trap_notify() */
static void notify(struct model_task *task)
{
    task->trap_notify = task->is_traced;
    if (task->state == MODEL_LISTENING)
        task->state = MODEL_RUNNABLE;
}

static void continue_group(struct model_group *group)
{
    flush(group, SIGSTOP);
    group->is_stopped = false;
    TASK_EACH (task)
        if (task->group == group) {
            task->stop_pending = task->stop_dequeued = false;
            notify(task);
            if (task->state == MODEL_STOPPED)
                task->state = MODEL_RUNNABLE;
        }
}

/* With no task, the signal is for the whole process. */
void model_send(struct model_group *group, struct model_task *task, const siginfo_t *info)
{
    int signal = info->si_signo;
    struct model_queue *queue = task ? &task->pending : &group->pending;
    const struct model_task *addressee = task ? task : model_find(group->pid);
    if (group->is_exiting)
        return;
    model_log("signal %d is sent to %s %d", signal, task ? "thread" : "process", addressee->tid);
    if (signal == SIGKILL) {
        group->is_exiting = true;
        model_kill_others(group, NULL);
        return;
    }
    if (signal == SIGCONT)
        continue_group(group);
    if (signal == SIGSTOP)
        flush(group, SIGCONT);
    bool is_ignored = signal != SIGSTOP && !model_is_caught(signal) && !addressee->is_traced &&
                      !(addressee->mask & BIT(signal));
    if (is_ignored || (signal < SIGRTMIN && has_any(queue, BIT(signal))))
        return;
    /* While its first thread is traced, a process is sent the signals that it ignores. Those can
       wake a thread that has not been seized yet or has been detached, and no tracer can help it.
     */
    if (!task && addressee->is_traced)
        TASK_EACH (other)
            other->may_see_eintr |= other->group == group && !other->is_traced;
    model_require(queue->count < COUNT_OF(queue->items), addressee->tid, "signals do not pile up");
    queue->items[queue->count++] = *info;
}

bool model_has_signal(const struct model_task *task)
{
    return task->is_killed || task->stop_pending || task->trap_stop || task->trap_notify ||
           has_any(&task->pending, ~task->mask) || has_any(&task->group->pending, ~task->mask);
}

/* do_signal_stop(): a SIGCONT since the signal was taken from the queue has cancelled it. */
static void stop_group(struct model_task *first)
{
    if (!first->stop_dequeued || first->group->is_exiting || first->group->execer)
        return;
    model_log("process %d stops", first->group->pid);
    first->group->is_stopped = true;
    TASK_EACH (task)
        if (task->group == first->group && task->state != MODEL_STOPPED) {
            task->stop_pending = task->may_see_eintr = true;
            notify(task);
        }
}

static void run_signal_handler(struct model_task *task)
{
    struct machine *registers = &task->registers;
    model_require(machine_pc(registers) == PROGRAM_PC && machine_sp(registers) == PROGRAM_SP &&
                      task->mask == task->own_mask,
                  task->tid, "a signal handler sees the program's own registers and mask");
    model_require(!task->memory->is_being_written || script_passes_by(task), task->tid,
                  "nothing runs during a pause");
    ledger_deliver(task, &task->info);
    task->may_see_eintr = true;
    if (machine_call_will_restart(registers) &&
        machine_call_result(registers) != MACHINE_RESTART_ALWAYS)
        machine_set_call_result(registers, -EINTR);
}

/* The tracer may have taken the signal away, changed it or blocked it. */
void model_deliver(struct model_task *task)
{
    int signal = task->info.si_signo;
    task->point = AT_USER;
    if (!signal || task->is_killed)
        return;
    if (task->mask & BIT(signal))
        model_send(task->group, task, &task->info);
    else if (signal == SIGSTOP)
        stop_group(task);
    else if (model_is_caught(signal))
        run_signal_handler(task);
}

/* One round of get_signal(). */
bool model_take_signal(struct model_task *task)
{
    if (!model_has_signal(task))
        return false;
    task->is_nudged = true;
    if (task->is_killed) {
        task->is_killed = false;
        model_begin_exit(task);
    } else if (task->stop_pending && !task->is_traced) {
        task->stop_pending = false;
        task->state = MODEL_STOPPED;
    } else if (task->stop_pending || task->trap_stop || task->trap_notify) {
        model_trap(task, task->group->is_stopped ? SIGSTOP : SIGTRAP, PTRACE_EVENT_STOP);
    } else {
        if (!dequeue(&task->pending, ~task->mask, &task->info))
            dequeue(&task->group->pending, ~task->mask, &task->info);
        task->stop_dequeued = true;
        task->point = AT_DELIVERY;
        if (task->is_traced)
            model_trap(task, task->info.si_signo, 0);
        else
            model_deliver(task);
    }
    return true;
}
