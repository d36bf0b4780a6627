/* The command of -c. It is the supervisor's child, so that any ptrace_scope short of 2 allows
   tracing it, but it stays in the front end's process group and so has the terminal. */
#include "runner/supervisor/parts.h"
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

bool launch_prepare(struct supervisor *supervisor, struct failure *failure)
{
    int go[2];
    if (pipe2(go, O_CLOEXEC) != 0 || (supervisor->target = fork()) < 0)
        return fail(failure, "cannot start the command: %m");
    if (supervisor->target == 0) {
        close(go[1]);
        run_when_told(supervisor->session, go[0]);
    }
    close(go[0]);
    supervisor->launch = go[1];
    return true;
}

void launch_go(struct supervisor *supervisor)
{
    /* What the begin probes printed comes before anything that the command prints. */
    struct ptap_ring *ring = &supervisor->commons->host->ring;
    uint64_t head = SHARED_GET(ring->head), deadline = clock_nanoseconds() + MILLISECONDS(2000);
    while (SHARED_GET(ring->tail) < head && clock_nanoseconds() < deadline)
        usleep(DRAIN_POLL_MICROSECONDS);
    if (write(supervisor->launch, "", 1) != 1)
        say_error(supervisor, "cannot start the command: %m");
    close(supervisor->launch);
    supervisor->launch = -1;
}

void launch_on_exit(struct supervisor *supervisor, int status)
{
    bool interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    supervisor->command_reaped = true;
    launch_review(supervisor);
    if (!is_running(supervisor) || status == 0 || interrupted)
        return;
    supervisor->command_failed = true;
    if (WIFSIGNALED(status))
        say_warning(supervisor, "Child process exited with signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        say_warning(supervisor, "Child process exited with status %d", WEXITSTATUS(status));
}

/* One that died with no stop at its exit is reaped before its end probes have run. */
void launch_review(struct supervisor *supervisor)
{
    if (!supervisor->command_reaped || loans_have(supervisor, supervisor->target))
        return;
    VECTOR_EACH (thread, &supervisor->by_slot)
        if (*thread && (*thread)->jobs && (*thread)->process->pid == supervisor->target)
            return;
    supervisor->target_ended = true;
}
