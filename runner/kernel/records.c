/* Passing records from the module's ring to the front end's. Nothing is lost here: while the second
   is full the first fills up, and the module waits or counts what it drops. */
#include "runner/kernel/records.h"

#include "abi/gaps.h"

#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 2 * PTAP_OUTPUT_MAX,
};

_Static_assert(sizeof(struct image_entry) == sizeof(struct ptap_image_entry), "they are copied");

/* The front end takes images in the order of their ids, but two threads may send them out of it. So
   the ids that it sees are given here. */
static void pass_image(struct kernel_run *run, const struct ptap_record *record)
{
    const struct ptap_image_record *image = (const void *)(record + 1);
    while (run->image_ids.count <= image->id)
        VECTOR_PUSH(&run->image_ids, 0);
    struct message message = {
        .kind = MESSAGE_IMAGE, .number = ++run->image_count, .descriptor = -1};
    run->image_ids.items[image->id] = message.number;
    text_add_bytes(&message.body, image->entries, record->size - sizeof *image);
    outbox_add(&run->base, message);
}

static bool pass_record(struct kernel_run *run, struct ptap_record *record, size_t length)
{
    const struct commons *commons = run->base.commons;
    struct ptap_ring *ring = &commons->host->ring;
    if (record->kind == PTAP_RECORD_IMAGE) {
        pass_image(run, record);
        return true;
    }
    if (ring->head - SHARED_GET(ring->tail) + length > commons->ring_size)
        return false;
    if (record->kind == PTAP_RECORD_STACK || record->kind == PTAP_RECORD_STACK_DEFINITION ||
        record->kind == PTAP_RECORD_SNAPSHOT) {
        uint32_t *id = &((struct ptap_stack_record *)(record + 1))->image;
        *id = *id < run->image_ids.count ? run->image_ids.items[*id] : 0;
    }
    size_t offset = ring->head & (commons->ring_size - 1), room = commons->ring_size - offset;
    memcpy(commons->ring + offset, record, length < room ? length : room);
    if (length > room)
        memcpy(commons->ring, (const char *)record + room, length - room);
    __atomic_store_n(&ring->head, ring->head + length, __ATOMIC_RELEASE);
    return true;
}

enum kernel_flow kernel_pass_records(struct kernel_run *run)
{
    struct ptap_ring *ring = &run->base.commons->host->ring;
    if (!run->records)
        run->records = memory_allocate(READ_SIZE);
    ssize_t got =
        read(run->control, run->records + run->record_bytes, READ_SIZE - run->record_bytes);
    run->record_bytes += got > 0 ? got : 0;
    /* The module drops records only from a full ring. */
    if (run->record_bytes >= PTAP_OUTPUT_MAX / 4)
        SHARED_SET(ring->has_backlog, true);
    else if (got <= 0 && !run->record_bytes)
        SHARED_SET(ring->has_backlog, false);
    size_t done = 0;
    bool is_blocked = false;
    while (!is_blocked && run->record_bytes - done >= sizeof(struct ptap_record)) {
        struct ptap_record *record = (struct ptap_record *)(run->records + done);
        size_t length = ptap_record_length(record);
        if (length > run->record_bytes - done)
            break;
        is_blocked = !pass_record(run, record, length);
        done += is_blocked ? 0 : length;
    }
    run->record_bytes -= done;
    memmove(run->records, run->records + done, run->record_bytes);
    if (done && __atomic_exchange_n(&ring->reader_asleep, 0, __ATOMIC_SEQ_CST))
        commons_wake(&ring->reader_asleep);
    return is_blocked        ? KERNEL_FLOW_BLOCKED
           : got > 0 || done ? KERNEL_FLOW_MORE
                             : KERNEL_FLOW_DRAINED;
}
