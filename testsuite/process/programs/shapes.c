/* Calls each function of shapes.S with 0 to 9, and prints a sum of the results for each. */
#include <stdio.h>

typedef int shape(long value, long zero);

shape tiny_3, tiny_4, hopper, looper, entered, neighbour, surprised, surpriser, switcher, relative,
    careful, caller_of_kernel, chilled;
void tiny_1(void);

static shape *const shapes[] = {tiny_3,    tiny_4,           hopper,    looper,   entered,
                                neighbour, surprised,        surpriser, switcher, relative,
                                careful,   caller_of_kernel, chilled};

int main(void)
{
    tiny_1();
    for (unsigned index = 0; index < sizeof shapes / sizeof *shapes; index++) {
        long sum = 0;
        for (long value = 0; value < 10; value++)
            sum = 3 * sum + shapes[index](value, 0);
        printf("%u %ld\n", index, sum);
    }
    return 0;
}
