/* The program that `./bootstrap --demo` traces: two threads that sort and charge some orders. It is
   built with -O2 and without frame pointers, and knows nothing of ptap. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TILLS = 2,
    ORDERS = 1000,
};

struct till {
    pthread_t thread;
    unsigned seed;
    long takings;
};

__attribute__((noinline)) static int compare_prices(const void *left, const void *right)
{
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

__attribute__((noinline)) static void charge(struct till *till, long cents)
{
    till->takings += cents;
}

__attribute__((noinline)) static void settle(struct till *till, long *prices)
{
    qsort(prices, ORDERS, sizeof *prices, compare_prices);
    for (int i = 0; i < ORDERS; i++)
        charge(till, prices[i]);
}

static void *serve(void *data)
{
    struct till *till = data;
    long prices[ORDERS];
    for (int i = 0; i < ORDERS; i++)
        prices[i] = 50 + rand_r(&till->seed) % 60 * (rand_r(&till->seed) % 60);
    settle(till, prices);
    return NULL;
}

int main(void)
{
    struct till tills[TILLS] = {{.seed = 1}, {.seed = 2}};
    for (int i = 0; i < TILLS; i++)
        if (pthread_create(&tills[i].thread, NULL, serve, &tills[i]) != 0)
            return EXIT_FAILURE;
    long takings = 0;
    for (int i = 0; i < TILLS; i++) {
        pthread_join(tills[i].thread, NULL);
        takings += tills[i].takings;
    }
    printf("shop: took %ld cents\n", takings);
    return EXIT_SUCCESS;
}
