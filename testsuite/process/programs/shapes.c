/* Calls each function of shapes.S with 0 to 9, and prints a sum of the results for each. */
#include <stdio.h>

#define SHAPES(X)                                                                                  \
    X(tiny_3)                                                                                      \
    X(tiny_4) X(hopper) X(looper) X(entered) X(neighbour) X(surprised) X(surpriser) X(switcher)    \
        X(relative) X(careful) X(caller_of_kernel)
#define DECLARE(name) int name(long value, long zero);
#define ENTRY(name) {#name, name},

SHAPES(DECLARE)
void tiny_1(void);

static const struct {
    const char *name;
    int (*function)(long, long);
} shapes[] = {SHAPES(ENTRY)};

int main(void)
{
    tiny_1();
    for (unsigned index = 0; index < sizeof shapes / sizeof *shapes; index++) {
        long sum = 0;
        for (long value = 0; value < 10; value++)
            sum = 3 * sum + shapes[index].function(value, 0);
        printf("%s %ld\n", shapes[index].name, sum);
    }
    return 0;
}
