/* markers KIND COUNT: times a loop around a marker, a trace site or, with LTTNG, a tracepoint. */
#include "support/clock.h"

#include <ptap/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>

#ifdef LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "markers_lttng.h"
#endif

static __attribute__((noinline)) void marker(int first, int second)
{
    STAP_PROBE2(bench, hit, first, second);
}

static __attribute__((noinline)) void trace(int first, int second)
{
#ifdef LTTNG
    lttng_ust_tracepoint(bench, hit, first, second);
#else
    PTAP_TRACE("hit %d %d", first, second);
#endif
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    void (*volatile fire)(int, int) = strcmp(words[1], "marker") == 0 ? marker : trace;
    int hits = (int)strtol(words[2], NULL, 10);
    uint64_t start = clock_nanoseconds();
    for (int i = 0; i < hits; i++)
        fire(i, hits - i);
    printf("nanoseconds: %.3f\n", (double)(clock_nanoseconds() - start) / hits);
    return 0;
}
