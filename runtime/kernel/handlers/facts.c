/* Who and when. Process numbers are those of the runner's namespace. */
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "runtime/kernel/library/tasks.h"

#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>

static int64_t number_of(struct task_struct *task, enum pid_type type)
{
    /* These two outlast the task's numbers, which are gone by its last switch. */
    if (ptap_run.pid_namespace == &init_pid_ns && type <= PIDTYPE_TGID)
        return type == PIDTYPE_PID ? task->pid : task->tgid;
    return __task_pid_nr_ns(task, type, ptap_run.pid_namespace);
}

/* The caller holds the RCU lock. Another task's address space needs that task's lock. */
static uint64_t memory_bound(const struct ptap_event *event, size_t offset)
{
    if (event->task == current)
        return current->mm ? *(unsigned long *)((char *)current->mm + offset) : 0;
    task_lock(event->task);
    uint64_t bound = event->task->mm ? *(unsigned long *)((char *)event->task->mm + offset) : 0;
    task_unlock(event->task);
    return bound;
}

static int64_t fact_under_rcu(const struct ptap_event *event, enum ptap_fact fact)
{
    struct task_struct *task = event->task;
    const struct ptap_configuration *configuration = &ptap_run.configuration;
    const struct ptap_process *process;
    switch (fact) {
    case PTAP_FACT_PID:
        return number_of(task, PIDTYPE_TGID);
    case PTAP_FACT_TID:
        return number_of(task, PIDTYPE_PID);
    case PTAP_FACT_INNER_TID:
        return task_pid_nr_ns(task, task_active_pid_ns(task));
    case PTAP_FACT_PPID:
        return pid_alive(task) ? number_of(rcu_dereference(task->real_parent), PIDTYPE_TGID) : 0;
    case PTAP_FACT_PGRP:
        return number_of(task, PIDTYPE_PGID);
    case PTAP_FACT_SID:
        return number_of(task, PIDTYPE_SID);
    case PTAP_FACT_UID:
        return __kuid_val(__task_cred(task)->uid);
    case PTAP_FACT_EUID:
        return __kuid_val(__task_cred(task)->euid);
    case PTAP_FACT_GID:
        return __kgid_val(__task_cred(task)->gid);
    case PTAP_FACT_EGID:
        return __kgid_val(__task_cred(task)->egid);
    case PTAP_FACT_CPU:
        return raw_smp_processor_id();
    case PTAP_FACT_PAGE_SIZE:
        return PAGE_SIZE;
    case PTAP_FACT_CPU_COUNT:
        return num_online_cpus();
    case PTAP_FACT_TARGET:
        return configuration->target;
    case PTAP_FACT_TRACER:
        return configuration->tracer;
    case PTAP_FACT_TRACER_UID:
        return __kuid_val(__task_cred(ptap_run.tracer)->uid);
    case PTAP_FACT_SEED:
        return configuration->seed;
    case PTAP_FACT_ZONE_OFFSET:
        return configuration->zone_offset;
    case PTAP_FACT_ARGUMENTS:
        return memory_bound(event, offsetof(struct mm_struct, arg_start));
    case PTAP_FACT_ARGUMENTS_END:
        return memory_bound(event, offsetof(struct mm_struct, arg_end));
    case PTAP_FACT_ENVIRONMENT:
        return memory_bound(event, offsetof(struct mm_struct, env_start));
    case PTAP_FACT_ENVIRONMENT_END:
        return memory_bound(event, offsetof(struct mm_struct, env_end));
    case PTAP_FACT_BREAK:
        return memory_bound(event, offsetof(struct mm_struct, brk));
    case PTAP_FACT_SLEEPS:
        return -1;
    case PTAP_FACT_ADDRESS_SPACE:
        process = ptap_process_of_event(event);
        return process ? process->address_space : 1;
    }
    return 0;
}

int64_t ptap_host_fact(struct ptap_context *context, enum ptap_fact fact)
{
    rcu_read_lock();
    int64_t value = fact_under_rcu(ptap_event(context), fact);
    rcu_read_unlock();
    return value;
}

/* The last byte of a task's name is always zero, even while the name is being changed. */
static const char *copy_name(char *to, const struct task_struct *task)
{
    return task ? memcpy(to, task->comm, TASK_COMM_LEN) : "";
}

static const char *path_of_program(struct ptap_context *context)
{
    struct ptap_event *event = ptap_event(context);
    if (!current->fs || !ptap_sleep_begin(event))
        return "";
    struct mm_struct *memory = event->is_own ? get_task_mm(event->task) : NULL;
    struct file *program = event->process ? ptap_process_program(event->process)
                           : memory       ? ptap_executable_of(memory)
                                          : NULL;
    const char *path =
        program ? d_path(ptap_path_of(program), ptap_worker(context)->path, PATH_MAX) : "";
    if (program)
        fput(program);
    if (memory)
        mmput(memory);
    ptap_sleep_end(event);
    return IS_ERR(path) ? "" : path;
}

