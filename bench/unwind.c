/* Prints what a call of leaf() costs, and what libunwind's cached unwinder costs, in nanoseconds.
   Both see 17 frames. */
#define UNW_LOCAL_ONLY
#include "support/clock.h"

#include <libunwind.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define LINK(name, next)                                                                           \
    APART static void name(void)                                                                   \
    {                                                                                              \
        next();                                                                                    \
        sink++;                                                                                    \
    }

enum {
    CALLS = 500000,
    MOST_FRAMES = 256,
};

static volatile int sink, frame_count;

APART static void leaf(void)
{
    sink++;
}

APART static void unwinding_leaf(void)
{
    static void *frames[MOST_FRAMES];
    frame_count = unw_backtrace(frames, MOST_FRAMES);
}

static inline __attribute__((always_inline)) double time_calls(void (*function)(void))
{
    function();
    uint64_t start = clock_nanoseconds();
    for (int i = 0; i < CALLS; i++)
        function();
    return (double)(clock_nanoseconds() - start) / CALLS;
}

APART static void measure(void)
{
    printf("leaf %f\n", time_calls(leaf));
    printf("libunwind %f\n", time_calls(unwinding_leaf));
    printf("frames %d\n", frame_count);
}

LINK(link1, measure)
LINK(link2, link1)
LINK(link3, link2)
LINK(link4, link3)
LINK(link5, link4)
LINK(link6, link5)
LINK(link7, link6)
LINK(link8, link7)
LINK(link9, link8)
LINK(link10, link9)
LINK(link11, link10)

int main(void)
{
    link11();
    return ferror(stdout);
}
