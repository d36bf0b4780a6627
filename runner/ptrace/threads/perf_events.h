/* The kernel's perf events on one thread, and the rings in which they leave records. An event ends
   with the supervisor, however that ends. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_PERF_EVENTS_H
#define PTAP_RUNNER_PTRACE_THREADS_PERF_EVENTS_H

#include "runner/session/machine.h"

#include <linux/perf_event.h>

/* Zeros while it is closed. */
struct perf_ring {
    int event;
    struct perf_event_mmap_page *page;
    size_t size; /* of the room for records */
};

/* A descriptor, or -1 with errno. */
int perf_event_open(struct perf_event_attr *attributes, pid_t thread);

/* Takes over the descriptor, which may be -1. `size` is a power of two, and at least a page. */
bool perf_ring_open(struct perf_ring *ring, int event, size_t size);
void perf_ring_close(struct perf_ring *ring);
bool perf_ring_is_empty(const struct perf_ring *ring);
/* The oldest record, or NULL. It stays in the ring, and is good, until perf_ring_pass(). */
const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring);
void perf_ring_pass(struct perf_ring *ring, const struct perf_event_header *record);

/* The architecture's: the registers to ask for with PERF_SAMPLE_REGS_USER, and how to read them.
   It returns where they end. */
extern const uint64_t machine_perf_registers;
const uint64_t *machine_from_perf(struct machine *machine, const uint64_t *values);

#endif
