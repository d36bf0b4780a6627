/* A *holder* is a processor or a thread, with an event for each site that applies to it. */
#include "runtime/kernel/probes/perf.h"

#include "abi/kernel/perf.h"
#include "runtime/kernel/library/counters.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/probes/samples.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <linux/perf_event.h>

struct perf_holder {
    struct rcu_head rcu;
    struct task_struct *task;    /* NULL for a processor */
    int processor;               /* -1 for a thread */
    struct perf_event *events[]; /* as `perf_sites` */
};

static struct perf_site {
    const struct ptap_site *site;
    bool is_refused;
} * perf_sites;
static size_t perf_site_count;
/* By a processor's number, or by a thread's address. */
static DEFINE_XARRAY(perf_holders);
static DEFINE_MUTEX(perf_lock);
static bool perf_has_threads, is_perf_over;

static unsigned long holder_key(const struct task_struct *task, int processor)
{
    return task ? (unsigned long)task / sizeof(long) : processor;
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
                        struct pt_regs *registers)
{
    ptap_sample_take(event->overflow_handler_context, registers, 1);
}

static const char *perf_refusal(long error)
{
    switch (error) {
    case -ENOENT:
    case -ENODEV:
        return "this machine cannot count that; a virtual one often has none of the processor's "
               "counters";
    case -EOPNOTSUPP:
        return "this machine's counter cannot take samples";
    case -ENOSPC:
    case -EBUSY:
        return "the processor's counters are all in use";
    default:
        return "the kernel refuses that event";
    }
}

static struct perf_event *open_event(const struct perf_holder *holder, struct perf_site *use)
{
    const struct ptap_site *site = use->site;
    struct perf_event_attr attributes = {.type = site->spread & PTAP_PERF_TYPE,
                                         .size = sizeof attributes,
                                         .config = site->address,
                                         .sample_period = site->name ? 0 : site->parameter,
                                         .freq = !!(site->spread & PTAP_PERF_IS_RATE)};
    struct perf_event *event = perf_event_create_kernel_counter(
        &attributes, holder->processor, holder->task, on_overflow, (void *)site);
    if (!IS_ERR(event))
        return event;
    use->is_refused = holder->task ? PTR_ERR(event) != -ESRCH : cpu_online(holder->processor);
    if (use->is_refused)
        ptap_report(site->spread & PTAP_PERF_IS_OPTIONAL ? PTAP_RECORD_WARNING : PTAP_RECORD_ERROR,
                    "cannot probe %s: %s (error %ld)", site->point, perf_refusal(PTR_ERR(event)),
                    -PTR_ERR(event));
    return NULL;
}

/* The kernel frees an event after a grace period, for which a handler that reads it does not wait.
 */
static void close_event(struct perf_event **place)
{
    struct perf_event *event = xchg(place, NULL);
    if (event)
        perf_event_release_kernel(event);
}

static struct perf_holder *add_holder(struct task_struct *task, int processor)
{
    struct perf_holder *holder = kzalloc(struct_size(holder, events, perf_site_count), PTAP_GFP);
    if (!holder || xa_insert(&perf_holders, holder_key(task, processor), holder, PTAP_GFP)) {
        atomic64_inc(&ptap_run.missed);
        kfree(holder);
        return NULL;
    }
    holder->task = task ? get_task_struct(task) : NULL;
    holder->processor = processor;
    return holder;
}

/* The caller holds the lock. A processor that has been away has switched its events off. */
static void update_holder(struct task_struct *task, const struct ptap_process *process,
                          int processor)
{
    struct perf_holder *holder = xa_load(&perf_holders, holder_key(task, processor));
    for (size_t index = 0; !is_perf_over && index < perf_site_count; index++) {
        const struct ptap_site *site = perf_sites[index].site;
        bool is_wanted =
            ptap_is_armed(site) &&
            (site->scope == PTAP_NONE ? !task : task && ptap_scope_has(site->scope, process));
        if (is_wanted && !holder)
            holder = add_holder(task, processor);
        struct perf_event **place = holder ? &holder->events[index] : NULL;
        if (place && *place && (!is_wanted || (!task && (*place)->state == PERF_EVENT_STATE_OFF)))
            close_event(place);
        if (place && !*place && is_wanted && !perf_sites[index].is_refused)
            smp_store_release(place, open_event(holder, &perf_sites[index]));
    }
}

