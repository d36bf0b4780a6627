/* Prints what a malloc and its free cost, in nanoseconds, with twelve calls between main and them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    allocate(DEPTH - 1);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("malloc %f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
               CALLS);
    return ferror(stdout);
}
