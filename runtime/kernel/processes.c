/* The processes that are traced, and their births, execs and deaths. With a target these are the
   target, what it goes on to start, and those named by number; with none, all but ptap's own. */
#include "runtime/kernel/internal.h"

#include <linux/pid_namespace.h>

static DEFINE_HASHTABLE(processes, 10);
static DEFINE_SPINLOCK(processes_lock);
static atomic_t process_count;
static atomic64_t last_address_space = ATOMIC64_INIT(1);
static bool traces_everyone;

unsigned ptap_process_count(void)
{
    return atomic_read(&process_count) + traces_everyone;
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

static bool is_numbered(struct pid *pid, int64_t number)
{
    return pid_nr_ns(pid, ptap_run.pid_namespace) == number;
}

bool ptap_scope_has(uint32_t scope, const struct ptap_process *process)
{
    if (process->launching || scope == PTAP_NONE)
        return !process->launching;
    const struct ptap_scope *wanted = &ptap_module.scopes[scope];
    return (!wanted->pid || process->number == wanted->pid) &&
           (wanted->executable == PTAP_NONE || wanted->executable == process->executable);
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
    return process->in_target_set &&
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

static void learn_program(struct ptap_process *process, struct task_struct *task)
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

static void forget_address_space(struct ptap_process *process)
{
    spin_lock(&process->lock);
    struct ptap_counted_image *image = process->image;
    WRITE_ONCE(process->image, NULL);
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
static struct ptap_process *add_process(struct task_struct *task, bool has_parent_in_target_set)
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
    process->in_target_set = has_parent_in_target_set || process->pid == ptap_run.target;
    process->launching = process->pid == ptap_run.target && ptap_run.configuration.launches;
    learn_program(process, task);
    spin_lock(&processes_lock);
    struct ptap_process *known = ptap_process_of(task);
    bool is_added = !known && atomic_read(&task->signal->live);
    if (is_added) {
        hash_add_rcu(processes, &process->link, (unsigned long)process->pid);
        atomic_inc(&process_count);
    }
    spin_unlock(&processes_lock);
    if (!is_added)
        put_process(process);
    return is_added ? process : known;
}

static bool is_chosen(struct task_struct *task)
{
    struct pid *pid = task_tgid(task);
    if (task->flags & PF_KTHREAD || pid == ptap_run.supervisor ||
        task->signal == ptap_run.tracer->signal)
        return false;
    for (uint32_t scope = 0; scope < ptap_module.scope_count; scope++)
        if (ptap_module.scopes[scope].pid && is_numbered(pid, ptap_module.scopes[scope].pid))
            return true;
    return traces_everyone || pid == ptap_run.target;
}

void ptap_processes_start(void)
{
    bool has_open_scope = ptap_run.kinds & PTAP_KPROBE_KINDS;
    for (uint32_t scope = 0; scope < ptap_module.scope_count; scope++)
        has_open_scope |= !ptap_module.scopes[scope].pid;
    smp_store_mb(traces_everyone, has_open_scope && !ptap_run.target);
    struct task_struct *task;
    rcu_read_lock();
    for_each_process(task) if (is_chosen(task)) add_process(task, false);
    rcu_read_unlock();
}

static struct ptap_process *hold_process(struct task_struct *task)
{
    spin_lock(&processes_lock);
    struct ptap_process *process = ptap_process_of(task);
    if (process)
        refcount_inc(&process->references);
    spin_unlock(&processes_lock);
    return process;
}

static void greet(struct task_struct *task)
{
    struct ptap_event event = {.task = task, .process = hold_process(task)};
    if (!event.process)
        return;
    if (!thread_group_leader(task))
        ptap_event_fire(&event, PTAP_SITE_THREAD_BEGIN);
    else if (!event.process->launching && !xchg(&event.process->begun, true))
        ptap_event_fire(&event, PTAP_SITE_PROCESS_BEGIN);
    put_process(event.process);
}

void ptap_processes_greet(void)
{
    if (!(ptap_run.kinds & (PTAP_KIND(PROCESS_BEGIN) | PTAP_KIND(THREAD_BEGIN))))
        return;
    DEFINE_XARRAY(tasks);
    struct task_struct *leader, *task;
    unsigned long index = 0;
    rcu_read_lock();
    for_each_process_thread(leader,
                            task) if (ptap_process_of(task) &&
                                      !xa_insert(&tasks, index++, task, GFP_ATOMIC | __GFP_NOWARN))
        get_task_struct(task);
    rcu_read_unlock();
    xa_for_each(&tasks, index, task)
    {
        greet(task);
        put_task_struct(task);
        cond_resched();
    }
    xa_destroy(&tasks);
}

void ptap_processes_release(void)
{
    struct ptap_process *process;
    struct hlist_node *next;
    unsigned bucket;
    hash_for_each_safe(processes, bucket, next, process, link)
    {
        hash_del(&process->link);
        put_process(process);
    }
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
         in_target_set = creator && creator->in_target_set;
    if (!is_thread)
        process = in_target_set || is_chosen(child) ? add_process(child, in_target_set) : NULL;
    if (!process)
        return;
    if (!is_thread && creator) {
        WRITE_ONCE(process->image, ptap_image_share(creator));
        ptap_notes_copy(process, creator);
    }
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
    learn_program(process, event->task);
    process->launching = false;
}

void ptap_on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *program)
{
    struct ptap_event event = event_of(data, task, ptap_process_of(task));
    if (event.process)
        end_program(&event);
    else if (!is_chosen(task) || !(event.process = add_process(task, false)))
        return;
    event.process->begun = ptap_is_running();
    ptap_event_fire(&event, PTAP_SITE_PROCESS_BEGIN);
    ptap_tracepoint_end(&event);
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

static bool note_exit(struct ptap_process *process, struct task_struct *task)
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

PTAP_EXIT_CALLBACK(ptap_on_exit)
{
    struct ptap_process *process = hold_process(task);
    if (!process)
        return;
    struct ptap_event event = event_of(data, task, process);
    if (!thread_group_leader(task))
        ptap_event_fire(&event, PTAP_SITE_THREAD_END);
    if (note_exit(process, task)) {
        ptap_event_fire(&event, PTAP_SITE_PROCESS_END);
        put_process(process);
        atomic_dec(&process_count);
    }
    put_process(process);
    ptap_tracepoint_end(&event);
}
