/* A target may be able to stop the helper, so no wait for it is without a limit. */
#include "runner/ptrace/remote/helper.h"

#include "runner/helper/commands.h"
#include "runner/helper/helper.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/questions.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

bool helper_fork(struct supervisor *supervisor)
{
    int events[2], finishing[2];
    if (!channel_open(events) || !channel_open(finishing) || (supervisor->helper = fork()) < 0)
        return false;
    if (supervisor->helper == 0)
        helper_main(supervisor->run.session, (struct helper_channels){events[1], finishing[1]},
                    &supervisor->served, custody_wants_seal(supervisor));
    /* A send must not wait for ever. */
    setsockopt(events[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    setsockopt(finishing[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0},
               sizeof(struct timeval));
    close(events[1]);
    close(finishing[1]);
    supervisor->helper_events = events[0];
    supervisor->helper_finishing = finishing[0];
    return true;
}

static bool start_for_served(struct supervisor *supervisor)
{
    custody_start(supervisor);
    uid_t user = supervisor->served.status.uids[0];
    if (user != getuid())
        outbox_add(&supervisor->run, (struct message){MESSAGE_USER, user, .descriptor = -1});
    return helper_fork(supervisor);
}

bool helper_start(struct supervisor *supervisor, int commands)
{
    pid_t starter = supervisor->run.module->about.needs & PTAP_NEEDS_SYSTEM ? fork() : getpid();
    if (starter == 0)
        commands_main(supervisor->run.session, commands, &supervisor->served);
    close(commands);
    return starter >= 0 && start_for_served(supervisor);
}

bool helper_start_anew(struct supervisor *supervisor, const struct credentials *credentials)
{
    custody_end(supervisor);
    close(supervisor->helper_events);
    close(supervisor->helper_finishing);
    supervisor->helper_events = supervisor->helper_finishing = -1;
    credentials_close(&supervisor->served);
    VECTOR_RELEASE(&supervisor->served.groups);
    supervisor->served = *credentials;
    return start_for_served(supervisor);
}

/* The front end has the output's descriptor, but a pipe can be opened again to ask. */
static bool is_output_stalled(const struct runner_options *options)
{
    struct stat file;
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) == 0)
        return true;
    if (!options->output_path || stat(options->output_path, &file) != 0 || !S_ISFIFO(file.st_mode))
        return false;
    int output = open(options->output_path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (output < 0)
        return false;
    bool is_stalled = poll(&(struct pollfd){output, POLLOUT, 0}, 1, 0) == 0;
    close(output);
    return is_stalled;
}

/* A target that has ptap's own rights could as well stop the supervisor, so then there is no limit.
   Nor does time count in which the helper may be waiting for the output to be read. */
bool helper_is_overdue(struct supervisor *supervisor)
{
    uint64_t now = clock_nanoseconds();
    if (!supervisor->helper_debts || !custody_distrusts(supervisor) ||
        now + supervisor->patience / 2 < supervisor->helper_deadline)
        return false;
    if (is_output_stalled(supervisor->run.options))
        supervisor->helper_deadline = now + supervisor->patience;
    return now > supervisor->helper_deadline;
}

void helper_attend(struct supervisor *supervisor)
{
    questions_serve(supervisor);
    custody_place_helper(supervisor);
}

bool helper_send(struct supervisor *supervisor, int channel, const struct message *message)
{
    bool sent;
    if (!supervisor->helper_debts++)
        supervisor->helper_deadline = clock_nanoseconds() + supervisor->patience;
    while (!(sent = channel_send(channel, message, true)) && errno == EAGAIN) {
        helper_attend(supervisor);
        if (helper_is_overdue(supervisor))
            return true;
    }
    supervisor->helper_debts -= !sent;
    return sent;
}
