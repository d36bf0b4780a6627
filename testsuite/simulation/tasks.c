/* The birth, the ptrace stops and the death of tasks. */
#include "testsuite/simulation/model.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static struct model_group groups[MOST_TASKS];

struct model_task *model_find(pid_t tid)
{
    TASK_EACH (task)
        if (task->tid == tid)
            return task;
    return NULL;
}

unsigned model_count_live(const struct model_group *group)
{
    unsigned count = 0;
    TASK_EACH (task)
        count += task->state != MODEL_ZOMBIE && (!group || task->group == group);
    return count;
}

bool model_is_dying(const struct model_task *task)
{
    return task->is_killed || task->point == AT_EXIT;
}

static struct model_memory *new_memory(const struct model_memory *original)
{
    struct model_memory *memory = memory_allocate(sizeof *memory);
    if (original)
        *memory = (struct model_memory){original->has_commons, original->has_patches, false};
    return memory;
}

static void start_program(struct model_task *task)
{
    task->memory = new_memory(NULL);
    task->registers = (struct machine){0};
    machine_move(&task->registers, PROGRAM_PC, PROGRAM_SP);
    task->has_begin_probe = false;
}

/* With no creator, it makes the first process. */
struct model_task *model_clone(struct model_task *creator, uint64_t flags)
{
    unsigned index = model.task_count++;
    struct model_task *task = &model.tasks[index];
    *task = (struct model_task){.tid = FIRST_TID + index, .group = &groups[index], .own_call = -1};
    task->group->pid = task->tid;
    if (!creator) {
        start_program(task);
        machine_set_call_number(&task->registers, -1);
        return task;
    }
    task->group->has_changed_user = creator->group->has_changed_user;
    task->group = flags & CLONE_THREAD ? creator->group : task->group;
    task->parent = flags & CLONE_THREAD ? creator->parent : creator->group->pid;
    task->memory = flags & CLONE_VM ? creator->memory : new_memory(&creator->forked);
    task->registers = creator->registers;
    machine_set_call_result(&task->registers, 0);
    task->mask = creator->mask;
    task->own_mask = creator->own_mask;
    task->is_traced = task->trap_stop = creator->clone_is_traced && creator->is_traced;
    task->stop_pending = task->group->is_stopped;
    model_log("%d creates %d, flags %#llx", creator->tid, task->tid, (unsigned long long)flags);
    return task;
}

/* ptrace_stop(): any stop cancels an interrupt, and a task that has been killed makes none. */
void model_trap(struct model_task *task, int signal, int event)
{
    if (!task->is_traced || task->is_killed)
        return;
    task->state = MODEL_TRAPPED;
    task->status = W_STOPCODE(signal | event << 8);
    task->is_collected = task->trap_stop = false;
    if (event == PTRACE_EVENT_STOP)
        task->trap_notify = task->stop_pending = false;
    model.sigchld = model.sigchld ?: task->tid;
    model_log("%d traps: signal %d, event %d", task->tid, signal, event);
}

/* zap_other_threads(): this ends even the stop at an exit. */
void model_kill_others(struct model_group *group, const struct model_task *spared)
{
    group->is_stopped = false;
    TASK_EACH (task)
        if (task->group == group && task != spared && task->state != MODEL_ZOMBIE) {
            task->is_killed = true;
            task->state = MODEL_RUNNABLE;
        }
}

void model_begin_exit(struct model_task *task)
{
    task->point = AT_EXIT;
    model_trap(task, SIGTRAP, PTRACE_EVENT_EXIT);
}

static void release_vfork_parent(const struct model_task *child)
{
    TASK_EACH (task)
        if (task->vfork_child == child)
            task->vfork_child = NULL;
}

/* The first thread's death is not reported while the process has any other. */
bool model_can_be_reaped(const struct model_task *task)
{
    if (task->state != MODEL_ZOMBIE)
        return false;
    TASK_EACH (other)
        if (task->tid == task->group->pid && other->group == task->group && other != task)
            return false;
    return true;
}

void model_reap(struct model_task *task)
{
    struct model_task *leader = model_find(task->group->pid);
    task->state = MODEL_DEAD;
    if (model_can_be_reaped(leader) && leader->is_traced)
        model.sigchld = model.sigchld ?: leader->tid;
    else if (model_can_be_reaped(leader))
        leader->state = MODEL_DEAD;
}

void model_finish_exit(struct model_task *task)
{
    model_log("%d is a zombie", task->tid);
    release_vfork_parent(task);
    task->memory = NULL;
    task->state = MODEL_ZOMBIE;
    ledger_excuse(task->group, model_count_live(task->group) ? task : NULL);
    if (task->is_traced)
        model.sigchld = model.sigchld ?: task->tid;
    if (!task->is_traced && model_can_be_reaped(task))
        model_reap(task);
}

/* de_thread() waits until the tracer has reaped all other threads but the first. */
bool model_is_alone(const struct model_task *task)
{
    TASK_EACH (other)
        if (other->group == task->group && other != task &&
            (other->state != MODEL_ZOMBIE || other->tid != task->group->pid))
            return false;
    return true;
}

/* The caller takes the first thread's id, and that thread vanishes with no report. */
void model_finish_exec(struct model_task *task)
{
    struct model_task *leader = model_find(task->group->pid);
    model_log("%d has called exec, and is %d", task->tid, task->group->pid);
    if (leader != task)
        leader->state = MODEL_DEAD;
    task->has_replaced_leader = leader != task;
    task->event_message = task->tid;
    task->tid = task->group->pid;
    long number = machine_call_number(&task->registers);
    release_vfork_parent(task);
    start_program(task);
    machine_set_call_number(&task->registers, number);
    ledger_excuse(task->group, NULL);
    model_trap(task, SIGTRAP, PTRACE_EVENT_EXEC);
}
