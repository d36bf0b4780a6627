/* Random numbers. glibc has had arc4random(), which does the same, only since 2.36. */
#include "support/random.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

uint64_t random_number(void)
{
    uint64_t number;
    if (TEMP_FAILURE_RETRY(getrandom(&number, sizeof number, 0)) != sizeof number) {
        perror("ptap: the kernel gives no random numbers (getrandom)");
        abort();
    }
    return number;
}
