/* A target may be able to stop the helper, so no wait for it is without a limit. */
#include "runner/ptrace/remote/helper.h"

#include "runner/helper/commands.h"
#include "runner/helper/helper.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/questions.h"
#include "runner/session/surroundings.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The child has only this tenant's commons, and the surroundings of its front end. */
static pid_t fork_for(struct tenant *tenant)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    TENANT_EACH (other, tenant->supervisor, ~tenant->bit)
        commons_release(other->run.commons);
    if (tenant->number && !surroundings_enter(tenant->run.session))
        _exit(1);
    return 0;
}

bool helper_fork(struct tenant *tenant)
{
    int events[2], finishing[2];
    if (!channel_open(events) || !channel_open(finishing) ||
        (tenant->helper = fork_for(tenant)) < 0)
        return false;
    if (tenant->helper == 0)
        helper_main(tenant->run.session, (struct helper_channels){events[1], finishing[1]},
                    &tenant->supervisor->served, custody_wants_seal(tenant));
    /* A send must not wait for ever. */
    setsockopt(events[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    setsockopt(finishing[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0},
               sizeof(struct timeval));
    close(events[1]);
    close(finishing[1]);
    tenant->helper_events = events[0];
    tenant->helper_finishing = finishing[0];
    return true;
}

bool helper_start_anew(struct tenant *tenant)
{
    custody_start(tenant);
    uid_t user = tenant->supervisor->served.status.uids[0];
    if (user != getuid())
        outbox_add(&tenant->run, (struct message){MESSAGE_USER, user, .descriptor = -1});
    return helper_fork(tenant);
}

bool helper_start(struct tenant *tenant, int commands)
{
    pid_t starter =
        tenant->run.module->about.needs & PTAP_NEEDS_SYSTEM ? fork_for(tenant) : getpid();
    if (starter == 0)
        commands_main(tenant->run.session, commands, &tenant->supervisor->served);
    close(commands);
    return starter >= 0 && helper_start_anew(tenant);
}

void helper_dismiss(struct tenant *tenant)
{
    if (tenant->custody)
        custody_end(tenant);
    if (tenant->helper_events >= 0) {
        close(tenant->helper_events);
        close(tenant->helper_finishing);
    }
    tenant->helper_events = tenant->helper_finishing = -1;
}

/* The front end has the output's descriptor, but a pipe can be opened again to ask. */
static bool is_output_stalled(const struct session *session)
{
    const char *path = session->options->output_path;
    int folder = session->surroundings.folder;
    struct stat file;
    if (poll(&(struct pollfd){session->surroundings.standard[STDOUT_FILENO], POLLOUT, 0}, 1, 0) ==
        0)
        return true;
    if (!path || fstatat(folder, path, &file, 0) != 0 || !S_ISFIFO(file.st_mode))
        return false;
    int output = openat(folder, path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (output < 0)
        return false;
    bool is_stalled = poll(&(struct pollfd){output, POLLOUT, 0}, 1, 0) == 0;
    close(output);
    return is_stalled;
}

/* A target that has ptap's own rights could as well stop the supervisor, so then there is no limit.
   Nor does time count in which the helper may be waiting for the output to be read. */
bool helper_is_overdue(struct tenant *tenant)
{
    uint64_t now = clock_nanoseconds();
    if (!tenant->helper_debts || !custody_distrusts(tenant) ||
        now + tenant->supervisor->patience / 2 < tenant->helper_deadline)
        return false;
    if (is_output_stalled(tenant->run.session))
        tenant->helper_deadline = now + tenant->supervisor->patience;
    return now > tenant->helper_deadline;
}

void helper_attend(struct tenant *tenant)
{
    questions_serve(tenant);
    custody_place_helper(tenant);
}

bool helper_send(struct tenant *tenant, int channel, const struct message *message)
{
    bool sent;
    if (!tenant->helper_debts++)
        tenant->helper_deadline = clock_nanoseconds() + tenant->supervisor->patience;
    while (!(sent = channel_send(channel, message, true)) && errno == EAGAIN) {
        helper_attend(tenant);
        if (helper_is_overdue(tenant))
            return true;
    }
    tenant->helper_debts -= !sent;
    return sent;
}
