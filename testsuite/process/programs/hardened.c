/* A program that gives up the right to make memory executable, as under systemd's
   MemoryDenyWriteExecute, and then calls a probed function: amid signals, in a child, and after an
   exec. Its arguments: the way, "prctl" or "filter"; and "early" or "late", for before or after the
   file "go" exists. It prints how many calls there were. After "run" and a way comes a command to
   run instead. */
#include "target.h"

#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    SET_MDWE = 65,
    REFUSE_EXEC_GAIN = 1,
    PAGE = 4096,
    SIGNALS = 20,
    WRITE_EXEC = PROT_WRITE | PROT_EXEC,
};

static volatile sig_atomic_t signals;

PROBED long step(long calls)
{
    return calls + 1;
}

static void on_alarm(int number)
{
    (void)number;
    signals++;
}

static long work(long calls)
{
    void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0);
    signal(SIGALRM, on_alarm);
    for (int round = 1; round <= SIGNALS; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL);
        do
            calls = step(calls);
        while (signals < round);
    }
    signals = 0;
    return calls;
}

static void harden(const char *way)
{
    if (strcmp(way, "prctl") == 0) {
        EXPECT(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0);
        return;
    }
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(mmap), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, WRITE_EXEC, WRITE_EXEC));
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(mprotect), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC));
    EXPECT(seccomp_load(filter) == 0);
}

int main(int count, char **words)
{
    EXPECT(count >= 3);
    if (strcmp(words[1], "run") == 0) {
        harden(words[2]);
        EXPECT(execvp(words[3], words + 3) == 0);
    }
    if (strcmp(words[1], "again") == 0)
        return printf("%ld\n", work(strtol(words[2], NULL, 10))) < 0;
    if (strcmp(words[2], "early") == 0)
        harden(words[1]);
    for (announce(); access("go", F_OK) != 0;)
        usleep(1000);
    if (strcmp(words[2], "late") == 0)
        harden(words[1]);
    long calls = work(0);
    int status;
    if (fork() == 0) {
        char text[32];
        snprintf(text, sizeof text, "%ld", work(calls));
        execl(words[0], words[0], "again", text, NULL);
    }
    return wait(&status) < 0 || status != 0;
}
