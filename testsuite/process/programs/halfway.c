/* A thread that is blocked in one call, of the kind that is named, until the program is told to
   stop. Most have done a part. The call must then end as if nothing had happened. With a second
   argument the thread keeps getting an ignored signal. */
#include "ring.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <semaphore.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    COUNT = 1000,
};

static int ends[2];
static int numbers[COUNT][COUNT];
static struct iovec pieces[COUNT];
static struct mmsghdr messages[COUNT];
static sem_t prepared;

PROBED void tick(void)
{
    usleep(1000);
}

static void give_number(int number)
{
    EXPECT(write(ends[0], &number, sizeof number) == sizeof number);
}

static void give_second(void)
{
    give_number(2);
}

static void take_numbers(void)
{
    int taken[COUNT];
    for (int index = 0; index < COUNT; index++)
        EXPECT(recv(ends[0], taken, sizeof taken, MSG_WAITALL) == sizeof taken && *taken == index);
}

static void begin(int type, int first)
{
    EXPECT(socketpair(AF_UNIX, type, 0, ends) == 0);
    if (first)
        give_number(first);
    else /* This is what keeps the kernel from starting the call again. */
        setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000, 0},
                   sizeof(struct timeval));
    sem_post(&prepared);
}

static void by_pwritev2(void)
{
    begin(SOCK_STREAM, 0);
    EXPECT(pwritev2(ends[1], &(struct iovec){numbers, sizeof numbers}, 1, -1, 0) == sizeof numbers);
}

static void by_sendmmsg(void)
{
    begin(SOCK_DGRAM, 0);
    EXPECT(sendmmsg(ends[1], messages, COUNT, 0) == COUNT);
    EXPECT(messages[COUNT - 1].msg_len == sizeof *numbers);
}

static void by_recvmmsg(void)
{
    begin(SOCK_DGRAM, 7);
    EXPECT(recvmmsg(ends[1], messages, 2, 0, NULL) == 2 && *numbers[0] == 7 && *numbers[1] == 2);
    /* An interrupted recvmmsg leaves an error for the next call. */
    EXPECT(recv(ends[1], numbers, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static void by_recvmsg(void)
{
    begin(SOCK_STREAM, 7);
    pieces[0].iov_len = 2 * sizeof(int);
    EXPECT(recvmsg(ends[1], &messages[0].msg_hdr, MSG_WAITALL) == 2 * sizeof(int));
    EXPECT(numbers[0][0] == 7 && numbers[0][1] == 2);
}

static void by_preadv2(void)
{
    begin(SOCK_STREAM, 0);
    EXPECT(preadv2(ends[1], pieces, 1, -1, 0) == sizeof(int) && **numbers == 2);
}

static void by_splice(void)
{
    int through[2];
    EXPECT(pipe(through) == 0);
    begin(SOCK_STREAM, 0);
    EXPECT(splice(ends[1], NULL, through[1], NULL, COUNT, 0) == sizeof(int));
}

static void by_io_getevents(void)
{
    aio_context_t context = 0;
    struct io_event events[3] = {0};
    EXPECT(syscall(SYS_io_setup, 2, &context) == 0);
    begin(SOCK_STREAM, 0);
    struct iocb polls[] = {
        {.aio_data = 1, .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = ends[1], .aio_buf = POLLOUT},
        {.aio_data = 2, .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = ends[1], .aio_buf = POLLIN}};
    EXPECT(syscall(SYS_io_submit, context, 2, (struct iocb *[]){polls, polls + 1}) == 2);
    EXPECT(syscall(SYS_io_getevents, context, 2, 3, events, &(struct timespec){1000, 0}) == 2);
    EXPECT(events[0].data == 1 && events[1].data == 2 && !events[2].data);
}

static void by_io_uring_enter(void)
{
    struct ring ring = ring_open();
    begin(SOCK_STREAM, 0);
    ring_add_poll(&ring, ends[1]);
    EXPECT(syscall(SYS_io_uring_enter, ring.descriptor, 1, 1, IORING_ENTER_GETEVENTS, 0, 0) == 1);
    EXPECT(*ring.completed == 1);
}

static const struct kind {
    const char *name;
    void (*block)(void), (*release)(void);
} kinds[] = {
    {"pwritev2", by_pwritev2, take_numbers},
    {"sendmmsg", by_sendmmsg, take_numbers},
    {"recvmmsg", by_recvmmsg, give_second},
    {"recvmsg", by_recvmsg, give_second},
    {"preadv2", by_preadv2, give_second},
    {"splice", by_splice, give_second},
    {"io_getevents", by_io_getevents, give_second},
    {"io_uring_enter", by_io_uring_enter, give_second},
};

static void *block(void *kind)
{
    sigset_t order;
    sigemptyset(&order);
    sigaddset(&order, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &order, NULL);
    ((const struct kind *)kind)->block();
    return NULL;
}

int main(int count, char **words)
{
    const struct kind *kind = kinds;
    pthread_t thread;
    while (strcmp(kind->name, words[1]) != 0)
        kind++;
    for (int index = 0; index < COUNT; index++) {
        *numbers[index] = index;
        pieces[index] = (struct iovec){numbers[index], sizeof *numbers};
        messages[index].msg_hdr = (struct msghdr){.msg_iov = pieces + index, .msg_iovlen = 1};
    }
    sem_init(&prepared, 0, 0);
    pthread_create(&thread, NULL, block, (void *)kind);
    sem_wait(&prepared);
    for (announce(); !stopping; tick())
        if (count > 2)
            pthread_kill(thread, SIGCHLD);
    kind->release();
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
