/* The writing end of the output ring. The reader polls, so a write is usually no system call. */
#include "runtime/user/internal.h"

enum {
    ROOM_POLL = 10 * 1000 * 1000,
    MOST_LATE_POLLS = 200,
};

static bool lock_ring(struct ptap_context *context, struct ptap_ring *ring)
{
    for (uint32_t round = 0;; round++) {
        uint32_t nobody = 0;
        if (!LOAD(&ring->writer) &&
            __atomic_compare_exchange_n(&ring->writer, &nobody, ptap_host(context)->id, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return true;
        if (!ptap_host_pause(context, round))
            return false;
    }
}

static void wake_reader(struct ptap_ring *ring)
{
    if (LOAD(&ring->reader_asleep)) {
        STORE(&ring->reader_asleep, 0);
        ptap_wake(&ring->reader_asleep);
    }
}

static bool try_to_write(struct ptap_context *context, const void *records, size_t size,
                         uint64_t reserve)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    if (!lock_ring(context, ring))
        return false;
    uint64_t head = ring->head, filled = head - LOAD(&ring->tail) + size;
    bool fits = filled + reserve <= ring->size;
    if (fits) {
        uint64_t offset = head & (ring->size - 1), room = ring->size - offset;
        memcpy(ring->bytes + offset, records, size < room ? size : room);
        if (size > room)
            memcpy(ring->bytes, (const char *)records + room, size - room);
        STORE(&ring->head, head + size);
    }
    STORE(&ring->writer, 0);
    if (filled > ring->size / 4 || ptap_thread(context)->place == PTAP_PLACE_HELPER)
        wake_reader(ring);
    return fits;
}

/* What a handler prints after it has called exit() still counts, but then a thread of the target
   waits only so long, since the detach waits for it. */
static bool may_wait(const struct ptap_thread *thread, unsigned *late_polls)
{
    if (thread->place == PTAP_PLACE_HELPER &&
        LOAD(&ptap_module.status->phase) != PTAP_PHASE_RUNNING)
        return true;
    return ptap_user_host.ring.waits && !thread->finish &&
           (ptap_is_attended(thread) || ++*late_polls <= MOST_LATE_POLLS);
}

static void keep_what_matters(struct ptap_context *context, const char *records, size_t size)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    for (size_t offset = 0, length; offset < size; offset += length) {
        const struct ptap_record *record = (const void *)(records + offset);
        length = sizeof *record + ((record->size + 7) & ~7U);
        bool matters = record->kind == PTAP_RECORD_WARNING || record->kind == PTAP_RECORD_ERROR;
        if (matters && try_to_write(context, record, length, 0))
            continue;
        __atomic_fetch_add(&ring->lost_records, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&ring->lost_bytes, record->size, __ATOMIC_RELAXED);
    }
}

bool ptap_host_output(struct ptap_context *context, const void *records, size_t size)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    unsigned late_polls = 0;
    while (!try_to_write(context, records, size, PTAP_RING_RESERVE)) {
        if (!may_wait(ptap_thread(context), &late_polls)) {
            keep_what_matters(context, records, size);
            return false;
        }
        STORE(&ring->writers_asleep, 1);
        ptap_sleep_on(&ring->writers_asleep, 1, ROOM_POLL);
    }
    return true;
}
