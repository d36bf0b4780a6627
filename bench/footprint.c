/* footprint CALLS LEVELS LIVE: makes CALLS allocations from 2^LEVELS distinct stacks, and keeps the
   first LIVE of them. Then it prints "done" and waits for the end of its input. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noinline)) static void allocate(long levels, long path)
{
    if (!levels) {
        block = malloc(1);
    } else if (path % 2) {
        allocate(levels - 1, path / 2);
        __asm__ volatile("nop");
    } else {
        allocate(levels - 1, path / 2);
        __asm__ volatile("nop; nop");
    }
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    long calls = strtol(words[1], NULL, 10), levels = strtol(words[2], NULL, 10);
    long live = strtol(words[3], NULL, 10);
    for (long call = 0; call < calls; call++) {
        allocate(levels, call);
        if (call >= live)
            free(block);
    }
    char byte;
    return write(STDOUT_FILENO, "done\n", 5) != 5 || read(STDIN_FILENO, &byte, 1) != 0;
}