static void update_perf_thread(struct task_struct *task, struct ptap_process *process)
{
    mutex_lock(&perf_lock);
    update_holder(task, process, -1);
    mutex_unlock(&perf_lock);
}

static void update_own_events(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    struct ptap_process *process = ptap_process_of(current);
    if (process)
        update_perf_thread(current, process);
}

void ptap_perf_expect(struct task_struct *task)
{
    rcu_read_lock();
    if (smp_load_acquire(&perf_has_threads) && !READ_ONCE(is_perf_over) &&
        !ptap_defer_in(task, update_own_events, NULL, 0))
        atomic64_inc(&ptap_run.missed);
    rcu_read_unlock();
}

void ptap_perf_sweep(void)
{
    struct perf_holder *holder;
    unsigned long key;
    int processor;
    if (!perf_sites)
        return;
    mutex_lock(&perf_lock);
    xa_for_each(&perf_holders, key, holder)
    {
        if (!is_perf_over && !(holder->task && READ_ONCE(holder->task->exit_state)))
            continue;
        xa_erase(&perf_holders, key);
        for (size_t index = 0; index < perf_site_count; index++)
            close_event(&holder->events[index]);
        if (holder->task)
            put_task_struct(holder->task);
        kfree_rcu(holder, rcu);
    }
    for_each_online_cpu(processor)
    {
        update_holder(NULL, NULL, processor);
    }
    mutex_unlock(&perf_lock);
}

static void list_perf_sites(void)
{
    size_t count = 0;
    bool has_threads = false;
    PTAP_EACH_SITE(site)
    count += site->kind == PTAP_SITE_PERF;
    perf_sites = kvcalloc(count, sizeof *perf_sites, PTAP_GFP);
    if (!perf_sites)
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the probes");
    PTAP_EACH_SITE(site)
    if (perf_sites && site->kind == PTAP_SITE_PERF) {
        perf_sites[perf_site_count++].site = site;
        has_threads |= site->scope != PTAP_NONE;
    }
    smp_store_release(&perf_has_threads, has_threads);
}

void ptap_perf_add_process(const struct pid *pid)
{
    if (smp_load_acquire(&perf_has_threads))
        ptap_lifecycle_visit(pid, update_perf_thread);
}

void ptap_perf_update(void)
{
    if (ptap_run.kinds & PTAP_KIND(PERF) && !perf_sites)
        list_perf_sites();
    ptap_perf_sweep();
    ptap_perf_add_process(NULL);
}

void ptap_perf_remove(void)
{
    if (!perf_sites)
        return;
    mutex_lock(&perf_lock);
    WRITE_ONCE(is_perf_over, true);
    mutex_unlock(&perf_lock);
    ptap_perf_sweep();
    /* After this no handler reads a counter, and the tracepoints defer nothing more. */
    synchronize_rcu_expedited();
    xa_destroy(&perf_holders);
    kvfree(perf_sites);
}

/* With interrupts off, an event that is on this processor stays there. */
static int64_t read_counter(struct task_struct *task, size_t index)
{
    const struct perf_holder *holder = xa_load(&perf_holders, holder_key(task, smp_processor_id()));
    struct perf_event *event = holder ? smp_load_acquire(&holder->events[index]) : NULL;
    if (event && !in_nmi() && READ_ONCE(event->oncpu) == smp_processor_id())
        event->pmu->read(event);
    return event ? local64_read(&event->count) : 0;
}

int64_t ptap_perf_count(struct ptap_context *context, const char *name)
{
    unsigned long flags;
    int64_t count = 0;
    local_irq_save(flags);
    for (size_t index = 0; !count && !READ_ONCE(is_perf_over) && index < perf_site_count; index++) {
        const struct ptap_site *site = perf_sites[index].site;
        if (site->name && strcmp(site->name, name) == 0)
            count =
                read_counter(site->scope == PTAP_NONE ? NULL : ptap_event(context)->task, index);
    }
    local_irq_restore(flags);
    return count;
}
