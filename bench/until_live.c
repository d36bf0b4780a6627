/* until_live SERIES COMMAND...: runs ptap with its messages on a terminal, and adds to the file
   SERIES the milliseconds until it says that the probes are live. It is interrupted a little later.
 */
#include "support/clock.h"

#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRACING_TIME = 300000, /* in microseconds */
};

int main(int word_count, char **words)
{
    int ours, theirs, status = 1;
    FILE *series = word_count > 2 ? fopen(words[1], "ae") : NULL;
    if (!series || openpty(&ours, &theirs, NULL, NULL, NULL) != 0)
        return 2;
    uint64_t start = clock_nanoseconds();
    pid_t tracer = fork();
    if (tracer == 0) {
        dup2(theirs, STDERR_FILENO);
        execv(words[2], words + 2);
        _exit(127);
    }
    close(theirs);
    FILE *messages = fdopen(ours, "r");
    int live_count = 0;
    for (char line[1024]; tracer > 0 && fgets(line, sizeof line, messages);) {
        fputs(line, stderr);
        if (strncmp(line, "Tracing ", strlen("Tracing ")) != 0)
            continue;
        fprintf(series, "%.3f\n", (double)(clock_nanoseconds() - start) / 1e6);
        live_count++;
        usleep(TRACING_TIME);
        kill(tracer, SIGINT);
    }
    waitpid(tracer, &status, 0);
    return status != 0 || live_count != 1;
}
