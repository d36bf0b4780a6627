/* A target of 16 threads that sleep, as a server's pool does. It prints a line once they exist, and
   then calls one function every millisecond for as long as its parent lives. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    THREADS = 16,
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

int main(void)
{
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int count = 1; count < THREADS; count++)
        pthread_create(&thread, NULL, sleep_for_good, NULL);
    puts("ready");
    fflush(stdout);
    while (usleep(1000) == 0)
        beat();
    return 1;
}
