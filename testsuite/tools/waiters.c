/* Threads that wait, in the way that the argument names. It prints the id of each under the name of
   its function, and the addresses of the locks. With a second argument it exits once all are
   asleep; otherwise it says that it is ready and stays. */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void *thread_result;

#define THREAD(name, first, second)                                                                \
    __attribute__((noipa)) static thread_result name(void *unused)                                 \
    {                                                                                              \
        first;                                                                                     \
        meet(#name);                                                                               \
        second;                                                                                    \
        return unused;                                                                             \
    }

static pthread_mutex_t apple, pear, plum, urgent;
static pthread_rwlock_t shelf, table;
static pthread_barrier_t barrier;
static pthread_t threads[16];
static int tids[16], thread_count, started_count;
static sem_t never;
static int word;

static void meet(const char *name)
{
    printf("%s %d\n", name, gettid());
    pthread_barrier_wait(&barrier);
    tids[__atomic_fetch_add(&started_count, 1, __ATOMIC_SEQ_CST)] = gettid();
}

static void spin(void)
{
    for (;;)
        __asm__ volatile("" ::: "memory");
}

#define LOCK pthread_mutex_lock
#define IN_AN_HOUR (&(struct timespec){time(NULL) + 3600, 0})

THREAD(apple_then_pear, LOCK(&apple), LOCK(&pear))
THREAD(pear_then_apple, LOCK(&pear), LOCK(&apple))
THREAD(bystander, , LOCK(&apple))
THREAD(impatient, LOCK(&pear), pthread_mutex_timedlock(&apple, IN_AN_HOUR))
THREAD(twice, LOCK(&plum), LOCK(&plum))
THREAD(writer_then_urgent, pthread_rwlock_wrlock(&shelf), LOCK(&urgent))
THREAD(urgent_then_reader, LOCK(&urgent), pthread_rwlock_rdlock(&shelf))
THREAD(reader_then_apple, pthread_rwlock_rdlock(&table), LOCK(&apple))
THREAD(apple_then_writer, LOCK(&apple), pthread_rwlock_wrlock(&table))
THREAD(apple_then_join, LOCK(&apple), pthread_join(threads[0], NULL))
THREAD(dozer, LOCK(&apple), pause())
THREAD(spinner, LOCK(&apple), spin())
THREAD(deserter, LOCK(&apple), )
THREAD(on_semaphore, , sem_wait(&never))
THREAD(on_futex, , syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL))

static const struct scene {
    const char *name;
    void *(*threads[6])(void *);
} scenes[] = {
    {"cycles", {apple_then_pear, pear_then_apple, bystander, twice}},
    {"timed", {apple_then_pear, impatient}},
    {"rwlocks", {writer_then_urgent, urgent_then_reader, reader_then_apple, apple_then_writer}},
    {"join", {bystander, apple_then_join}},
    {"dozer", {dozer, bystander, bystander, bystander, on_semaphore, on_futex}},
    {"spinner", {bystander, spinner}},
    {"deserter", {bystander, deserter}},
};

/* The spinner and the deserter never sleep, and come last. */
static int count_asleep(void)
{
    int count = 0;
    for (int i = 0; i < thread_count; i++) {
        char path[64], call[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tids[i]);
        FILE *file = fopen(path, "r");
        if (file && fgets(call, sizeof call, file))
            count += atoi(call) == SYS_futex || atoi(call) == SYS_pause;
        if (file)
            fclose(file);
    }
    return count;
}

int main(int count, char **words)
{
    const struct scene *scene = scenes;
    pthread_mutexattr_t inheriting;
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&urgent, &inheriting);
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&pear, &robust);
    while (strcmp(scene->name, words[1]) != 0)
        scene++;
    while (thread_count < 6 && scene->threads[thread_count])
        thread_count++;
    pthread_barrier_init(&barrier, NULL, thread_count);
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, scene->threads[i], NULL);
    int awake = scene->threads[1] == spinner || scene->threads[1] == deserter;
    if (scene->threads[1] == deserter)
        pthread_join(threads[1], NULL);
    do
        usleep(100000);
    while (count_asleep() < thread_count - awake);
    usleep(100000);
    printf("apple %p\npear %p\nplum %p\nurgent %p\nshelf %p\ntable %p\nready\n", (void *)&apple,
           (void *)&pear, (void *)&plum, (void *)&urgent, (void *)&shelf, (void *)&table);
    fflush(stdout);
    if (count < 3)
        pause();
    _exit(0);
}
