/* Threads that add to one variable under a lock, with every signal blocked, until SIGTERM. One more
   sleeps in a call that any stray signal would end. With an argument, it makes a few writes with
   even the C library's signals blocked, and exits. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREADS = 3,
};

volatile long total, spare;
static volatile int is_over, was_woken;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *scribble(void *unused)
{
    long count = 0;
    for (; !is_over; count++) {
        pthread_mutex_lock(&lock);
        total++;
        spare++;
        pthread_mutex_unlock(&lock);
        if (count % 64 == 0)
            usleep(200);
    }
    return (char *)unused + count;
}

static void *sleep_on(void *unused)
{
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    was_woken = 1;
    return unused;
}

static int write_unseen(void)
{
    unsigned long all = -1UL, old;
    total = 1;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    for (int i = 0; i < 200000; i++)
        total = 2;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof old);
    total = 3;
    return 0;
}

int main(int count, char **words)
{
    pthread_t threads[THREADS + 1];
    sigset_t all;
    long sum = 0;
    (void)words;
    if (count > 1)
        return write_unseen();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int i = 0; i <= THREADS; i++)
        pthread_create(&threads[i], NULL, i < THREADS ? scribble : sleep_on, NULL);
    printf("ready %p\n", (void *)&spare);
    fflush(stdout);
    int signal;
    while ((signal = sigwaitinfo(&all, NULL)) < 0)
        continue;
    is_over = 1;
    for (int i = 0; i < THREADS; i++) {
        void *added;
        pthread_join(threads[i], &added);
        sum += (long)added;
    }
    puts(signal != SIGTERM ? "a stray signal"
         : was_woken       ? "woken"
         : sum != total    ? "wrong"
                           : "ok");
    return 0;
}
