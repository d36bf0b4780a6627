/* stopper PID [whole]: attaches to each thread, then stops all and resumes all, and nothing else.
   Prints the microseconds from the first request to stop to the last resumption. With `whole` it
   then stops them again to detach, and also prints the microseconds since it began. */
#include "support/clock.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_THREADS = 16384,
};

static int seize_all(const char *pid, pid_t threads[MOST_THREADS])
{
    char path[64];
    int count = 0;
    snprintf(path, sizeof path, "/proc/%s/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    for (struct dirent *entry; count < MOST_THREADS && (entry = readdir(folder));) {
        threads[count] = (pid_t)strtol(entry->d_name, NULL, 10);
        count += threads[count] && ptrace(PTRACE_SEIZE, threads[count], 0, 0) == 0;
    }
    closedir(folder);
    return count;
}

/* Returns the number of requests that failed. */
static int stop_all(const pid_t *threads, int count, enum __ptrace_request sequel)
{
    int failures = 0;
    for (int index = 0; index < count; index++)
        failures += ptrace(PTRACE_INTERRUPT, threads[index], 0, 0) != 0;
    for (int index = 0; index < count; index++)
        failures += waitpid(threads[index], NULL, __WALL) != threads[index];
    for (int index = 0; index < count; index++)
        failures += ptrace(sequel, threads[index], 0, 0) != 0;
    return failures;
}

int main(int word_count, char **words)
{
    pid_t threads[MOST_THREADS];
    uint64_t beginning = clock_nanoseconds();
    int count = word_count > 1 ? seize_all(words[1], threads) : 0;
    uint64_t start = clock_nanoseconds();
    int failures = !count + stop_all(threads, count, PTRACE_CONT);
    printf("%.0f", (double)(clock_nanoseconds() - start) / 1e3);
    if (word_count > 2) {
        failures += stop_all(threads, count, PTRACE_DETACH);
        printf(" %.0f", (double)(clock_nanoseconds() - beginning) / 1e3);
    }
    putchar('\n');
    return failures != 0;
}
