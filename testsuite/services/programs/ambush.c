/* ambush PID MICROSECONDS: waits until that process has a tracer, and that much longer, and then
   stops the tracer. An attach can be over in a millisecond, which a shell could not aim at. */
#include "testsuite/process/programs/target.h"

static pid_t tracer_of(const char *pid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%s/status", pid);
    FILE *status = fopen(line, "r");
    EXPECT(status);
    pid_t tracer = 0;
    while (fgets(line, sizeof line, status) && sscanf(line, "TracerPid: %d", &tracer) != 1)
        continue;
    fclose(status);
    return tracer;
}

int main(int count, char **arguments)
{
    EXPECT(count == 3);
    prctl(PR_SET_TIMERSLACK, 1);
    pid_t tracer;
    while (!(tracer = tracer_of(arguments[1])))
        usleep(100);
    usleep(atoi(arguments[2]));
    return kill(tracer, SIGSTOP) != 0;
}
