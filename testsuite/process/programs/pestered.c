/* Threads in epoll_wait, while a child sends the process bursts of signals that it ignores. Prints
   how many waits failed or ended early, leaving out those that met the first bursts of a row: ptap
   watches the threads only while signals keep coming. */
#include "target.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

enum {
    THREADS = 4,
    FIRST_BURSTS = 1000,
    BURSTS = 3000,
    LONGEST_GAP = 250, /* in milliseconds */
};

static volatile long *bursts, *last_burst;
static int failures;

PROBED long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int has_row_ended(void)
{
    return milliseconds() - *last_burst > LONGEST_GAP;
}

static _Noreturn void pester(pid_t parent)
{
    while (*bursts < BURSTS) {
        for (int count = 0; count < 4; count++, usleep(1))
            kill(parent, count % 2 ? SIGWINCH : SIGCHLD);
        long now = milliseconds();
        *bursts = has_row_ended() ? 0 : *bursts + 1;
        *last_burst = now;
        usleep(200);
    }
    _exit(0);
}

static void *wait_often(void *unused)
{
    struct epoll_event event;
    int events = epoll_create1(0);
    while (*bursts < BURSTS) {
        long start = milliseconds();
        int counts = *bursts >= FIRST_BURSTS;
        if ((epoll_wait(events, &event, 1, 3) != 0 || milliseconds() - start < 3) && counts &&
            !has_row_ended() && *bursts >= FIRST_BURSTS)
            __atomic_fetch_add(&failures, 1, __ATOMIC_RELAXED);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    bursts =
        mmap(NULL, 2 * sizeof *bursts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    last_burst = bursts + 1;
    if (fork() == 0)
        pester(getppid());
    for (int index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, wait_often, NULL);
    wait_often(NULL);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    wait(NULL);
    printf("%d\n", failures);
    return 0;
}