const char *ptap_host_name(struct ptap_context *context, enum ptap_name name)
{
    const struct ptap_event *event = ptap_event(context);
    const char *parent;
    switch (name) {
    case PTAP_NAME_EXECNAME:
        return event->name ?: event->task->comm;
    case PTAP_NAME_PARENT_EXECNAME:
        rcu_read_lock();
        parent =
            copy_name(ptap_worker(context)->names[0],
                      pid_alive(event->task) ? rcu_dereference(event->task->real_parent) : NULL);
        rcu_read_unlock();
        return parent;
    case PTAP_NAME_EXECUTABLE:
        return path_of_program(context);
    case PTAP_NAME_ZONE:
        return ptap_run.configuration.zone;
    case PTAP_NAME_MODULE:
        return ptap_run.configuration.module_name;
    }
    return "";
}

static struct task_struct *task_numbered(int64_t pid)
{
    return (struct task_struct *)ptap_task_with_id(pid);
}

const char *ptap_host_name_of(struct ptap_context *context, int64_t pid)
{
    rcu_read_lock();
    const char *name = copy_name(ptap_worker(context)->names[1], task_numbered(pid));
    rcu_read_unlock();
    return name;
}

bool ptap_host_in_target_set(struct ptap_context *context, int64_t pid)
{
    const struct ptap_event *event = ptap_event(context);
    rcu_read_lock();
    struct task_struct *task = task_numbered(pid);
    const struct ptap_process *process = task == event->task ? ptap_process_of_event(event)
                                         : task              ? ptap_process_of(task)
                                                             : NULL;
    bool is_in = process && process->in_target_set;
    rcu_read_unlock();
    return is_in || (pid && pid == ptap_run.configuration.target);
}

/* The signal is pending until the thread returns to user space. */
bool ptap_host_raise(struct ptap_context *context, int64_t signal)
{
    const struct ptap_event *event = ptap_event(context);
    return !event->is_own && event->mode != PTAP_MODE_ATOMIC && signal >= 0 && signal <= _NSIG &&
           send_sig(signal, event->task, 1) == 0;
}

static int64_t page_usage(struct mm_struct *memory, enum ptap_usage usage)
{
    int64_t shared =
        ptap_count_pages(memory, MM_FILEPAGES) + ptap_count_pages(memory, MM_SHMEMPAGES);
    switch (usage) {
    case PTAP_USAGE_SIZE:
        return memory->total_vm;
    case PTAP_USAGE_RESIDENT:
        return shared + ptap_count_pages(memory, MM_ANONPAGES);
    case PTAP_USAGE_SHARED:
        return shared;
    case PTAP_USAGE_TEXT:
        return (PAGE_ALIGN(memory->end_code) - (memory->start_code & PAGE_MASK)) >> PAGE_SHIFT;
    default:
        return memory->data_vm + memory->stack_vm;
    }
}

/* As getrusage() has them: the ticks, scaled to the time that the task has run. That takes a lock,
   which a kprobe may be inside. */
static int64_t time_usage(const struct ptap_event *event, struct task_struct *task,
                          enum ptap_usage usage)
{
    u64 user = task->utime, system = task->stime;
    if (event->mode != PTAP_MODE_ATOMIC)
        task_cputime_adjusted(task, &user, &system);
    return usage == PTAP_USAGE_USER_TIME ? user : system;
}

/* A handler that cannot sleep may be inside the task's lock, so it only tries it. */
static int64_t memory_usage(const struct ptap_event *event, struct task_struct *task,
                            enum ptap_usage usage)
{
    if (task->signal == current->signal && current->mm)
        return page_usage(current->mm, usage);
    if (event->mode != PTAP_MODE_ATOMIC)
        task_lock(task);
    else if (!spin_trylock(&task->alloc_lock))
        return 0;
    int64_t value = task->mm ? page_usage(task->mm, usage) : 0;
    task_unlock(task);
    return value;
}

/* The other facts about a task are read by tapset/kernel/tasks.stp itself. */
int64_t ptap_host_usage(struct ptap_context *context, int64_t task, enum ptap_usage usage)
{
    rcu_read_lock();
    struct task_struct *found = task_numbered(task);
    int64_t value = !found ? 0
                    : usage >= PTAP_USAGE_USER_TIME
                        ? time_usage(ptap_event(context), found, usage)
                        : memory_usage(ptap_event(context), found, usage);
    rcu_read_unlock();
    return value;
}

/* The scheduler's count is as old as its last tick or switch. */
static uint64_t processor_time(struct task_struct *task, bool of_process)
{
    if (!of_process)
        return READ_ONCE(task->se.sum_exec_runtime);
    struct task_struct *thread;
    rcu_read_lock();
    uint64_t sum = task->signal->sum_sched_runtime;
    for_each_thread(task, thread) sum += READ_ONCE(thread->se.sum_exec_runtime);
    rcu_read_unlock();
    return sum;
}

int64_t ptap_host_nanoseconds(struct ptap_context *context, enum ptap_clock clock)
{
    if (clock == PTAP_CLOCK_REAL)
        return ktime_get_real_fast_ns();
    if (clock == PTAP_CLOCK_MONOTONIC)
        return ktime_get_mono_fast_ns();
    return processor_time(current, clock == PTAP_CLOCK_PROCESS);
}
