#include "runtime/kernel/probes/lifecycle.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/perf.h"
#include "runtime/kernel/probes/returns.h"
#include "runtime/kernel/probes/watchpoints.h"
#include "runtime/kernel/processes/images.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/workers.h"

#include <linux/pid_namespace.h>

static void forget_address_space(struct ptap_process *process)
{
    spin_lock(&process->lock);
    struct ptap_counted_image *image = process->image;
    WRITE_ONCE(process->image, NULL);
    memset(process->watchpoints, 0, sizeof process->watchpoints);
    spin_unlock(&process->lock);
    if (image)
        ptap_image_put(image);
    ptap_notes_release(process);
    xa_destroy(&process->ended);
}

static void put_process(struct ptap_process *process)
{
    if (!refcount_dec_and_test(&process->references))
        return;
    forget_address_space(process);
    if (process->program)
        fput(process->program);
    put_pid(process->pid);
    kfree_rcu(process, rcu);
}

/* Returns the record, which may be one that was there; or NULL if the process is dying. */
static struct ptap_process *add_process(struct task_struct *task, bool in_target_set)
{
    struct ptap_process *process = kzalloc(sizeof *process, GFP_ATOMIC | __GFP_NOWARN);
    if (!process) {
        atomic64_inc(&ptap_run.missed);
        return NULL;
    }
    refcount_set(&process->references, 1);
    spin_lock_init(&process->lock);
    xa_init(&process->ended);
    process->pid = get_pid(task_tgid(task));
    process->number = pid_nr_ns(process->pid, ptap_run.pid_namespace);
    process->parent_number = task_ppid_nr_ns(task, ptap_run.pid_namespace);
    process->in_target_set = in_target_set;
    process->launching = process->pid == ptap_run.target && ptap_run.configuration.launches;
    ptap_process_learn_program(process, task);
    struct ptap_process *entered = ptap_process_insert(process, task);
    if (entered != process)
        put_process(process);
    return entered;
}

void ptap_lifecycle_start(void)
{
    ptap_processes_choose();
    struct task_struct *task;
    rcu_read_lock();
    for_each_process(task)
    {
        bool is_target = ptap_is_target(task);
        if (is_target || ptap_is_chosen(task))
            add_process(task, is_target);
    }
    rcu_read_unlock();
}

static void begin_existing_task(struct task_struct *task, struct ptap_process *process)
{
    struct pt_regs registers;
    /* A dead task's stack is freed only after a grace period. */
    rcu_read_lock();
    bool is_asleep =
        READ_ONCE(task->__state) & TASK_INTERRUPTIBLE && !(READ_ONCE(task->flags) & PF_EXITING);
    if (is_asleep)
        registers = *task_pt_regs(task);
    rcu_read_unlock();
    struct ptap_event event = {.task = task,
                               .process = process,
                               .registers = is_asleep ? &registers : NULL,
                               .is_syscall = is_asleep};
    if (!thread_group_leader(task))
        ptap_event_fire(&event, PTAP_SITE_THREAD_BEGIN);
    else if (!process->launching && !xchg(&process->begun, true))
        ptap_event_fire(&event, PTAP_SITE_PROCESS_BEGIN);
}

void ptap_lifecycle_visit(const struct pid *only,
                          void (*visit)(struct task_struct *task, struct ptap_process *process))
{
    DEFINE_XARRAY(tasks);
    struct task_struct *leader, *task;
    unsigned long index = 0;
    rcu_read_lock();
    for_each_process_thread(leader,
                            task) if (ptap_process_of(task) && (!only || task_tgid(task) == only) &&
                                      !xa_insert(&tasks, index++, task, GFP_ATOMIC | __GFP_NOWARN))
        get_task_struct(task);
    rcu_read_unlock();
    xa_for_each(&tasks, index, task)
    {
        struct ptap_process *process = ptap_process_hold(task);
        if (process) {
            visit(task, process);
            put_process(process);
        }
        put_task_struct(task);
        cond_resched();
    }
    xa_destroy(&tasks);
}

