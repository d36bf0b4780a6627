/* The output ring: one for all processors, so that records keep the order in which they were sent.
 */
#include "runtime/kernel/run/output.h"

#include "abi/gaps.h"
#include "runtime/kernel/run/workers.h"

/* The last bytes of the ring are kept for the records that matter most. */
#define RING_RESERVE (256 * 1024)

/* Another run's writer may be what an NMI has interrupted, and may be waited for in turn. */
#define NMI_SPINS (1000 * 1000)

static unsigned long ring_lock;
static bool is_reader_called;
static char *ring_bytes;
static uint64_t ring_size, ring_head, ring_tail;
static uint32_t ring_gap;       /* the outline of what was lost since the last write */
static atomic_t stuck_handlers; /* that wait for room, and may hold locks */

int ptap_ring_start(void)
{
    ring_size = ptap_run.configuration.ring_size;
    if (!is_power_of_2(ring_size) || ring_size < 2 * (RING_RESERVE + PTAP_OUTPUT_MAX))
        return -EINVAL;
    if (ring_size / PAGE_SIZE <= totalram_pages() / 4)
        ring_bytes = __vmalloc(ring_size, PTAP_GFP);
    return ring_bytes ? 0 : -ENOMEM;
}

void ptap_ring_release(void)
{
    vfree(ring_bytes);
}

static uint64_t ring_filled(void)
{
    uint64_t tail = smp_load_acquire(&ring_tail);
    return smp_load_acquire(&ring_head) - tail;
}

bool ptap_ring_has_records(void)
{
    return ring_filled();
}

static bool has_room(size_t size)
{
    return ring_filled() + size <= ring_size;
}

static void copy_in(const void *records, size_t size)
{
    uint64_t offset = ring_head & (ring_size - 1),
             first = min_t(uint64_t, size, ring_size - offset);
    memcpy(ring_bytes + offset, records, first);
    if (size > first)
        memcpy(ring_bytes, (const char *)records + first, size - first);
    smp_store_release(&ring_head, ring_head + size);
}

/* The kernel's own locks have tracepoints, at which another run would take its ring's lock. */
static bool lock_ring(void)
{
    for (unsigned spins = 0; test_and_set_bit_lock(0, &ring_lock);)
        for (; test_bit(0, &ring_lock); cpu_relax())
            if (in_nmi() && ++spins > NMI_SPINS)
                return false;
    return true;
}

/* With `is_last_try`, records that do not fit leave a gap. The reserve has room for its record. */
static bool try_to_write(const char *records, size_t size, uint64_t reserve, bool is_last_try)
{
    unsigned long flags;
    raw_local_irq_save(flags);
    if (!lock_ring()) {
        raw_local_irq_restore(flags);
        return false;
    }
    bool fits = has_room(size + reserve);
    if (fits && ring_gap && reserve) {
        struct ptap_gap gap = ptap_gap_of(ring_gap);
        copy_in(&gap, sizeof gap);
        ring_gap = 0;
    }
    if (fits)
        copy_in(records, size);
    else if (is_last_try)
        ring_gap = ptap_outline_join(ring_gap, ptap_records_outline(records, size));
    clear_bit_unlock(0, &ring_lock);
    raw_local_irq_restore(flags);
    return fits;
}

static void write_gap(void)
{
    try_to_write("", 0, RING_RESERVE, false);
}

ssize_t ptap_ring_read(char __user *to, size_t size)
{
    uint64_t offset = ring_tail & (ring_size - 1);
    size = min3((uint64_t)size, ring_filled(), ring_size - offset);
    if (copy_to_user(to, ring_bytes + offset, size))
        return -EFAULT;
    smp_store_release(&ring_tail, ring_tail + size);
    /* A gap goes in as soon as it fits, so a reader that finds the ring empty has seen them all. */
    if (READ_ONCE(ring_gap))
        ptap_without_events(write_gap);
    WRITE_ONCE(is_reader_called, false);
    if (size && wq_has_sleeper(&ptap_run.waits))
        wake_up_all(&ptap_run.waits);
    return size;
}

