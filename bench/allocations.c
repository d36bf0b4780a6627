/* Prints what a malloc and its free cost, in nanoseconds, with twelve calls between main and them.
 */
#include "support/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    CALLS = 500000,
    DEPTH = 12,
};

static void *volatile block;

__attribute__((noinline)) static void allocate(int depth)
{
    if (depth) {
        allocate(depth - 1);
    } else {
        for (int i = 0; i < CALLS; i++) {
            block = malloc(16 + i % 256);
            free(block);
        }
    }
    block = NULL;
}

int main(void)
{
    uint64_t start = clock_nanoseconds();
    allocate(DEPTH - 1);
    printf("malloc %f\n", (double)(clock_nanoseconds() - start) / CALLS);
    return ferror(stdout);
}
