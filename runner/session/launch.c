/* The command of -c. It is the supervisor's child, so that any ptrace_scope short of 2 allows
   tracing it, but it stays in the front end's process group and so has the terminal. */
#include "runner/session/launch.h"

#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_RUN = 127,
    DRAIN_POLL_MICROSECONDS = 100,
};

static void run_when_told(const struct session *session, int go)
{
    char byte;
    if (TEMP_FAILURE_RETRY(read(go, &byte, 1)) != 1)
        _exit(NOT_RUN);
    sigprocmask(SIG_SETMASK, &session->original_mask, NULL);
    execvp(session->options->command[0], session->options->command);
    fprintf(stderr, "ptap: cannot run %s: %s\n", session->options->command[0], strerror(errno));
    _exit(NOT_RUN);
}

bool launch_prepare(struct run *run, struct failure *failure)
{
    int go[2];
    if (pipe2(go, O_CLOEXEC) != 0 || (run->target = fork()) < 0)
        return fail(failure, "cannot start the command: %m");
    if (run->target == 0) {
        close(go[1]);
        run_when_told(run->session, go[0]);
    }
    close(go[0]);
    run->launch = go[1];
    return true;
}

void launch_go(struct run *run)
{
    /* What the begin probes printed comes before anything that the command prints. */
    struct ptap_ring *ring = &run->commons->host->ring;
    uint64_t head = SHARED_GET(ring->head), deadline = clock_nanoseconds() + MILLISECONDS(2000);
    while (SHARED_GET(ring->tail) < head && clock_nanoseconds() < deadline)
        usleep(DRAIN_POLL_MICROSECONDS);
    if (write(run->launch, "", 1) != 1)
        say_error(run, "cannot start the command: %m");
    close(run->launch);
    run->launch = -1;
}

void launch_on_exit(struct run *run, int status)
{
    bool interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    run->command_reaped = true;
    if (!is_running(run) || status == 0 || interrupted)
        return;
    run->fell_short = true;
    if (WIFSIGNALED(status))
        say_warning(run, "Child process exited with signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        say_warning(run, "Child process exited with status %d", WEXITSTATUS(status));
}
