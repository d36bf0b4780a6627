/* The C library has no call for any of this. */
#include "runner/ptrace/threads/perf_events.h"
#include "support/proc/pages.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_event_open(struct perf_event_attr *attributes, pid_t thread)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_ring_open(struct perf_ring *ring, int event, size_t size)
{
    if (event < 0)
        return false;
    size = size < page_size() ? page_size() : size;
    void *page = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (page == MAP_FAILED) {
        close(event);
        return false;
    }
    *ring = (struct perf_ring){event, page, size};
    return true;
}

/* A child of the supervisor's may still have the descriptor, so closing it is not enough. */
void perf_ring_close(struct perf_ring *ring)
{
    if (!ring->page)
        return;
    ioctl(ring->event, PERF_EVENT_IOC_DISABLE, 0);
    munmap(ring->page, page_size() + ring->size);
    close(ring->event);
    *ring = (struct perf_ring){0};
}

bool perf_ring_is_empty(const struct perf_ring *ring)
{
    return !ring->page ||
           __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) == ring->page->data_tail;
}

const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring)
{
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    if (perf_ring_is_empty(ring))
        return NULL;
    const char *data = (const char *)ring->page + page_size();
    size_t offset = ring->page->data_tail % ring->size, first = ring->size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= first)
        return record;
    memcpy(mempcpy(joined, record, first), data, record->size - first);
    return (const void *)joined;
}

void perf_ring_pass(struct perf_ring *ring, const struct perf_event_header *record)
{
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + record->size,
                     __ATOMIC_RELEASE);
}
