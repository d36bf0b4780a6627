/* worker SLEEPERS: works for a second beside that many sleeping threads. It reads the clock all the
   while, and prints the milliseconds that it lost in the gaps. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SECOND = 1000000000,
    SHORTEST_GAP = 500,
    STACK_SIZE = 64 * 1024,
};

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void *sleep_for_ever(void *data)
{
    for (;;)
        pause();
    return data;
}

__attribute__((noipa)) static long work(void)
{
    long worked = 0, lost = 0;
    for (long last = now(), time; worked < SECOND; last = time) {
        time = now();
        *(time - last < SHORTEST_GAP ? &worked : &lost) += time - last;
    }
    return lost;
}

int main(int count, char **words)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 0; left--)
        if (pthread_create(&thread, &attributes, sleep_for_ever, NULL) != 0)
            return 1;
    printf("slowdown: %.3f\n", (double)work() / 1e6);
    return 0;
}
