/* What /proc says of the model's tasks, in place of support/proc/task.c and of the credentials. */
#include "testsuite/simulation/model.h"

#include <unistd.h>

static const struct model_task *look_up(pid_t tid)
{
    driver_interleave();
    return model_find(tid);
}

static char state_letter(const struct model_task *task)
{
    if (task->state != MODEL_RUNNABLE)
        return task->state == MODEL_ZOMBIE ? 'Z' : task->state == MODEL_STOPPED ? 'T' : 't';
    return model_can_run(task) ? 'R' : task->point == AT_SLEEP ? 'S' : 'D';
}

bool task_read_status(pid_t tid, struct task_status *status, struct gids *groups)
{
    const struct model_task *task = look_up(tid);
    (void)groups;
    if (task)
        *status = (struct task_status){.state = state_letter(task),
                                       .pid = task->group->pid,
                                       .parent = task->parent,
                                       .tracer = task->is_traced ? getpid() : 0,
                                       .inner_pid = task->group->pid,
                                       .inner_tid = tid,
                                       .uids = {task->group->has_changed_user},
                                       .handled_signals = BIT(SIGUSR1) | BIT(SIGRTMIN),
                                       .caught_signals = BIT(SIGUSR1) | BIT(SIGRTMIN)};
    return task;
}

void task_list_threads(pid_t pid, struct pids *threads)
{
    if (look_up(pid))
        VECTOR_PUSH(threads, pid);
    TASK_EACH (task)
        if (task->group->pid == pid && task->tid != pid)
            VECTOR_PUSH(threads, task->tid);
}

void task_list_children(pid_t thread, struct pids *children)
{
    const struct model_task *parent = look_up(thread);
    TASK_EACH (task)
        if (parent && task->parent == parent->group->pid && task->tid == task->group->pid)
            VECTOR_PUSH(children, task->tid);
}

bool task_is_dying(pid_t thread)
{
    const struct model_task *task = look_up(thread);
    return task && model_is_dying(task);
}

bool task_lives_on(pid_t thread)
{
    const struct model_task *task = look_up(thread);
    return task && !model_is_dying(task);
}

pid_t task_live_thread(pid_t pid)
{
    TASK_EACH (task)
        if (task->group->pid == pid && task->state != MODEL_ZOMBIE)
            return task->tid;
    return 0;
}

bool task_goes_on(pid_t pid)
{
    TASK_EACH (task)
        if (task->group->pid == pid && !model_is_dying(task))
            return true;
    return false;
}

long task_call_number(pid_t thread)
{
    const struct model_task *task = look_up(thread);
    if (!task || task->state == MODEL_ZOMBIE)
        return -1;
    return model_can_run(task) ? TASK_IS_RUNNING : machine_call_number(&task->registers);
}

bool task_shares_memory(pid_t tid, pid_t other)
{
    const struct model_task *task = look_up(tid), *sharer = model_find(other);
    return task && sharer && task->memory && task->memory == sharer->memory;
}

bool task_explain_refusal(pid_t pid, struct failure *failure)
{
    if (model.supervisor && model.now > START_TIME + patience_with_clones(model.supervisor))
        return fail(failure, "process %d has outlasted the patience of an attach", pid);
    return fail(failure, "process %d %s", pid, task_goes_on(pid) ? "is refused" : "has gone");
}

bool task_check_traceable(pid_t pid, struct failure *failure)
{
    return task_live_thread(pid) || task_explain_refusal(pid, failure);
}

bool credentials_match(const struct credentials *credentials, pid_t task,
                       const struct task_status *status, struct failure *failure)
{
    (void)credentials, (void)task;
    return !status->uids[0] || fail(failure, "another user's");
}