static bool may_wait_for_room(const struct ptap_event *event)
{
    uint32_t phase = READ_ONCE(ptap_status.phase);
    if (READ_ONCE(ptap_run.abandoned) || fatal_signal_pending(current))
        return false;
    /* The runner reads to the end, so what an exit() leaves unsent need not be lost. */
    return ptap_run.configuration.waits || ptap_summary_waits(event->context) ||
           (event->is_own && phase != PTAP_PHASE_RUNNING);
}

static bool await_room(struct ptap_event *event, size_t size)
{
    if (!may_wait_for_room(event) || !ptap_sleep_begin(event))
        return false;
    wake_up(&ptap_run.news);
    atomic_inc(&stuck_handlers);
    wait_event_killable_timeout(ptap_run.waits, has_room(size) || !may_wait_for_room(event), HZ);
    if (!has_room(size) && !ptap_run.configuration.waits)
        ptap_summary_note_loss(event->context);
    atomic_dec(&stuck_handlers);
    ptap_sleep_end(event);
    return true;
}

static bool is_nearly_full(void)
{
    return !has_room(RING_RESERVE + ring_size / 4);
}

static bool is_reader_behind(void)
{
    return is_nearly_full() && ptap_is_running() && !READ_ONCE(ptap_run.abandoned);
}

void ptap_host_await_reader(struct ptap_context *context)
{
    if (!ptap_sleep_begin(ptap_event(context)))
        return;
    wake_up(&ptap_run.news);
    while (!wait_event_interruptible_timeout(ptap_run.waits, !is_reader_behind(), HZ))
        continue;
    ptap_sleep_end(ptap_event(context));
}

void ptap_wait_with_writers(void)
{
    while (atomic_read(&stuck_handlers) && is_reader_behind() && !fatal_signal_pending(current))
        schedule_timeout_killable(HZ / 100);
}

static void keep_what_matters(const char *records, size_t size)
{
    for (size_t offset = 0, length; offset < size; offset += length) {
        const struct ptap_record *record = (const void *)(records + offset);
        length = ptap_record_length(record);
        bool is_message = record->kind == PTAP_RECORD_WARNING || record->kind == PTAP_RECORD_ERROR;
        bool matters = is_message || record->kind == PTAP_RECORD_IMAGE;
        if (!ptap_record_is_output(record) ||
            (matters && try_to_write(records + offset, length, 0, false)))
            continue;
        atomic64_inc(&ptap_run.lost_records);
        atomic64_add(record->size, &ptap_run.lost_bytes);
    }
}

bool ptap_host_output(struct ptap_context *context, const void *records, size_t size)
{
    struct ptap_event *event = ptap_event(context);
    while (!try_to_write(records, size, RING_RESERVE, false)) {
        if (await_room(event, size + RING_RESERVE))
            continue;
        if (try_to_write(records, size, RING_RESERVE, true))
            break;
        ptap_summary_note_loss(context);
        keep_what_matters(records, size);
        return false;
    }
    /* Waking has tracepoints too, whose handlers may print. */
    if ((event->is_own || ring_filled() > ring_size / 4) && !READ_ONCE(is_reader_called)) {
        WRITE_ONCE(is_reader_called, true);
        ptap_wake_soon();
    }
    ptap_host(context)->is_ahead =
        ptap_run.configuration.waits && !event->is_own && is_nearly_full();
    return true;
}

void ptap_report(enum ptap_record_kind kind, const char *format, ...)
{
    struct ptap_event event = ptap_own_event();
    if (ptap_worker_borrow(&event)) {
        char *text = ptap_output_reserve(event.context, PTAP_MESSAGE_SIZE);
        va_list arguments;
        va_start(arguments, format);
        ptap_output_commit(event.context, kind,
                           ptap_format_list(text, PTAP_MESSAGE_SIZE, format, arguments));
        va_end(arguments);
        ptap_output_flush(event.context);
        ptap_worker_return(&event);
    }
    if (kind == PTAP_RECORD_ERROR) {
        WRITE_ONCE(ptap_status.failed, PTAP_FAILURE_OTHER);
        ptap_stop_running();
    }
}
