/* The processes that are traced. With targets these are the targets, their descendants, and those
 * named by number; with none, all but ptap's own. */
#include "runtime/kernel/processes/processes.h"

#include "runtime/host/scopes.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/run/workers.h"

#include <linux/pid_namespace.h>

static DEFINE_HASHTABLE(processes, 10);
static DEFINE_SPINLOCK(processes_lock);
static atomic_t process_count;
static atomic64_t last_address_space = ATOMIC64_INIT(1);
static bool traces_everyone;
static DEFINE_XARRAY(targets); /* the struct pid of each, by its number */

unsigned ptap_process_count(void)
{
    return traces_everyone ? PTAP_NONE : atomic_read(&process_count);
}

struct ptap_process *ptap_process_of(struct task_struct *task)
{
    struct pid *pid = task_tgid(task);
    struct ptap_process *process;
    rcu_read_lock();
    hash_for_each_possible_rcu(processes, process, link,
                               (unsigned long)pid) if (process->pid == pid) break;
    rcu_read_unlock();
    return process;
}

struct ptap_process *ptap_process_of_event(const struct ptap_event *event)
{
    return event->mode == PTAP_MODE_ATOMIC ? ptap_process_of(current) : event->process;
}

bool ptap_scope_has(uint32_t scope, const struct ptap_process *process)
{
    return !process->launching &&
           ptap_scope_admits(ptap_module.scopes, scope, process->number, process->executable);
}

int64_t ptap_host_next_in_target_set(struct ptap_context *context, int64_t after, int64_t *parent)
{
    struct ptap_process *process;
    unsigned bucket;
    int64_t least = 0;
    rcu_read_lock();
    hash_for_each_rcu(processes, bucket, process, link)
    {
        if (process->in_target_set && process->number > after &&
            (!least || process->number < least)) {
            least = process->number;
            *parent = process->parent_number;
        }
    }
    rcu_read_unlock();
    return least;
}

static uint32_t object_run_by(struct file *program)
{
    return program ? ptap_object_of(d_real_inode(program->f_path.dentry)) : PTAP_NONE;
}

/* The caller holds the RCU lock. */
static bool uses_memory(const struct ptap_process *process, const struct mm_struct *memory)
{
    struct task_struct *leader = pid_task(process->pid, PIDTYPE_TGID), *thread;
    if (leader)
        for_each_thread(leader, thread) if (READ_ONCE(thread->mm)) return READ_ONCE(thread->mm) ==
            memory;
    return false;
}

/* A child has its copy of the code before it has a record. It shares its parent's open program. */
static bool may_be_parent(const struct ptap_process *process, const struct mm_struct *memory)
{
    return process->in_target_set && ptap_run.configuration.takes_descendants &&
           READ_ONCE(process->program) == rcu_access_pointer(memory->exe_file);
}

static bool is_traced_memory(const struct mm_struct *memory, int64_t number)
{
    if (traces_everyone && !number)
        return memory != READ_ONCE(ptap_run.tracer->mm);
    struct ptap_process *process;
    unsigned bucket;
    bool found = false;
    rcu_read_lock();
    bool is_newborn = !number && ptap_is_being_forked(memory);
    hash_for_each_rcu(processes, bucket, process, link)
    {
        found = found || (is_newborn && may_be_parent(process, memory)) ||
                ((!number || process->number == number) && uses_memory(process, memory));
    }
    rcu_read_unlock();
    return found;
}

/* This is asked while exec maps a program, before the process's record knows of it. */
bool ptap_site_may_fire_in(const struct ptap_site *site, struct mm_struct *memory)
{
    const struct ptap_scope *scope =
        site && site->scope != PTAP_NONE ? &ptap_module.scopes[site->scope] : NULL;
    if (scope && scope->executable != PTAP_NONE && scope->executable != site->object) {
        struct file *program = ptap_executable_of(memory);
        bool is_other = object_run_by(program) != scope->executable;
        if (program)
            fput(program);
        if (is_other)
            return false;
    }
    return is_traced_memory(memory, scope ? scope->pid : 0);
}

void ptap_process_learn_program(struct ptap_process *process, struct task_struct *task)
{
    struct task_struct *thread;
    struct file *program = NULL;
    rcu_read_lock();
    for_each_thread(task, thread)
    {
        task_lock(thread);
        if (thread->mm)
            program = ptap_executable_of(thread->mm);
        task_unlock(thread);
        if (program)
            break;
    }
    rcu_read_unlock();
    spin_lock(&process->lock);
    process->executable = object_run_by(program);
    swap(process->program, program);
    spin_unlock(&process->lock);
    if (program)
        fput(program);
    process->address_space = atomic64_inc_return(&last_address_space);
    memcpy(process->name, task->comm, sizeof process->name);
}

