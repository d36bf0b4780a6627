/* crowd THREADS WORK COUNT: beside so many sleeping threads, does a piece of work COUNT times, and
   prints the median of its microseconds. WORK is `create`, which starts a thread and joins it;
   `fork`; `exec`; or the path of a library, which is opened and closed. */
#include "support/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 << 10,
};

static pthread_barrier_t all_there;
static volatile long rounds;

__attribute__((noinline)) void round_done(void)
{
    rounds++;
}

static void *sleep_for_good(void *unused)
{
    pthread_barrier_wait(&all_there);
    while (pause() < 0)
        continue;
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static int run_child(int execs)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0 && execs)
        execl("/proc/self/exe", "crowd", NULL);
    if (child == 0)
        _exit(execs);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Returns the nanoseconds, or 0 if the work failed. */
static uint64_t time_work(const char *work)
{
    uint64_t start = clock_nanoseconds();
    pthread_t thread;
    if (strchr(work, '/')) {
        void *library = dlopen(work, RTLD_NOW);
        uint64_t time = clock_nanoseconds() - start;
        return library && dlclose(library) == 0 ? time : 0;
    }
    int is_done = strcmp(work, "create") == 0 ? !pthread_create(&thread, NULL, do_nothing, NULL) &&
                                                    !pthread_join(thread, NULL)
                                              : run_child(strcmp(work, "exec") == 0);
    return is_done ? clock_nanoseconds() - start : 0;
}

static int compare(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

int main(int word_count, char **words)
{
    if (word_count != 4)
        return word_count != 1;
    long threads = strtol(words[1], NULL, 10), count = strtol(words[3], NULL, 10);
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    pthread_barrier_init(&all_there, NULL, threads + 1);
    for (long index = 0; index < threads; index++)
        if (pthread_create(&thread, &small, sleep_for_good, NULL) != 0)
            return 1;
    pthread_barrier_wait(&all_there);
    uint64_t times[count];
    for (long index = 0; index < count; index++) {
        if (!(times[index] = time_work(words[2])))
            return 1;
        round_done();
    }
    qsort(times, count, sizeof *times, compare);
    uint64_t median = times[count / 2];
    printf("%.1f\n", (double)median / 1e3);
}
