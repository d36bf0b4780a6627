/* An io_uring with room for one request. */
#include "target.h"

#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

struct ring {
    int descriptor;
    struct io_uring_sqe *request;
    volatile unsigned *submitted, *completed;
};

static inline struct ring ring_open(void)
{
    struct io_uring_params layout = {0};
    int descriptor = (int)syscall(SYS_io_uring_setup, 1, &layout), access = PROT_READ | PROT_WRITE;
    EXPECT(descriptor >= 0);
    char *queues = mmap(NULL, 4096, access, MAP_SHARED, descriptor, IORING_OFF_SQ_RING);
    return (struct ring){
        descriptor, mmap(NULL, 4096, access, MAP_SHARED, descriptor, IORING_OFF_SQES),
        (unsigned *)(queues + layout.sq_off.tail), (unsigned *)(queues + layout.cq_off.tail)};
}

static inline void ring_add_poll(const struct ring *ring, int descriptor)
{
    *ring->request = (struct io_uring_sqe){
        .opcode = IORING_OP_POLL_ADD, .fd = descriptor, .poll32_events = POLLIN};
    *ring->submitted = 1;
}
