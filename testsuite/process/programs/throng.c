/* throng THREADS [LIBRARY]: so many threads sleep. With a library, the first thread opens it and
   calls it, and prints how often the others were woken meanwhile. Without, each of them is sent
   signals, all at once, and the number that arrived is printed. */
#include "target.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    MOST_THREADS = 1000,
    ROUNDS = 5,
};

static pid_t tids[MOST_THREADS];
static sem_t news;

PROBED void signalled(int number)
{
    (void)number;
    sem_post(&news);
}

static void *sleep_for_good(void *tid)
{
    *(pid_t *)tid = gettid();
    sem_post(&news);
    while (pause() < 0)
        continue;
    return NULL;
}

static void await_news(long count)
{
    while (count > 0)
        count -= sem_wait(&news) == 0;
}

/* The number after `key` in one of the thread's files in /proc. */
static long read_number(pid_t tid, const char *name, const char *key)
{
    char path[64], text[8192];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    FILE *file = fopen(path, "r");
    EXPECT(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    const char *found = strstr(text, key);
    EXPECT(found);
    return strtol(found + strlen(key), NULL, 10);
}

static long switches_of(pid_t tid)
{
    while (read_number(tid, "syscall", "") != SYS_pause)
        usleep(100);
    return read_number(tid, "status", "\nvoluntary_ctxt_switches:");
}

static long all_switches(long threads)
{
    long count = 0;
    for (long index = 0; index < threads; index++)
        count += switches_of(tids[index]);
    return count;
}

int main(int count, char **words)
{
    long threads = strtol(words[1], NULL, 10), arrived = 0;
    pthread_t thread;
    EXPECT(threads <= MOST_THREADS);
    sem_init(&news, 0, 0);
    signal(SIGUSR1, signalled);
    for (long index = 0; index < threads; index++)
        EXPECT(pthread_create(&thread, NULL, sleep_for_good, &tids[index]) == 0);
    await_news(threads);
    if (count > 2) {
        long before = all_switches(threads);
        void *library = dlopen(words[2], RTLD_NOW);
        EXPECT(library && ((int (*)(int))dlsym(library, "served"))(1) == 2);
        EXPECT(dlclose(library) == 0);
        printf("%ld\n", all_switches(threads) - before);
        return 0;
    }
    for (int round = 0; round < ROUNDS; round++, arrived += threads) {
        for (long index = 0; index < threads; index++)
            EXPECT(tgkill(getpid(), tids[index], SIGUSR1) == 0);
        await_news(threads);
    }
    printf("%ld\n", arrived);
}
