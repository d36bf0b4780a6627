/* Each span of a watchpoint is a perf event in each thread. Its trap leaves the thread work, which
   runs the handler before the next instruction does. */
#include "runtime/kernel/probes/watchpoints.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <linux/hw_breakpoint.h>

struct span {
    const struct ptap_site *site; /* NULL in one that is not in use */
    uint64_t address;
    unsigned length;
    struct perf_event *event;
};

struct watched_thread {
    struct hlist_node link;
    struct task_struct *task;
    struct span spans[PTAP_DEBUG_REGISTERS];
};

static DEFINE_HASHTABLE(watched_threads, 8);
static DEFINE_MUTEX(watchpoints_lock);
static bool are_watchpoints_over;

#define EACH_SPAN(span, spans)                                                                     \
    for (struct span * (span) = (spans); (span) < (spans) + PTAP_DEBUG_REGISTERS; (span)++)
#define EACH_WATCHPOINT(watchpoint, all)                                                           \
    for (struct ptap_watchpoint * (watchpoint) = (all);                                            \
         (watchpoint) < (all) + PTAP_DEBUG_REGISTERS; (watchpoint)++)

/* Notes the new value, and gives the one before. False if the watchpoint has gone or moved. */
static bool exchange_value(struct ptap_process *process, const struct ptap_site *site,
                           struct ptap_access *access)
{
    bool is_found = false;
    spin_lock(&process->lock);
    EACH_WATCHPOINT(watchpoint, process->watchpoints)
    {
        if (watchpoint->site != site || watchpoint->address != access->address)
            continue;
        access->before = watchpoint->value;
        watchpoint->value = access->after;
        is_found = true;
    }
    spin_unlock(&process->lock);
    return is_found;
}

static void report_access(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    const struct ptap_site *site = deferral->site;
    struct ptap_access access = {.address = deferral->value};
    struct ptap_event event = {
        .task = current, .process = ptap_process_of(current), .registers = registers};
    if (!event.process)
        return;
    if (copy_from_user(&access.after, (const void __user *)access.address, site->parameter))
        access.after = 0;
    if (!exchange_value(event.process, site, &access) || !ptap_is_running() ||
        !ptap_event_begin(&event))
        return;
    ptap_host(event.context)->access = access;
    ptap_event_run(&event, site);
    ptap_event_end(&event);
}

/* One instruction may touch two spans of a watchpoint. */
static void on_access(struct perf_event *event, struct perf_sample_data *data,
                      struct pt_regs *registers)
{
    const struct ptap_site *site = event->overflow_handler_context;
    if (!ptap_deferral_for(site) && !ptap_defer(report_access, site, event->attr.sig_data))
        atomic64_inc(&ptap_run.missed);
}

static void refuse_watchpoint(const struct ptap_site *site, uint64_t address, long error)
{
    if (READ_ONCE(ptap_status.phase) > PTAP_PHASE_RUNNING)
        return;
    ptap_report(PTAP_RECORD_ERROR, "cannot place %s at 0x%llx: %s (error %ld)", site->point,
                address,
                error == -ENOSPC   ? "the thread's debug registers are all in use"
                : error == -EINVAL ? "that is no address of a process"
                                   : "the kernel gives no debug register",
                -error);
}

/* `whole` is where the watchpoint starts. */
static void open_span(struct task_struct *task, struct span *span, uint64_t whole)
{
    struct perf_event_attr attributes;
    hw_breakpoint_init(&attributes);
    attributes.bp_addr = span->address;
    attributes.bp_len = span->length;
    attributes.bp_type = span->site->spread & PTAP_DATA_READS ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
    attributes.exclude_kernel = attributes.exclude_hv = true;
    attributes.sig_data = whole;
    span->event = register_user_hw_breakpoint(&attributes, on_access, (void *)span->site, task);
    if (!IS_ERR(span->event))
        return;
    if (PTR_ERR(span->event) != -ESRCH)
        refuse_watchpoint(span->site, whole, PTR_ERR(span->event));
    *span = (struct span){0};
}

static void close_span(struct span *span)
{
    if (span->site)
        unregister_hw_breakpoint(span->event);
    *span = (struct span){0};
}

/* The caller holds the address space's lock. */
static bool find_object_bias(struct mm_struct *memory, uint32_t object, uint64_t *bias)
{
    struct vm_area_struct *area;
    VMA_ITERATOR(areas, memory, 0);
    for_each_vma(areas, area)
    {
        const struct ptap_file *file = area->vm_file && area->vm_flags & VM_EXEC
                                           ? ptap_file_known(file_inode(area->vm_file))
                                           : NULL;
        uint64_t offset = (uint64_t)area->vm_pgoff << PAGE_SHIFT;
        if (file && file->object == object &&
            file->code.offset - offset < area->vm_end - area->vm_start) {
            *bias = area->vm_start - offset - (file->code.address - file->code.offset);
            return true;
        }
    }
    return false;
}

static void list_wanted(struct task_struct *task, const struct ptap_process *process,
                        struct ptap_watchpoint *wanted)
{
    struct mm_struct *memory = get_task_mm(task);
    unsigned count = 0;
    if (!memory)
        return;
    mmap_read_lock(memory);
    PTAP_EACH_SITE(site)
    {
        uint64_t bias;
        if (site->kind != PTAP_SITE_DATA || !ptap_is_armed(site) ||
            !ptap_scope_has(site->scope, process) || !find_object_bias(memory, site->object, &bias))
            continue;
        uint64_t address = ptap_watchpoint_address(site, bias, ptap_armed.addresses[site->probe]);
        if (count < PTAP_DEBUG_REGISTERS)
            wanted[count++] = (struct ptap_watchpoint){site, address};
        else
            refuse_watchpoint(site, address, -ENOSPC);
    }
    mmap_read_unlock(memory);
    mmput(memory);
}