struct file *ptap_process_program(struct ptap_process *process)
{
    spin_lock(&process->lock);
    struct file *program = process->program ? get_file(process->program) : NULL;
    spin_unlock(&process->lock);
    return program;
}

void ptap_process_review(struct ptap_process *process)
{
    spin_lock(&process->lock);
    if (process->executable == PTAP_NONE)
        process->executable = object_run_by(process->program);
    spin_unlock(&process->lock);
}

struct ptap_process *ptap_process_insert(struct ptap_process *process, struct task_struct *task)
{
    spin_lock(&processes_lock);
    struct ptap_process *known = ptap_process_of(task);
    bool is_added = !known && atomic_read(&task->signal->live);
    if (is_added) {
        hash_add_rcu(processes, &process->link, (unsigned long)process->pid);
        atomic_inc(&process_count);
    }
    spin_unlock(&processes_lock);
    return is_added ? process : known;
}

long ptap_processes_add_target(pid_t number)
{
    struct pid *pid = find_get_pid(number);
    long error = pid ? xa_insert(&targets, pid_nr(pid), pid, PTAP_GFP) : -ESRCH;
    if (error)
        put_pid(pid);
    return error ?: 1;
}

bool ptap_is_never_traced(struct task_struct *task)
{
    return task->flags & PF_KTHREAD || task_tgid(task) == ptap_run.supervisor ||
           task->signal == ptap_run.tracer->signal;
}

/* The caller holds the RCU lock. A target may be the shell that has started ptap. */
bool ptap_is_target(struct task_struct *task)
{
    for (; task->pid && !ptap_is_never_traced(task); task = rcu_dereference(task->real_parent)) {
        struct pid *pid = task_tgid(task);
        if (pid && (pid == ptap_run.target || xa_load(&targets, pid_nr(pid)) == pid))
            return true;
        if (!ptap_run.configuration.takes_descendants)
            break;
    }
    return false;
}

bool ptap_is_chosen(struct task_struct *task)
{
    struct pid *pid = task_tgid(task);
    if (ptap_is_never_traced(task))
        return false;
    return traces_everyone || ptap_scopes_name(ptap_module.scopes, ptap_module.scope_count,
                                               pid_nr_ns(pid, ptap_run.pid_namespace));
}

void ptap_processes_choose(void)
{
    bool has_open_scope = ptap_run.kinds & PTAP_KERNEL_KINDS ||
                          ptap_scopes_count_named(ptap_module.scopes, ptap_module.scope_count) <
                              ptap_module.scope_count;
    smp_store_mb(traces_everyone, has_open_scope && !ptap_run.configuration.has_targets);
}

struct ptap_process *ptap_process_hold(struct task_struct *task)
{
    spin_lock(&processes_lock);
    struct ptap_process *process = ptap_process_of(task);
    if (process)
        refcount_inc(&process->references);
    spin_unlock(&processes_lock);
    return process;
}

void ptap_processes_clear(void (*release)(struct ptap_process *process))
{
    struct ptap_process *process;
    struct hlist_node *next;
    unsigned bucket;
    hash_for_each_safe(processes, bucket, next, process, link)
    {
        hash_del(&process->link);
        release(process);
    }
    unsigned long number;
    struct pid *pid;
    xa_for_each(&targets, number, pid) put_pid(pid);
    xa_destroy(&targets);
}

/* Whether no thread has yet to come here. The kernel counts a thread as dead a little before it
   does, and takes away its `fs` a little after; `ended` holds those that are in between. */
static bool is_last_to_exit(struct ptap_process *process, struct task_struct *task)
{
    struct task_struct *thread;
    bool is_last = !atomic_read(&task->signal->live) && !hlist_unhashed(&process->link);
    rcu_read_lock();
    for_each_thread(task, thread) is_last =
        is_last && (thread == task || !thread->fs || xa_load(&process->ended, thread->pid));
    rcu_read_unlock();
    return is_last;
}

/* The caller holds the lock. */
static void forget_ended_threads(struct ptap_process *process)
{
    unsigned long number;
    void *mark;
    rcu_read_lock();
    xa_for_each(&process->ended, number, mark)
    {
        struct task_struct *thread = pid_task(find_pid_ns(number, &init_pid_ns), PIDTYPE_PID);
        if (!thread || !thread->fs)
            xa_erase(&process->ended, number);
    }
    rcu_read_unlock();
}

bool ptap_process_note_exit(struct ptap_process *process, struct task_struct *task)
{
    spin_lock(&processes_lock);
    forget_ended_threads(process);
    bool is_last = is_last_to_exit(process, task);
    if (is_last)
        hash_del_rcu(&process->link);
    else
        xa_store(&process->ended, task->pid, xa_mk_value(1), GFP_ATOMIC | __GFP_NOWARN);
    spin_unlock(&processes_lock);
    return is_last;
}

void ptap_process_note_end(void)
{
    atomic_dec(&process_count);
}
