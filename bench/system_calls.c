/* system_calls plain|generic|watched COUNT: makes a system call COUNT times, through its own
   function in libc, through syscall(2), or one that ptap watches, and prints the time for a call.
 */
#include "support/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words)
{
    if (count != 3)
        return EXIT_FAILURE;
    long calls = strtol(words[2], NULL, 10), failures = 0;
    uid_t user = geteuid();
    uint64_t start = clock_nanoseconds();
    for (long i = 0; i < calls; i++)
        failures += (*words[1] == 'p'   ? getppid()
                     : *words[1] == 'g' ? syscall(SYS_getppid)
                                        : seteuid(user)) < 0;
    printf("nanoseconds: %.3f\n", (double)(clock_nanoseconds() - start) / calls);
    return failures > 0;
}
