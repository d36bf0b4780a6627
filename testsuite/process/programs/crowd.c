/* Has as many threads at once as its argument says, and prints what they add up to. */
#include "target.h"

static pthread_barrier_t all_there;
static long sum;

static void *join_in(void *number)
{
    __atomic_fetch_add(&sum, (long)number, __ATOMIC_RELAXED);
    pthread_barrier_wait(&all_there);
    return NULL;
}

int main(int count, char **words)
{
    long size = count > 1 ? strtol(words[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&all_there, NULL, size + 1);
    for (long number = 1; number <= size; number++)
        EXPECT(pthread_create(&(pthread_t){0}, &small, join_in, (void *)number) == 0);
    pthread_barrier_wait(&all_there);
    printf("%ld\n", sum);
    return 0;
}
