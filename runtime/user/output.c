/* The writing end of the output ring. The reader polls for as long as records keep coming, so only
   the first write after a silence is a system call. */
#include "abi/gaps.h"
#include "runtime/core/context.h"
#include "runtime/user/internal.h"

enum {
    ROOM_POLL = 10 * 1000 * 1000,
    MOST_LATE_POLLS = 200,
    MOST_SUMMARY_POLLS = 50,
    WORD = sizeof(uint64_t),
    PREFETCH_DISTANCE = 512,
};

static bool try_to_lock(struct ptap_context *context, struct ptap_ring *ring)
{
    uint32_t nobody = 0;
    return __atomic_compare_exchange_n(&ring->writer, &nobody, ptap_host(context)->id, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) bool wait_for_lock(struct ptap_context *context,
                                                    struct ptap_ring *ring)
{
    for (uint32_t round = 0; ptap_host_pause(context, round); round++)
        if (!LOAD(&ring->writer) && try_to_lock(context, ring))
            return true;
    return false;
}

static void wake_reader(struct ptap_ring *ring)
{
    if (LOAD(&ring->reader_asleep)) {
        STORE(&ring->reader_asleep, 0);
        ptap_wake(&ring->reader_asleep);
    }
}

static bool is_nearly_full(const struct ptap_ring *ring, uint64_t filled)
{
    return filled > ring->size - ring->size / 4;
}

/* Returns the place after them. */
static inline uint64_t copy_in(const struct ptap_ring *ring, uint64_t head, const void *records,
                               size_t size)
{
    uint8_t *bytes = ring->bytes;
    uint64_t mask = ring->size - 1;
    /* The reader's processor had these lines last. */
    ptap_machine_prepare_to_write(bytes + ((head + PREFETCH_DISTANCE) & mask));
    for (size_t done = 0; done < size; done += WORD)
        __builtin_memcpy(bytes + ((head + done) & mask), (const char *)records + done, WORD);
    return head + size;
}

static inline bool lock(struct ptap_context *context, struct ptap_ring *ring)
{
    return try_to_lock(context, ring) || wait_for_lock(context, ring);
}

static inline void unlock(struct ptap_context *context, struct ptap_ring *ring, uint64_t filled)
{
    STORE(&ring->writer, 0);
    if (filled > ring->size / 4 || ptap_thread(context)->mode == PTAP_MODE_HELPER ||
        LOAD(&ring->reader_asleep) == PTAP_READER_SLEEPS) {
        wake_reader(ring);
        ptap_host(context)->is_ahead = ring->waits && is_nearly_full(ring, filled);
    }
}

enum attempt {
    ATTEMPT_PATIENT, /* another will follow */
    ATTEMPT_LAST,    /* if it fails, the records leave a gap */
    ATTEMPT_RESERVE,
};

/* A gap is noted under the lock that found the ring full, and forgotten only once it is in the
   ring. So a reader that sees no gap and then an empty ring knows that nothing more has been lost.
 */
static bool try_to_write(struct ptap_context *context, const void *records, size_t size,
                         enum attempt attempt)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    bool is_locked = lock(context, ring);
    struct ptap_gap gap = ptap_gap_of(ring->gap);
    size_t gap_size = gap.outline && attempt != ATTEMPT_RESERVE ? sizeof gap : 0;
    uint64_t filled = ring->head - LOAD(&ring->tail) + gap_size + size;
    bool fits =
        is_locked && filled + (attempt == ATTEMPT_RESERVE ? 0 : PTAP_RING_RESERVE) <= ring->size;
    if (fits)
        STORE(&ring->head, copy_in(ring, copy_in(ring, ring->head, &gap, gap_size), records, size));
    if (fits && gap_size)
        STORE(&ring->gap, 0);
    if (!fits && attempt == ATTEMPT_LAST)
        STORE(&ring->gap, ptap_outline_join(gap.outline, ptap_records_outline(records, size)));
    if (is_locked)
        unlock(context, ring, filled);
    return fits;
}

