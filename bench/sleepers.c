/* sleepers [THREADS]: a target of 16 threads, or as many as given, that sleep, as a server's pool
   does. It prints a line once they exist, and then calls one function every millisecond for as long
   as its parent lives. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    STACK_SIZE = 256 << 10,
};

static volatile long beats;

__attribute__((noinline)) void beat(void)
{
    beats++;
}

static void *sleep_for_good(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}

int main(int word_count, char **words)
{
    long threads = word_count > 1 ? strtol(words[1], NULL, 10) : 16;
    pthread_attr_t small;
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    for (long count = 1; count < threads; count++)
        if (pthread_create(&thread, &small, sleep_for_good, NULL) != 0)
            return 1;
    puts("ready");
    fflush(stdout);
    while (usleep(1000) == 0)
        beat();
    return 1;
}
