/* Threads that reach foo() through libc, with no frame pointers. */
#include "target.h"

static volatile long sink;

PROBED int foo(int value)
{
    sink += value;
    return 2 * value;
}

static int compare(const void *left, const void *right)
{
    return foo(*(const int *)left) - foo(*(const int *)right);
}

PROBED static int descend(int depth)
{
    int values[] = {2, 1};
    if (depth)
        sink += descend(depth - 1);
    else
        qsort(values, 2, sizeof *values, compare);
    return values[0];
}

static void *work(void *unused)
{
    while (!stopping) {
        EXPECT(descend(10) == 2);
        usleep(1000);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[3];
    for (int index = 0; index < 3; index++)
        pthread_create(&threads[index], NULL, work, NULL);
    announce();
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
    puts("ok");
    return 0;
}
