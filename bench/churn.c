/* A service whose workers come and go: every 20 ms a process, with a second thread, that serves a
   hundred requests and ends. It runs until it is killed. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REQUESTS = 50,
    PAGES = 200,
    PAUSE_MICROSECONDS = 20000,
};

static volatile unsigned sink;

static __attribute__((noipa)) void serve(unsigned page, unsigned effort)
{
    for (unsigned step = 0; step < effort; step++)
        sink += page;
}

static void *work(void *number)
{
    unsigned seed = (uintptr_t)number;
    for (int request = 0; request < REQUESTS; request++)
        serve(rand_r(&seed) % PAGES, rand_r(&seed) % 1000);
    return NULL;
}

int main(void)
{
    for (uintptr_t number = 0;; number += 2) {
        pid_t worker = fork();
        if (worker == 0) {
            pthread_t second;
            pthread_create(&second, NULL, work, (void *)number);
            work((void *)(number + 1));
            pthread_join(second, NULL);
            _exit(0);
        }
        waitpid(worker, NULL, 0);
        usleep(PAUSE_MICROSECONDS);
    }
}
