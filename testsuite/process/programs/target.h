/* For programs that run until they are sent SIGTERM, and then say whether all went well. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, noclone, noipa))

static volatile sig_atomic_t stopping;

static inline void on_stop(int number)
{
    (void)number;
    stopping = 1;
}

static inline void announce(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGTERM, on_stop);
    puts("ready");
    fflush(stdout);
}

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
