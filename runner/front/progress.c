/* Each message is a whole line, so that a warning which comes meanwhile is not garbled. */
#include "runner/front/progress.h"

#include "support/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define DELAY MILLISECONDS(500)

static pthread_t waiter;
static sem_t ended;
static bool has_begun;

static void *print_unless_ended(void *line)
{
    uint64_t due = clock_nanoseconds() + DELAY;
    struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
    if (TEMP_FAILURE_RETRY(sem_clockwait(&ended, CLOCK_MONOTONIC, &until)) != 0)
        dprintf(STDERR_FILENO, "%s\n", (const char *)line);
    return NULL;
}

/* The thread must take no signal that the caller means to block. */
void progress_begin(const char *line)
{
    sigset_t all, former;
    sigfillset(&all);
    sem_init(&ended, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    has_begun = pthread_create(&waiter, NULL, print_unless_ended, (void *)line) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}

void progress_end(void)
{
    if (!has_begun)
        return;
    sem_post(&ended);
    pthread_join(waiter, NULL);
    has_begun = false;
}
