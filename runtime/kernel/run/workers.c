/* An event that must not sleep, or that an atomic event could interrupt, is pinned: it has its
   processor to itself, and says so in `pinned_event`. It lets go between ptap_sleep_begin() and
   ptap_sleep_end(). So an atomic event seldom finds a lock held by a task that is not running.
   It runs with interrupts off, so that their hits wait for it and are not missed. */
#include "runtime/kernel/run/workers.h"

#include "runtime/kernel/run/callbacks.h"

#include <linux/delay.h>
#include <linux/sched/clock.h>

enum {
    MOST_WORKERS = 4096,
    /* An event waits five seconds or more for a worker. */
    WORKER_ROUNDS = 50 * 1000,
    WORKER_MICROSECONDS = 100,
    /* For a page fault that reads a file, and for interrupts. */
    KERNEL_STACK_MARGIN = 32 * 1024,
    /* For the way to the first window, and for a move that its function has not paid for. */
    WINDOWS_MARGIN = PTAP_KERNEL_HAS_WINDOWS * 4 * THREAD_SIZE,
};

/* Handlers that hold up a processor's other work may have half of each such period. */
#define LOAD_PERIOD NSEC_PER_SEC

struct processor_load {
    uint64_t period_start, charged;
};

static DEFINE_PER_CPU(struct processor_load, processor_load);
static atomic_t sleeping_handlers;
static struct ptap_worker *workers[MOST_WORKERS];
static unsigned worker_count;
static DEFINE_MUTEX(workers_lock);
static DEFINE_PER_CPU(struct ptap_event *, pinned_event);

static size_t stack_size(void)
{
    return PAGE_ALIGN(ptap_module.stack_size + KERNEL_STACK_MARGIN + WINDOWS_MARGIN);
}

static size_t worker_size(void)
{
    return stack_size() + sizeof(struct ptap_worker) + ptap_module.context_size;
}

/* All of them together get no more than an eighth of the machine's memory. */
static bool add_worker(void)
{
    mutex_lock(&workers_lock);
    bool fits = worker_count < MOST_WORKERS && (worker_count + 1) * worker_size() / PAGE_SIZE <=
                                                   totalram_pages() / (worker_count ? 8 : 2);
    char *memory = fits ? __vmalloc(worker_size(), PTAP_GFP) : NULL;
    if (memory) {
        struct ptap_worker *worker = memset(memory + stack_size(), 0, worker_size() - stack_size());
        struct ptap_host_context *host = (struct ptap_host_context *)(worker + 1);
        worker->memory = memory;
        host->stack_limit = (uint64_t)memory + KERNEL_STACK_MARGIN + WINDOWS_MARGIN / 2;
        host->id = worker_count + 1;
        workers[worker_count] = worker;
        smp_store_release(&worker_count, worker_count + 1);
    }
    mutex_unlock(&workers_lock);
    return memory;
}

/* Not every event can wait for a worker to be made. */
int ptap_workers_start(void)
{
    bool may_be_atomic = ptap_run.kinds & PTAP_UNSLEEPING_KINDS;
    for (unsigned wanted = may_be_atomic ? 2 * num_online_cpus() + 2 : 1; wanted && add_worker();)
        wanted--;
    return worker_count ? 0 : -ENOMEM;
}

void ptap_workers_release(void)
{
    while (worker_count)
        vfree(workers[--worker_count]->memory);
}

struct ptap_event *ptap_pinned_event(void)
{
    return this_cpu_read(pinned_event);
}

/* An atomic event calls nothing that can be probed until it has said that it is there. */
static void pin(struct ptap_event *event)
{
    event->pinned = event->mode != PTAP_MODE_TASK || ptap_run.has_atomic_events;
    event->pinned_since = 0;
    if (event->mode == PTAP_MODE_ATOMIC)
        raw_local_irq_save(event->interrupts);
    else if (event->pinned)
        preempt_disable();
    if (event->pinned)
        this_cpu_write(pinned_event, event);
}

static void unpin(struct ptap_event *event)
{
    if (event->pinned)
        this_cpu_write(pinned_event, NULL);
    if (event->mode == PTAP_MODE_ATOMIC)
        raw_local_irq_restore(event->interrupts);
    else if (event->pinned)
        preempt_enable();
}

void ptap_without_events(void (*function)(void))
{
    struct ptap_event event = {.mode = PTAP_MODE_ATOMIC};
    pin(&event);
    function();
    unpin(&event);
}

/* A tracepoint turns preemption off only to keep its list of callbacks from being freed. That list
   also outlives every reader of the tracepoints' SRCU, so a callback that is such a reader may
   sleep. It must stay one until the tracepoint has seen the list's end; and it must be last in the
   list, since a reader who came later, such as another run's, would not keep the same list alive.
 */
struct ptap_tracepoint_hold {
    struct rcu_head rcu;
    int index;
};

static void end_hold(struct rcu_head *rcu)
{
    struct ptap_tracepoint_hold *hold = container_of(rcu, struct ptap_tracepoint_hold, rcu);
    __srcu_read_unlock(PTAP_TRACEPOINT_READERS, hold->index);
    kfree(hold);
}

