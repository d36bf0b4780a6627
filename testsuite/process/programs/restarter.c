/* System calls that are interrupted again before they have been made again. The argument picks:

       write    one blocks with nothing moved, amid ignored signals at uneven times
       read N   one blocks amid N pauses and many signals; prints their handler's calls of getppid
       sleep    three calls of getppid between begin() and end(), with a sleep after each
       timed    a handler leaves a short wait for good, and a longer one follows */
#include "target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

enum {
    PAGE = 4096,
};

static int channel[2];
static volatile long calls;
static jmp_buf way_out;

PROBED void begin(void)
{
    __asm__ volatile("");
}

PROBED void end(void)
{
    __asm__ volatile("");
}

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void write_amid_signals(void)
{
    static char filling[PAGE], taken[PAGE];
    const char message[1000] = "message";
    pid_t writer = getpid();
    int status;
    EXPECT(fcntl(channel[1], F_SETPIPE_SZ, PAGE) == PAGE);
    EXPECT(write(channel[1], filling, PAGE) == PAGE);
    if (fork() == 0) {
        for (long count = 0; count < 100000; count++) {
            kill(writer, SIGWINCH);
            for (long until = microseconds() + count * 7 % 30; microseconds() < until;)
                continue;
        }
        EXPECT(read(channel[0], taken, PAGE) == PAGE);
        EXPECT(read(channel[0], taken, PAGE) == sizeof message && strcmp(taken, message) == 0);
        _exit(0);
    }
    EXPECT(write(channel[1], message, sizeof message) == sizeof message);
    EXPECT(wait(&status) > 0 && status == 0);
}

static void make_call(int number)
{
    (void)number;
    calls += getppid() > 0;
}

/* ptap pauses the program whenever a library with probes in it is loaded. */
static void *cause_pauses(void *rounds)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    for (long round = 0; round < (long)rounds; round++, usleep(1000))
        dlclose(dlopen("./libserve.so", RTLD_NOW));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    EXPECT(write(channel[1], "", 1) == 1);
    return NULL;
}

static void read_amid_pauses(long rounds)
{
    pthread_t thread;
    signal(SIGALRM, make_call);
    pthread_create(&thread, NULL, cause_pauses, (void *)rounds);
    EXPECT(read(channel[0], &(char){0}, 1) == 1);
    pthread_join(thread, NULL);
    printf("%ld %ld\n", calls, calls);
}

static void jump_out(int number)
{
    longjmp(way_out, number);
}

static void wait_twice(void)
{
    int events = epoll_create1(0);
    struct epoll_event event;
    signal(SIGALRM, jump_out);
    if (!setjmp(way_out))
        for (ualarm(50000, 0);;)
            epoll_wait(events, &event, 1, 200);
    long start = microseconds();
    EXPECT(epoll_wait(events, &event, 1, 600) == 0 && microseconds() - start >= 600000);
}

int main(int count, char **words)
{
    EXPECT(count >= 2 && pipe(channel) == 0);
    if (strcmp(words[1], "write") == 0)
        write_amid_signals();
    if (strcmp(words[1], "read") == 0 && count > 2)
        read_amid_pauses(strtol(words[2], NULL, 10));
    if (strcmp(words[1], "timed") == 0)
        wait_twice();
    for (int round = 0; strcmp(words[1], "sleep") == 0 && round < 3; round++, usleep(400000)) {
        begin();
        make_call(0);
        end();
    }
    return 0;
}
