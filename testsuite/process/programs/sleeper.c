/* One wait of 1,000 seconds, of the kind that is named, which only SIGTERM may end. For "socket",
   "tcp", "local", "ring" and "submission" it waits out a short limit, amid ignored signals that
   come far more often. */
#include "ring.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>

PROBED void idle(void)
{
    __asm__ volatile("");
}

static void *pester(void *thread)
{
    for (;; usleep(1000))
        pthread_kill(*(pthread_t *)thread, SIGCHLD);
    return NULL;
}

static void wait_on_socket(void)
{
    int pair[2];
    char byte;
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 300000},
               sizeof(struct timeval));
    EXPECT(recv(pair[0], &byte, 1, 0) < 0 && errno == EAGAIN);
}

/* To a listener of its own that accepts nothing. Returns the error of the first to fail. */
static int connect_until_full(struct sockaddr *address, socklen_t size, socklen_t room)
{
    int listener = socket(address->sa_family, SOCK_STREAM, 0);
    EXPECT(bind(listener, address, size) == 0 && listen(listener, 0) == 0 &&
           getsockname(listener, address, &room) == 0);
    for (;;) {
        int client = socket(address->sa_family, SOCK_STREAM, 0);
        setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 300000},
                   sizeof(struct timeval));
        if (connect(client, address, room) != 0)
            return errno;
    }
}

static void connect_by_tcp(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT(connect_until_full((void *)&address, sizeof address, sizeof address) == EINPROGRESS);
}

static void connect_locally(void)
{
    struct sockaddr address = {.sa_family = AF_UNIX};
    EXPECT(connect_until_full(&address, sizeof address.sa_family, sizeof address) == EAGAIN);
}

static long enter_ring(int submissions)
{
    struct timespec limit = {0, 300000000};
    struct io_uring_getevents_arg arguments = {.ts = (unsigned long)&limit};
    struct ring ring = ring_open();
    int silent[2];
    EXPECT(pipe(silent) == 0);
    ring_add_poll(&ring, silent[0]);
    return syscall(SYS_io_uring_enter, ring.descriptor, submissions, 1,
                   IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &arguments, sizeof arguments);
}

static void wait_on_ring(void)
{
    EXPECT(enter_ring(0) < 0 && errno == ETIME);
}

static void submit_and_wait(void)
{
    EXPECT(enter_ring(1) == 1);
}

static void amid_signals(void (*wait)(void))
{
    static pthread_t self, other;
    struct timespec start, end;
    self = pthread_self();
    pthread_create(&other, NULL, pester, &self);
    clock_gettime(CLOCK_MONOTONIC, &start);
    wait();
    clock_gettime(CLOCK_MONOTONIC, &end);
    EXPECT((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000 >= 290);
}

int main(int count, char **words)
{
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    announce();
    idle();
    if (count > 1 && strcmp(words[1], "socket") == 0)
        amid_signals(wait_on_socket);
    else if (count > 1 && strcmp(words[1], "tcp") == 0)
        amid_signals(connect_by_tcp);
    else if (count > 1 && strcmp(words[1], "local") == 0)
        amid_signals(connect_locally);
    else if (count > 1 && strcmp(words[1], "ring") == 0)
        amid_signals(wait_on_ring);
    else if (count > 1 && strcmp(words[1], "submission") == 0)
        amid_signals(submit_and_wait);
    else if (count > 1 && strcmp(words[1], "epoll") == 0)
        EXPECT(epoll_wait(epoll_create1(0), &event, 1, 1000000) < 0 && errno == EINTR);
    else
        EXPECT(sigtimedwait(&none, NULL, &(struct timespec){1000, 0}) < 0 && errno == EINTR);
    puts("ok");
    return 0;
}
