/* system_calls plain|generic|watched|transfers COUNT: makes COUNT system calls, and prints the time
   for one. They go through their own function in libc, or through syscall(2), or are one that ptap
   watches, or read and write a device in turn. */
#include "support/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long transfer(int device, long round)
{
    static char text[] = "A line that is a little longer than what a tracer shows of it.\n";
    char buffer[sizeof text];
    return round % 2 ? pwrite(device, text, sizeof text, 0)
                     : pread(device, buffer, sizeof buffer, 0);
}

int main(int count, char **words)
{
    if (count != 3)
        return EXIT_FAILURE;
    long calls = strtol(words[2], NULL, 10), failures = 0;
    uid_t user = geteuid();
    int device = open("/dev/zero", O_RDWR);
    uint64_t start = clock_nanoseconds();
    for (long i = 0; i < calls; i++)
        failures += (*words[1] == 'p'   ? getppid()
                     : *words[1] == 'g' ? syscall(SYS_getppid)
                     : *words[1] == 't' ? transfer(device, i)
                                        : seteuid(user)) < 0;
    printf("nanoseconds: %.3f\n", (double)(clock_nanoseconds() - start) / calls);
    return failures > 0;
}