/* A watchpoint that the process has already keeps the value that it last saw. */
static void adopt_watchpoints(struct task_struct *task, struct ptap_process *process,
                              struct ptap_watchpoint *wanted)
{
    EACH_WATCHPOINT(each, wanted)
    if (each->site)
        access_process_vm(task, each->address, &each->value, each->site->parameter, 0);
    spin_lock(&process->lock);
    EACH_WATCHPOINT(each, wanted)
    {
        EACH_WATCHPOINT(known, process->watchpoints)
        if (known->site == each->site && known->address == each->address)
            each->value = known->value;
    }
    memcpy(process->watchpoints, wanted, sizeof process->watchpoints);
    spin_unlock(&process->lock);
}

static struct watched_thread *watched_thread_for(struct task_struct *task, bool may_add)
{
    struct watched_thread *thread;
    hash_for_each_possible(watched_threads, thread, link, (unsigned long)task)
    {
        if (thread->task == task)
            return thread;
    }
    thread = may_add ? kzalloc(sizeof *thread, PTAP_GFP) : NULL;
    if (thread) {
        thread->task = get_task_struct(task);
        hash_add(watched_threads, &thread->link, (unsigned long)task);
    } else if (may_add) {
        atomic64_inc(&ptap_run.missed);
    }
    return thread;
}

static void close_unwanted(struct watched_thread *thread, struct ptap_watchpoint *wanted)
{
    EACH_SPAN(span, thread->spans)
    {
        bool is_wanted = false;
        EACH_WATCHPOINT(each, wanted)
        is_wanted |=
            span->site && each->site == span->site && each->address == span->event->attr.sig_data;
        if (!is_wanted)
            close_span(span);
    }
}

static void open_watchpoint(struct watched_thread *thread, const struct ptap_watchpoint *wanted)
{
    uint64_t address = wanted->address;
    unsigned left = wanted->site->parameter;
    EACH_SPAN(span, thread->spans)
    if (span->site == wanted->site)
        return;
    EACH_SPAN(span, thread->spans)
    {
        if (span->site || !left)
            continue;
        *span = (struct span){wanted->site, address, ptap_span_length(address, left)};
        address += span->length;
        left -= span->length;
        open_span(thread->task, span, wanted->address);
    }
    if (left)
        refuse_watchpoint(wanted->site, wanted->address, -ENOSPC);
}

/* The caller holds the lock. */
static void update_thread(struct task_struct *task, struct ptap_process *process)
{
    struct ptap_watchpoint wanted[PTAP_DEBUG_REGISTERS] = {0};
    if (are_watchpoints_over)
        return;
    if (!process->launching)
        list_wanted(task, process, wanted);
    /* A thread that is ending has no memory, and must not speak for the others. */
    if (!(READ_ONCE(task->flags) & PF_EXITING))
        adopt_watchpoints(task, process, wanted);
    struct watched_thread *thread = watched_thread_for(task, wanted->site);
    if (!thread)
        return;
    close_unwanted(thread, wanted);
    EACH_WATCHPOINT(each, wanted)
    if (each->site)
        open_watchpoint(thread, each);
}

static void update_own_thread(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    struct ptap_process *process = ptap_process_of(current);
    mutex_lock(&watchpoints_lock);
    if (process)
        update_thread(current, process);
    mutex_unlock(&watchpoints_lock);
}

static void await_update(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    mutex_lock(&watchpoints_lock);
    mutex_unlock(&watchpoints_lock);
}

/* A thread that ran on, or woke, could change a value between its first reading and the first trap.
 */
static void hold_for_update(struct task_struct *task, struct ptap_process *process)
{
    if (!are_watchpoints_over)
        ptap_defer_in(task, await_update, NULL, 0);
}

static void release_after_update(struct task_struct *task, struct ptap_process *process)
{
    if (!are_watchpoints_over)
        ptap_deferral_withdraw(task, await_update);
}

void ptap_watchpoints_update(void)
{
    if (!(ptap_run.kinds & PTAP_KIND(DATA)))
        return;
    mutex_lock(&watchpoints_lock);
    ptap_lifecycle_visit(NULL, hold_for_update);
    kick_all_cpus_sync();
    ptap_lifecycle_visit(NULL, update_thread);
    ptap_lifecycle_visit(NULL, release_after_update);
    mutex_unlock(&watchpoints_lock);
}

void ptap_watchpoints_expect(struct task_struct *task)
{
    rcu_read_lock();
    if (ptap_run.kinds & PTAP_KIND(DATA) && !READ_ONCE(are_watchpoints_over) &&
        !ptap_defer_in(task, update_own_thread, NULL, 0))
        atomic64_inc(&ptap_run.missed);
    rcu_read_unlock();
}

void ptap_watchpoints_sweep(void)
{
    struct watched_thread *thread;
    struct hlist_node *next;
    unsigned bucket;
    mutex_lock(&watchpoints_lock);
    hash_for_each_safe(watched_threads, bucket, next, thread, link)
    {
        if (!are_watchpoints_over && !(READ_ONCE(thread->task->flags) & PF_EXITING))
            continue;
        EACH_SPAN(span, thread->spans)
        close_span(span);
        hash_del(&thread->link);
        put_task_struct(thread->task);
        kfree(thread);
    }
    mutex_unlock(&watchpoints_lock);
}

void ptap_watchpoints_remove(void)
{
    WRITE_ONCE(are_watchpoints_over, true);
    ptap_watchpoints_sweep();
    /* The tracepoints are still there, and must defer nothing more. */
    if (ptap_run.kinds & PTAP_KIND(DATA))
        synchronize_rcu_expedited();
}
