/* waits SECONDS KEYS: calls keyed() with each of KEYS keys in turn, for that long. It prints the
   longest time that a call took, in microseconds, and the number of calls. A call during which the
   scheduler took the processor away is not the probe's doing, and is left out. */
#define _GNU_SOURCE
#include "support/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    NOTABLE_NANOSECONDS = 50000,
};

long keyed(long number);

__attribute__((noinline)) long keyed(long number)
{
    __asm__ volatile("");
    return number + 1;
}

static struct rusage usage_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

int main(int count, char **words)
{
    if (count != 3)
        return EXIT_FAILURE;
    long keys = strtol(words[2], NULL, 10), calls = 0;
    struct rusage before = usage_so_far();
    uint64_t last = clock_nanoseconds(), longest = 0;
    for (uint64_t end = last + strtol(words[1], NULL, 10) * 1000000000; last < end; calls++) {
        keyed(calls % keys);
        uint64_t now = clock_nanoseconds();
        if (now - last > NOTABLE_NANOSECONDS) {
            struct rusage after = usage_so_far();
            bool was_preempted =
                after.ru_nivcsw != before.ru_nivcsw && after.ru_nvcsw == before.ru_nvcsw;
            if (!was_preempted && now - last > longest)
                longest = now - last;
            before = after;
            now = clock_nanoseconds();
        }
        last = now;
    }
    printf("longest: %.1f\ncalls: %ld\n", (double)longest / 1000, calls);
    return ferror(stdout);
}
