/* An event that a kprobe must not interrupt, or that must not sleep, is pinned: it has its
   processor to itself, and says so in `pinned_event`. It lets go between ptap_sleep_begin() and
   ptap_sleep_end(). So a kprobe seldom finds a lock held by a task that is not running. */
#include "runtime/kernel/run/workers.h"

#include "runtime/kernel/run/callbacks.h"

#include <linux/delay.h>

enum {
    MOST_WORKERS = 4096,
    /* An event waits five seconds or more for a worker. */
    WORKER_ROUNDS = 50 * 1000,
    WORKER_MICROSECONDS = 100,
    /* For a page fault that reads a file, and for interrupts. */
    KERNEL_STACK_MARGIN = 32 * 1024,
};

static struct ptap_worker *workers[MOST_WORKERS];
static unsigned worker_count;
static DEFINE_MUTEX(workers_lock);
static DEFINE_PER_CPU(struct ptap_event *, pinned_event);

static size_t stack_size(void)
{
    return PAGE_ALIGN(ptap_module.stack_size + KERNEL_STACK_MARGIN);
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
        host->stack_limit = (uint64_t)memory + KERNEL_STACK_MARGIN;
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

static void pin(struct ptap_event *event)
{
    event->pinned = event->mode != PTAP_MODE_TASK || ptap_run.kinds & PTAP_KPROBE_KINDS;
    if (event->pinned) {
        preempt_disable();
        this_cpu_write(pinned_event, event);
    }
}

static void unpin(struct ptap_event *event)
{
    if (event->pinned) {
        this_cpu_write(pinned_event, NULL);
        preempt_enable();
    }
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
}

static bool take_worker(struct ptap_event *event)
{
    unsigned count = smp_load_acquire(&worker_count), index = raw_smp_processor_id() % count;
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

static bool await_worker(struct ptap_event *event)
{
    if (!ptap_sleep_begin(event))
        return false;
    for (unsigned round = 0; round < WORKER_ROUNDS && !take_worker(event); round++)
        if (!add_worker())
            usleep_range(WORKER_MICROSECONDS, 2 * WORKER_MICROSECONDS);
    ptap_sleep_end(event);
    return event->context;
}

bool ptap_is_in_handler(void)
{
    for (unsigned index = smp_load_acquire(&worker_count); index--;)
        if (READ_ONCE(workers[index]->owner) == current)
            return true;
    return false;
}

/* Whether this is a kprobe in what a handler has called, or in an interrupt of one. */
static bool is_inside_handler(const struct ptap_event *event)
{
    return event->mode == PTAP_MODE_ATOMIC &&
           ((in_task() && ptap_is_in_handler()) || ptap_pinned_event());
}

void ptap_tracepoint_end(struct ptap_event *event)
{
    if (event->hold)
        call_rcu(&event->hold->rcu, end_hold);
}

bool ptap_worker_borrow(struct ptap_event *event)
{
    if (is_inside_handler(event)) {
        atomic64_inc(&ptap_run.missed);
        return false;
    }
    pin(event);
    if (!take_worker(event) && !await_worker(event)) {
        atomic64_inc(&ptap_run.missed);
        unpin(event);
        return false;
    }
    return true;
}

void ptap_worker_return(struct ptap_event *event)
{
    struct ptap_worker *worker = ptap_worker(event->context);
    event->context = NULL;
    worker->owner = NULL;
    smp_store_release(&worker->event, NULL);
    unpin(event);
}