/* What a handler prints after it has called exit() still counts, but then a thread of the target
   waits only so long, since the detach waits for it. */
static bool may_wait(const struct ptap_thread *thread, unsigned *late_polls)
{
    if (thread->mode == PTAP_MODE_HELPER && LOAD(&ptap_module.status->phase) != PTAP_PHASE_RUNNING)
        return true;
    return ptap_user_host.ring.waits && !thread->finish &&
           (ptap_is_attended(thread) || ++*late_polls <= MOST_LATE_POLLS);
}

static void keep_what_matters(struct ptap_context *context, const char *records, size_t size)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    for (size_t offset = 0, length; offset < size; offset += length) {
        const struct ptap_record *record = (const void *)(records + offset);
        length = ptap_record_length(record);
        bool matters = record->kind == PTAP_RECORD_WARNING || record->kind == PTAP_RECORD_ERROR;
        if (!ptap_record_is_output(record) ||
            (matters && try_to_write(context, record, length, ATTEMPT_RESERVE)))
            continue;
        __atomic_fetch_add(&ring->lost_records, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&ring->lost_bytes, record->size, __ATOMIC_RELAXED);
    }
}

static __attribute__((noinline)) bool write_when_there_is_room(struct ptap_context *context,
                                                               const void *records, size_t size)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    for (unsigned late_polls = 0, polls = 0;
         may_wait(ptap_thread(context), &late_polls) ||
         (ptap_summary_waits(context) && polls < MOST_SUMMARY_POLLS);
         polls++) {
        if (try_to_write(context, records, size, ATTEMPT_PATIENT))
            return true;
        STORE(&ring->writers_asleep, PTAP_ASLEEP_IN_HANDLER);
        ptap_sleep_on(&ring->writers_asleep, PTAP_ASLEEP_IN_HANDLER, ROOM_POLL);
    }
    if (try_to_write(context, records, size, ATTEMPT_LAST))
        return true;
    ptap_summary_note_loss(context);
    keep_what_matters(context, records, size);
    return false;
}

/* The usual case is done here: the lock is free, there is room, and nothing has just been lost. */
bool ptap_host_output(struct ptap_context *context, const void *records, size_t size)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    if (!try_to_lock(context, ring))
        return write_when_there_is_room(context, records, size);
    uint64_t head = ring->head, filled = head - LOAD(&ring->tail) + size;
    if (ring->gap || filled + PTAP_RING_RESERVE > ring->size) {
        STORE(&ring->writer, 0);
        return write_when_there_is_room(context, records, size);
    }
    STORE(&ring->head, copy_in(ring, head, records, size));
    unlock(context, ring, filled);
    return true;
}

void ptap_host_await_reader(struct ptap_context *context)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    const struct ptap_thread *thread = ptap_thread(context);
    while (ptap_is_attended(thread) && !LOAD(&thread->attention)) {
        uint32_t asleep = 0;
        if (__atomic_compare_exchange_n(&ring->writers_asleep, &asleep, PTAP_ASLEEP_AFTER_HANDLER,
                                        false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            asleep = PTAP_ASLEEP_AFTER_HANDLER;
        uint64_t tail = LOAD(&ring->tail);
        if (!is_nearly_full(ring, LOAD(&ring->head) - tail))
            return;
        ptap_sleep_on(&ring->writers_asleep, asleep, ROOM_POLL);
    }
}

void ptap_wait_with_writers(struct ptap_context *context)
{
    struct ptap_ring *ring = &ptap_user_host.ring;
    while (LOAD(&ring->writers_asleep) == PTAP_ASLEEP_IN_HANDLER &&
           LOAD(&ring->head) != LOAD(&ring->tail) && ptap_is_attended(ptap_thread(context)))
        ptap_sleep_on(&ring->writers_asleep, PTAP_ASLEEP_IN_HANDLER, ROOM_POLL);
}
