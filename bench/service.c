/* service MEBIBYTES THREADS CALLS: holds that much memory and that many sleeping threads, says
   "ready", and waits for a line. Then it prints what a malloc and its free cost. */
#include "support/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile block;
static pthread_barrier_t begun;

/* Its first malloc gives it an arena, as a service's threads have. */
static void *sleep_on(void *unused)
{
    block = malloc(1);
    pthread_barrier_wait(&begun);
    pause();
    return unused;
}

int main(int count, char **words)
{
    if (count != 4)
        return EXIT_FAILURE;
    long threads = strtol(words[2], NULL, 10), calls = strtol(words[3], NULL, 10);
    pthread_t thread;
    block = malloc((strtoul(words[1], NULL, 10) << 20) + 1);
    pthread_barrier_init(&begun, NULL, threads + 1);
    while (threads-- > 0)
        pthread_create(&thread, NULL, sleep_on, NULL);
    pthread_barrier_wait(&begun);
    puts("ready");
    if (fflush(stdout) != 0 || read(STDIN_FILENO, &(char){0}, 1) != 1)
        return EXIT_FAILURE;
    uint64_t start = clock_nanoseconds();
    for (long i = 0; i < calls; i++) {
        block = malloc(32);
        free(block);
    }
    printf("%.3f\n", (double)(clock_nanoseconds() - start) / calls);
    return ferror(stdout);
}
