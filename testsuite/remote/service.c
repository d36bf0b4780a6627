/* service FIFO: for each number that is written to the FIFO, handles so many requests, and prints
   how many it has handled in all. With a number in the FIFO's place it does that once. PADDING
   moves the member, so that two builds need different modules. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef PADDING
#define PADDING 8
#endif

struct request {
    char padding[PADDING];
    long size;
};

static volatile long handled;

__attribute__((noipa)) void handle(struct request *request)
{
    handled += request->size > 0;
}

__attribute__((noipa)) void serve(long count)
{
    while (count--)
        handle(&(struct request){.size = PADDING});
    printf("handled %ld\n", handled);
    fflush(stdout);
}

int main(int count, char **words)
{
    char line[32];
    FILE *orders = count > 1 ? fopen(words[1], "r+") : NULL;
    serve(orders || count < 2 ? 0 : atol(words[1]));
    while (orders && fgets(line, sizeof line, orders))
        serve(atol(line));
}
