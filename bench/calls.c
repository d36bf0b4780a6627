/* calls ordinary|pushing|trampoline|kernel COUNT [stopped]: calls one function COUNT times and
   prints the time for a call. It times itself, so a tracer's start and end are no part of the
   figure. With "stopped" it first stops itself, for a tracer to attach. */
#include "support/clock.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long ordinary(long a, long b);
long pushing(long a, long b);
long probed(long a, long b);
void handler(const long *registers);

static _Thread_local volatile bool in_handler;
static volatile long trampoline_hits;

void handler(const long *registers)
{
    (void)registers;
    if (in_handler)
        return;
    in_handler = true;
    trampoline_hits++;
    in_handler = false;
}

/* A system call that little else on the machine makes. */
static long in_kernel(long a, long b)
{
    return sched_getscheduler(0) < 0 ? 0 : a + b;
}

int main(int count, char **words)
{
    if (count < 3 || (count > 3 && raise(SIGSTOP) != 0))
        return EXIT_FAILURE;
    long (*function)(long, long) = strcmp(words[1], "ordinary") == 0  ? ordinary
                                   : strcmp(words[1], "pushing") == 0 ? pushing
                                   : strcmp(words[1], "kernel") == 0  ? in_kernel
                                                                      : probed;
    long calls = strtol(words[2], NULL, 10), sum = 0;
    uint64_t start = clock_nanoseconds();
    for (long i = 0; i < calls; i++)
        sum = function(sum, 3);
    double elapsed = (double)(clock_nanoseconds() - start);
    if (sum != 3 * calls)
        return EXIT_FAILURE;
    printf("nanoseconds: %.3f\n", elapsed / calls);
    if (function == probed)
        printf("@hits: %ld\n", trampoline_hits);
    return EXIT_SUCCESS;
}
