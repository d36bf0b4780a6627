/* One wait of 1,000 seconds, of the kind that is named, which only SIGTERM may end. For "socket" it
   waits out the socket's own short limit, amid ignored signals that come far more often. */
#include "target.h"

#include <errno.h>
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
    pthread_t self = pthread_self(), other;
    struct timespec start, end;
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 300000},
               sizeof(struct timeval));
    pthread_create(&other, NULL, pester, &self);
    clock_gettime(CLOCK_MONOTONIC, &start);
    EXPECT(recv(pair[0], &byte, 1, 0) < 0 && errno == EAGAIN);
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
        wait_on_socket();
    else if (count > 1 && strcmp(words[1], "epoll") == 0)
        EXPECT(epoll_wait(epoll_create1(0), &event, 1, 1000000) < 0 && errno == EINTR);
    else
        EXPECT(sigtimedwait(&none, NULL, &(struct timespec){1000, 0}) < 0 && errno == EINTR);
    puts("ok");
    return 0;
}
