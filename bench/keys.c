/* keys COUNT KEYS USED THREADS [FIFO]: calls keyed() once with each of KEYS keys, and then, in each
   thread, COUNT times with USED of them in turn. It prints the time for a call of those, counting
   all threads' calls together. With FIFO, it then opens that and waits for it to be closed. */
#include "support/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 64,
};

struct key {
    long number;
    char name[24];
};

static long calls, used;
static struct key *keys;

long keyed(long number, const char *name);

__attribute__((noinline)) long keyed(long number, const char *name)
{
    __asm__ volatile("" : : "r"(name));
    return number + 1;
}

static struct key key_at(long index)
{
    struct key key = {.number = 0x10000 + 48 * index};
    snprintf(key.name, sizeof key.name, "key-%07ld", index);
    return key;
}

static void *call_in_turn(void *unused)
{
    for (long call = 0, index = 0; call < calls; call++, index = index + 1 < used ? index + 1 : 0)
        keyed(keys[index].number, keys[index].name);
    return unused;
}

int main(int count, char **words)
{
    if (count < 5)
        return EXIT_FAILURE;
    long all = strtol(words[2], NULL, 10), thread_count = strtol(words[4], NULL, 10);
    calls = strtol(words[1], NULL, 10);
    used = strtol(words[3], NULL, 10);
    if (thread_count > MOST_THREADS || !(keys = calloc(used, sizeof *keys)))
        return EXIT_FAILURE;
    for (long index = 0; index < used; index++)
        keys[index] = key_at(index * (all / used));
    for (long index = 0; index < all; index++) {
        struct key key = key_at(index);
        keyed(key.number, key.name);
    }
    pthread_t threads[MOST_THREADS];
    uint64_t start = clock_nanoseconds();
    for (long index = 1; index < thread_count; index++)
        pthread_create(&threads[index], NULL, call_in_turn, NULL);
    call_in_turn(NULL);
    for (long index = 1; index < thread_count; index++)
        pthread_join(threads[index], NULL);
    printf("nanoseconds: %.3f\n", (double)(clock_nanoseconds() - start) / calls / thread_count);
    fflush(stdout);
    FILE *fifo = count > 5 ? fopen(words[5], "r") : NULL;
    return fifo && fgetc(fifo) != EOF;
}
