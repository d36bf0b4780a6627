/* Calls into the C library: in loops, in the cases of a switch, and as a function's last act. */
#include <stdio.h>
#include <unistd.h>

long parents, groups;

__attribute__((noinline)) int last(void)
{
    return parents++, getppid();
}

int main(int count, char **words)
{
    for (int i = 0; i < 11 + count; i++) {
        parents++, getppid();
        switch (i % 6 + !words) {
        case 0:
            groups++, getpgrp();
            break;
        case 1:
            last();
            break;
        case 2:
            parents += 2, getppid(), getppid();
            break;
        case 3:
            groups++, getpgrp(), last();
            break;
        case 4:
            getuid();
            break;
        }
    }
    fprintf(stderr, "%ld %ld\n", parents, groups);
    return 0;
}
