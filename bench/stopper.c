/* stopper PID: attaches to each thread, then stops all and resumes all, and nothing else. Prints
   the microseconds from the first request to stop to the last resumption. */
#include "support/clock.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1024,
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

int main(int word_count, char **words)
{
    pid_t threads[MOST_THREADS];
    int count = word_count == 2 ? seize_all(words[1], threads) : 0, failures = !count;
    uint64_t start = clock_nanoseconds();
    for (int index = 0; index < count; index++)
        failures += ptrace(PTRACE_INTERRUPT, threads[index], 0, 0) != 0;
    for (int index = 0; index < count; index++)
        failures += waitpid(threads[index], NULL, __WALL) != threads[index];
    for (int index = 0; index < count; index++)
        failures += ptrace(PTRACE_CONT, threads[index], 0, 0) != 0;
    printf("%.0f\n", (double)(clock_nanoseconds() - start) / 1e3);
    return failures != 0;
}
