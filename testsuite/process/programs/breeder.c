/* Threads that keep making threads and processes, each in its own way, and check how those end. */
#include "target.h"

#include <spawn.h>
#include <sys/wait.h>

enum way {
    BY_THREAD,
    BY_FORK,
    BY_VFORK,
    BY_SPAWN,
    WAYS,
};

static char *again[] = {"./breeder", "child", NULL};

PROBED long probed(long value)
{
    return value + 1;
}

static void *be_thread(void *value)
{
    return (void *)probed((long)value);
}

static void make_thread(void)
{
    pthread_t thread;
    void *result;
    EXPECT(pthread_create(&thread, NULL, be_thread, (void *)6) == 0);
    EXPECT(pthread_join(thread, &result) == 0 && result == (void *)7);
}

static void make_process(enum way way)
{
    pid_t child = 0;
    int status;
    if (way == BY_SPAWN)
        EXPECT(posix_spawn(&child, again[0], NULL, NULL, again, NULL) == 0);
    else if (way == BY_FORK)
        child = fork();
    else
        child = vfork(); // NOLINT(*.vfork)
    if (child == 0)
        _exit((int)probed(6)); // NOLINT(*.Vfork)
    EXPECT(waitpid(child, &status, 0) == child && status == W_EXITCODE(7, 0));
}

static void *breed(void *way)
{
    while (!stopping)
        if ((long)way == BY_THREAD)
            make_thread();
        else
            make_process((long)way);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t breeders[WAYS];
    if (count > 1 && words[1])
        return (int)probed(6);
    announce();
    for (long way = 0; way < WAYS; way++)
        pthread_create(&breeders[way], NULL, breed, (void *)way);
    for (int way = 0; way < WAYS; way++)
        pthread_join(breeders[way], NULL);
    puts("ok");
    return 0;
}
