/* family [USER]: a master that makes a worker for each SIGUSR1, and has one from the start. Each
   worker takes that user, calls served() once, prints "ready PID", and calls it again for each
   SIGUSR2. So does the master, with 0 in place of 1. At SIGHUP the master has a worker call it at
   once by vfork. Workers end with their master. */
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

__attribute__((noipa)) static void served(int is_worker)
{
    dprintf(STDOUT_FILENO, "served %d\n", is_worker);
}

static int next_signal(void)
{
    sigset_t all;
    sigfillset(&all);
    int signal;
    while ((signal = sigwaitinfo(&all, NULL)) < 0)
        continue;
    return signal;
}

static void make_worker(const char *user)
{
    int id = user ? (int)strtol(user, NULL, 10) : 0;
    if (fork() != 0)
        return;
    if (user && (setgroups(0, NULL) || setgid(id) || setuid(id)))
        _exit(1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    served(1);
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    for (;;)
        if (next_signal() == SIGUSR2)
            served(1);
}

int main(int count, char **words)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (!getenv("NO_WORKER"))
        make_worker(count > 1 ? words[1] : NULL);
    else
        dprintf(STDOUT_FILENO, "ready\n");
    for (int signal; (signal = next_signal()) != SIGTERM;) {
        if (signal == SIGUSR1)
            make_worker(words[1]);
        if (signal == SIGUSR2)
            served(0);
        /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
        if (signal == SIGHUP && vfork() == 0) {
            served(1);
            _exit(0);
        }
        /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    }
    dprintf(STDOUT_FILENO, "ok\n");
    return 0;
}