static bool hold_tracepoint(struct ptap_event *event)
{
    if (!PTAP_TRACEPOINTS_CAN_BE_HELD || irqs_disabled() || rcu_preempt_depth() ||
        preempt_count() != 2 * PREEMPT_DISABLE_OFFSET)
        return false;
    if (!event->hold && ptap_callback_is_last(event->tracepoint) &&
        (event->hold = kmalloc(sizeof *event->hold, GFP_ATOMIC | __GFP_NOWARN)))
        event->hold->index = __srcu_read_lock(PTAP_TRACEPOINT_READERS);
    return event->hold;
}

bool ptap_sleep_begin(struct ptap_event *event)
{
    if (event->mode == PTAP_MODE_ATOMIC ||
        (event->mode == PTAP_MODE_TRACEPOINT && !hold_tracepoint(event)))
        return false;
    if (event->context && ptap_run.has_atomic_events)
        atomic_inc(&sleeping_handlers);
    unpin(event);
    if (event->mode == PTAP_MODE_TRACEPOINT)
        preempt_enable();
    return true;
}

void ptap_sleep_end(struct ptap_event *event)
{
    if (event->mode == PTAP_MODE_TRACEPOINT)
        preempt_disable();
    pin(event);
    if (event->context && ptap_run.has_atomic_events)
        atomic_dec(&sleeping_handlers);
}

bool ptap_has_sleeping_handler(void)
{
    return atomic_read(&sleeping_handlers);
}

static bool take_worker(struct ptap_event *event)
{
    unsigned count = smp_load_acquire(&worker_count), index = raw_smp_processor_id();
    if (count && index >= count)
        index %= count;
    for (unsigned left = count; left; left--, index = index + 1 < count ? index + 1 : 0) {
        struct ptap_worker *worker = workers[index];
        if (!READ_ONCE(worker->event) && !cmpxchg(&worker->event, NULL, event)) {
            worker->owner = current;
            event->context = (struct ptap_context *)(worker + 1);
            return true;
        }
    }
    return false;
}

/* Even if the handler on each processor goes to sleep, atomic events must find workers. */
static bool leaves_too_few(const struct ptap_event *event)
{
    return event->mode != PTAP_MODE_ATOMIC && ptap_has_sleeping_handler() &&
           atomic_read(&sleeping_handlers) + 2 * num_online_cpus() > READ_ONCE(worker_count);
}

static noinline bool await_worker(struct ptap_event *event)
{
    for (unsigned round = 0; round < WORKER_ROUNDS && ptap_sleep_begin(event); round++) {
        if (!add_worker())
            usleep_range(WORKER_MICROSECONDS, 2 * WORKER_MICROSECONDS);
        ptap_sleep_end(event);
        if (take_worker(event))
            return true;
    }
    return take_worker(event);
}

bool ptap_is_in_handler(void)
{
    for (unsigned index = smp_load_acquire(&worker_count); index--;)
        if (READ_ONCE(workers[index]->owner) == current)
            return true;
    return false;
}

/* A hit in an interrupt, or in a task that should give way and cannot, keeps the processor from its
   other work. Too many of those would hang the machine. */
static bool is_overloading(struct ptap_event *event)
{
    if (in_task() && !raw_irqs_disabled_flags(event->interrupts) && !need_resched())
        return false;
    struct processor_load *load = this_cpu_ptr(&processor_load);
    event->charged_since = sched_clock();
    if (event->charged_since - load->period_start > LOAD_PERIOD)
        *load = (struct processor_load){event->charged_since};
    if (load->charged <= LOAD_PERIOD / 2)
        return false;
    WRITE_ONCE(ptap_run.was_overloaded, true);
    return true;
}

/* A task whose handler is asleep may hold the locks that this event would wait for. */
static bool may_run(struct ptap_event *event)
{
    return event->mode != PTAP_MODE_ATOMIC ||
           (!(ptap_has_sleeping_handler() && ptap_is_in_handler()) && !is_overloading(event));
}

void ptap_tracepoint_end(struct ptap_event *event)
{
    if (event->hold)
        call_rcu(&event->hold->rcu, end_hold);
}

bool ptap_worker_borrow(struct ptap_event *event)
{
    if (event->mode == PTAP_MODE_ATOMIC && ptap_pinned_event()) {
        atomic64_inc(&ptap_run.missed);
        return false;
    }
    pin(event);
    if (may_run(event) && ((!leaves_too_few(event) && take_worker(event)) || await_worker(event)))
        return true;
    atomic64_inc(&ptap_run.missed);
    unpin(event);
    return false;
}

void ptap_worker_return(struct ptap_event *event)
{
    struct ptap_worker *worker = ptap_worker(event->context);
    event->context = NULL;
    worker->owner = NULL;
    smp_store_release(&worker->event, NULL);
    if (event->charged_since)
        this_cpu_add(processor_load.charged, sched_clock() - event->charged_since);
    unpin(event);
}