static void begin_existing(const struct pid *only)
{
    if (ptap_run.kinds & (PTAP_KIND(PROCESS_BEGIN) | PTAP_KIND(THREAD_BEGIN)))
        ptap_lifecycle_visit(only, begin_existing_task);
}

void ptap_lifecycle_begin_existing(void)
{
    begin_existing(NULL);
}

bool ptap_lifecycle_add_target(pid_t number)
{
    struct pid *pid = find_get_pid(number);
    rcu_read_lock();
    struct task_struct *task = pid_task(pid, PIDTYPE_TGID);
    bool is_new =
        task && !ptap_is_never_traced(task) && !ptap_process_of(task) && add_process(task, true);
    rcu_read_unlock();
    if (is_new) {
        ptap_watchpoints_update();
        ptap_perf_add_process(pid);
        begin_existing(pid);
    }
    put_pid(pid);
    return is_new;
}

void ptap_lifecycle_release(void)
{
    ptap_processes_clear(put_process);
}

static struct ptap_event event_of(void *data, struct task_struct *task,
                                  struct ptap_process *process)
{
    return (struct ptap_event){.mode = ptap_tracepoint_may_sleep() ? PTAP_MODE_TASK
                                                                   : PTAP_MODE_TRACEPOINT,
                               .tracepoint = data,
                               .task = task,
                               .process = process,
                               .registers = task_pt_regs(task)};
}

/* The child has not run yet. Its handlers run here, in its parent. */
void ptap_on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
    struct ptap_process *creator = ptap_process_of(parent), *process = creator;
    bool is_thread = child->signal == parent->signal,
         in_target_set =
             creator && creator->in_target_set && ptap_run.configuration.takes_descendants;
    if (!is_thread)
        process = in_target_set || ptap_is_chosen(child) ? add_process(child, in_target_set) : NULL;
    if (!process)
        return;
    if (!is_thread && creator) {
        WRITE_ONCE(process->image, ptap_image_share(creator));
        ptap_notes_copy(process, creator);
    }
    ptap_watchpoints_expect(child);
    ptap_perf_expect(child);
    struct ptap_event event = event_of(data, child, process);
    if (is_thread)
        ptap_event_fire(&event, PTAP_SITE_THREAD_BEGIN);
    else if (ptap_is_running() && !xchg(&process->begun, true))
        ptap_event_fire(&event, PTAP_SITE_PROCESS_BEGIN);
    ptap_tracepoint_end(&event);
}

/* The old program's memory and registers have gone by now. */
static void end_program(struct ptap_event *event)
{
    struct ptap_process *process = event->process;
    event->name = process->name;
    event->has_no_memory = true;
    event->registers = NULL;
    ptap_event_fire(event, PTAP_SITE_PROCESS_END);
    event->name = NULL;
    event->has_no_memory = false;
    event->registers = task_pt_regs(event->task);
    forget_address_space(process);
    ptap_process_learn_program(process, event->task);
    process->launching = false;
}

void ptap_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *program)
{
    struct ptap_event event = event_of(data, task, ptap_process_of(task));
    if (event.process)
        end_program(&event);
    else if (!ptap_is_chosen(task) || !(event.process = add_process(task, false)))
        return;
    event.process->begun = ptap_is_running();
    ptap_watchpoints_expect(task);
    ptap_perf_expect(task);
    ptap_event_fire(&event, PTAP_SITE_PROCESS_BEGIN);
    ptap_tracepoint_end(&event);
}

PTAP_EXIT_CALLBACK(ptap_on_exit)
{
    struct ptap_process *process = ptap_process_hold(task);
    if (!process)
        return;
    struct ptap_event event = event_of(data, task, process);
    event.is_syscall = true;
    if (!process->launching)
        ptap_event_fire(&event, PTAP_SITE_THREAD_FINAL);
    event.is_syscall = false;
    if (!thread_group_leader(task))
        ptap_event_fire(&event, PTAP_SITE_THREAD_END);
    if (ptap_process_note_exit(process, task)) {
        ptap_event_fire(&event, PTAP_SITE_PROCESS_END);
        put_process(process);
        ptap_process_note_end();
    }
    put_process(process);
    ptap_tracepoint_end(&event);
}
