/* A task's way through the kernel, one step at a time. Between any two steps, other tasks and the
   supervisor may run. */
#include "testsuite/simulation/model.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

void model_begin_call(struct model_task *task, long number)
{
    model_log("%d makes call %ld", task->tid, number);
    machine_set_call_number(&task->registers, number);
    machine_set_call_result(&task->registers, -ENOSYS);
    task->point = AT_CALL;
    task->is_nudged = false;
    if (task->stops_at_calls)
        model_trap(task, SYSCALL_STOP, 0);
}

static void end_call(struct model_task *task, long result)
{
    machine_set_call_result(&task->registers, result);
    task->is_nudged |= machine_call_will_restart(&task->registers);
    task->point = AT_USER;
    if (task->stops_at_calls)
        model_trap(task, SYSCALL_STOP, 0);
}

/* Some of these sleeps outlast the patience of a pause, and a few that of a writing. */
static void fall_asleep(struct model_task *task, enum model_point point)
{
    task->point = point;
    unsigned longest = model_choose(16) ? 4 : model_choose(8) ? 500 : LONGEST_SLEEP;
    task->wake_time = model.now + MILLISECONDS(model_choose(longest));
}

static void begin_clone(struct model_task *task)
{
    task->clone_is_traced = task->is_traced;
    task->forked = *task->memory;
    if (model_has_signal(task))
        end_call(task, MACHINE_RESTART_ALWAYS);
    else
        fall_asleep(task, AT_CLONE);
}

static void finish_clone(struct model_task *task)
{
    uint64_t flags = machine_call_argument(&task->registers, 0);
    if (task->is_killed || model.task_count == MOST_TASKS) {
        end_call(task, -EAGAIN);
        return;
    }
    struct model_task *child = model_clone(task, flags);
    task->event_message = child->tid;
    task->vfork_child = flags & CLONE_VFORK ? child : NULL;
    task->point = flags & CLONE_VFORK ? AT_VFORK : AT_CALL_END;
    if (task->clone_is_traced)
        model_trap(task, SIGTRAP,
                   flags & CLONE_VFORK    ? PTRACE_EVENT_VFORK
                   : flags & CLONE_THREAD ? PTRACE_EVENT_CLONE
                                          : PTRACE_EVENT_FORK);
}

static void make_call(struct model_task *task)
{
    struct model_group *group = task->group;
    switch (task->is_killed ? -1 : machine_call_number(&task->registers)) {
    case SYS_futex:
    case SYS_epoll_pwait:
        fall_asleep(task, AT_SLEEP);
        break;
    case SYS_fsync:
        fall_asleep(task, AT_DISK);
        break;
    case SYS_clone:
        begin_clone(task);
        break;
    case SYS_execve:
        group->execer = task;
        model_kill_others(group, task);
        task->stop_pending = false;
        task->point = AT_DE_THREAD;
        break;
    case SYS_exit_group:
        group->is_exiting = true;
        model_kill_others(group, task);
        model_begin_exit(task);
        break;
    case SYS_exit:
        model_begin_exit(task);
        break;
    case SYS_rt_tgsigqueueinfo:
        model_send(group, task, (const siginfo_t *)machine_call_argument(&task->registers, 3));
        end_call(task, 0);
        break;
    default:
        end_call(task, 0);
    }
}

/* An ignored signal for the whole process can wake one thread and be taken by another, which no
   tracer can wholly hide. The model leaves that race out: the woken thread looks at once. */
static void wake_up(struct model_task *task)
{
    task->wake_time = 0;
    bool restarts = machine_call_number(&task->registers) == SYS_futex;
    end_call(task, !model_has_signal(task) ? 0 : restarts ? MACHINE_RESTART_IF_ASKED : -EINTR);
    if (task->state == MODEL_RUNNABLE)
        model_take_signal(task);
}

/* The kernel restarts a call only on its way through signal delivery. */
static void return_to_user(struct model_task *task)
{
    if (model_take_signal(task))
        return;
    if (task->is_nudged && machine_call_will_restart(&task->registers))
        model_begin_call(task, machine_call_number(&task->registers));
    else
        model_run_instruction(task);
}

bool model_can_run(const struct model_task *task)
{
    if (task->state != MODEL_RUNNABLE)
        return false;
    switch (task->point) {
    case AT_SLEEP:
        return model.now >= task->wake_time || model_has_signal(task);
    case AT_DISK:
    case AT_CLONE:
        return model.now >= task->wake_time;
    case AT_VFORK:
        return !task->vfork_child || task->is_killed;
    case AT_DE_THREAD:
        return task->is_killed || model_is_alone(task);
    default:
        return true;
    }
}

void model_run(struct model_task *task)
{
    switch (task->point) {
    case AT_USER:
        return_to_user(task);
        break;
    case AT_DELIVERY:
        model_deliver(task);
        break;
    case AT_CALL:
        make_call(task);
        break;
    case AT_SLEEP:
        wake_up(task);
        break;
    case AT_CLONE:
        finish_clone(task);
        break;
    case AT_VFORK:
        task->point = AT_CALL_END;
        if (task->clone_is_traced)
            model_trap(task, SIGTRAP, PTRACE_EVENT_VFORK_DONE);
        break;
    case AT_DE_THREAD:
        task->group->execer = NULL;
        task->point = AT_CALL_END;
        if (!task->is_killed)
            model_finish_exec(task);
        break;
    case AT_DISK:
    case AT_CALL_END:
        end_call(task, 0);
        break;
    case AT_EXIT:
        model_finish_exit(task);
        break;
    }
}
