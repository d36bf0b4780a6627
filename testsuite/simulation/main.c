/* simulation [-v] SEED COUNT: runs the supervisor once for each of COUNT seeds from SEED on, each
   time in a new process. It prints the seeds that fail. With -v, it prints every step. */
#include "runner/ptrace/supervisor.h"
#include "support/random.h"
#include "testsuite/simulation/model.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_FAILURES = 10,
    CPU_SECONDS = 20, /* for a loop in which the supervisor makes no call */
};

struct model model;
static unsigned short random_state[3];

unsigned model_choose(unsigned count)
{
    return (unsigned)(nrand48(random_state) >> 7) % count;
}

uint64_t random_number(void)
{
    return model_choose(1 << 20);
}

void model_log(const char *format, ...)
{
    va_list arguments;
    if (!model.is_verbose)
        return;
    va_start(arguments, format);
    fprintf(stderr, "%9.3f ms  ", (double)model.now / MILLISECONDS(1));
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

void model_require(bool holds, pid_t tid, const char *rule)
{
    if (holds)
        return;
    fprintf(stderr, "broken, about task %d: %s\n", tid, rule);
    _exit(1);
}

static void simulate(uint64_t seed)
{
    uint64_t mixed = (seed + 1) * 0x9e3779b97f4a7c15ULL >> 16;
    memcpy(random_state, &mixed, sizeof random_state);
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    script_create();
    driver_start();
    supervisor_main(&model.session, open("/dev/null", O_RDWR), -1);
}

int main(int count, char **words)
{
    unsigned failures = 0;
    model.is_verbose = count > 1 && strcmp(words[1], "-v") == 0;
    if (count != 3 + model.is_verbose) {
        fputs("usage: simulation [-v] SEED COUNT\n", stderr);
        return 2;
    }
    uint64_t seed = strtoull(words[count - 2], NULL, 10);
    uint64_t end = seed + strtoull(words[count - 1], NULL, 10);
    setenv("PTAP_CHECK_STATES", "1", true);
    unsetenv("PTAP_PATIENCE");
    for (; seed < end && failures < MOST_FAILURES; seed++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0)
            simulate(seed);
        if (child < 0 || wait(&status) != child || status != W_EXITCODE(PASSED, 0)) {
            dprintf(STDOUT_FILENO, "%llu\n", (unsigned long long)seed);
            failures++;
        }
    }
    return failures > 0;
}
