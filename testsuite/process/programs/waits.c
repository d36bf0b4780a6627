/* Threads asleep in system calls that a tracer is apt to cut short. Each wait must end in the one
   way that it would with no tracer. */
#include "target.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    THREADS = 8,
};

static int wake[2], pair[2];
static volatile int timeouts;

PROBED void tick(void)
{
    timeouts++;
}

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *sleep_in(void *which)
{
    int events = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    struct timespec brief = {0, 50000000};
    sigset_t none;
    char byte;
    sigemptyset(&none);
    epoll_ctl(events, EPOLL_CTL_ADD, wake[0], &event);
    while (!stopping) {
        long start = milliseconds();
        switch ((long)which) {
        case 0:
            EXPECT(read(wake[0], &byte, 1) == 0);
            break;
        case 1:
            EXPECT(epoll_wait(events, &event, 1, -1) == 1);
            break;
        case 2:
            EXPECT(epoll_wait(events, &event, 1, 50) == 1 || milliseconds() - start >= 49);
            tick();
            break;
        case 3:
            EXPECT(nanosleep(&brief, NULL) == 0 && milliseconds() - start >= 49);
            break;
        case 4:
            EXPECT(sigtimedwait(&none, NULL, &brief) < 0 && errno == EAGAIN);
            break;
        case 5:
            EXPECT(recv(pair[0], &byte, 1, 0) == 0 || errno == EAGAIN);
            break;
        case 6:
            EXPECT(syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &brief) < 0 && errno == ETIMEDOUT &&
                   milliseconds() - start >= 49);
            break;
        default:
            EXPECT(poll(&(struct pollfd){wake[0], POLLIN, 0}, 1, -1) == 1);
        }
    }
    return NULL;
}

/* It sends its threads an ignored signal far more often than their waits time out. */
int main(void)
{
    pthread_t threads[THREADS];
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    EXPECT(pipe(wake) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){5, 0}, sizeof(struct timeval));
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    for (long index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, sleep_in, (void *)index);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    announce();
    for (int round = 0; !stopping; round++) {
        pthread_kill(threads[round % THREADS], SIGCHLD);
        usleep(1000);
    }
    close(wake[1]);
    close(pair[1]);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    puts("ok");
    return 0;
}
