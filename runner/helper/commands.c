/* The commands of system(). A target can forge them, so each enters the target's confinement, or is
   refused. The process that starts them keeps ptap's rights for that, and so lets go of the commons
   first: all that it hears comes in order through one channel, from the front end and the
   supervisor. */
#include "runner/helper/commands.h"

#include "runner/helper/entering.h"
#include "runner/helper/forwarder.h"
#include "runner/session/cgroups.h"
#include "runner/session/report.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FREEZE_POLL = 100 * 1000 * 1000,
};

struct commands {
    const struct session *session;
    int channel;
    const struct credentials *served; /* or NULL, under the kernel runtime */
    struct stat program;              /* ptap's */
    struct cgroups cgroups;
    struct resources resources;
    VECTOR(struct text) filters;
    bool has_all_filters;
    struct text refusal; /* empty until there is a reason */
};

static bool is_confined(const struct commands *commands)
{
    return commands->served && commands->served->is_lesser;
}

/* The front end hears only that the run has failed. */
static void say_failed(const struct commands *commands, const char *what, const char *reason)
{
    report(commands->session->options, SEVERITY_ERROR, "system() %s: %s", what, reason);
    channel_send(commands->channel, &(struct message){.kind = MESSAGE_ERROR, .descriptor = -1},
                 false);
}

static _Noreturn void refuse(const struct commands *commands, const char *reason)
{
    say_failed(commands, "is refused", reason);
    _exit(1);
}

/* A target with all of ptap's rights could leave its cgroups, so those need not be open to ptap. */
static bool enter_confinement(const struct commands *commands, struct failure *failure)
{
    const struct credentials *served = commands->served;
    if (commands->refusal.length)
        return fail(failure, "%s", commands->refusal.bytes);
    if (walls_have_more_filters(&served->walls, &served->own_walls) && !commands->has_all_filters)
        return fail(failure, "ptap has not been able to read the target's seccomp filter");
    if (cgroups_are_frozen(&commands->cgroups))
        return fail(failure, "the target's cgroup is frozen");
    if (commands->cgroups.count)
        entering_offer_to_die_first(getpid());
    if (!cgroups_join(&commands->cgroups, failure) && served->is_lesser)
        return false;
    if (!entering_as_command(served, failure))
        return false;
    resources_take(&commands->resources);
    return true;
}

/* Only a child can be in the target's pid namespace, or be seen to die of its filter. */
static void go_on_in_child(const struct commands *commands)
{
    struct failure failure;
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        return;
    if (child < 0 && errno == ENOMEM && commands->served->namespaces[NAMESPACE_PID] >= 0)
        refuse(commands, "the target's pid namespace has ended with its first process");
    if (child < 0) {
        failure_set(&failure, "no process can be made under the target's limits: %m");
        refuse(commands, failure.message);
    }
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        refuse(commands, "the target's seccomp filter has killed the command");
    _exit(0);
}

static void take_filters(const struct commands *commands)
{
    VECTOR_EACH (filter, &commands->filters) {
        struct sock_fprog program = {filter->length / sizeof *program.filter,
                                     (struct sock_filter *)filter->bytes};
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
            refuse(commands, "the target's seccomp filter cannot be installed again");
    }
}

/* A sandbox chooses its own /bin/sh. If that led to /proc/self/exe, as a link or after "#!", the
   sandbox would have ptap's own file within its reach. No script can be run through a descriptor
   that closes on exec. */
static void run_shell(const struct commands *commands, char *command)
{
    char *words[] = {"sh", "-c", "--", command, NULL};
    struct stat file;
    if (!is_confined(commands)) {
        execve("/bin/sh", words, environ);
        return;
    }
    int shell = open("/bin/sh", O_PATH | O_CLOEXEC);
    if (shell < 0 || fstat(shell, &file) != 0)
        return;
    if (file.st_dev == commands->program.st_dev && file.st_ino == commands->program.st_ino)
        refuse(commands, "the target's /bin/sh leads to ptap itself");
    take_filters(commands);
    fexecve(shell, words, environ);
}

static void start_command(const struct commands *commands, char *command)
{
    struct failure failure;
    pid_t child = fork();
    if (child > 0)
        return;
    if (child == 0) {
        if (commands->served && !enter_confinement(commands, &failure))
            refuse(commands, failure.message);
        if (is_confined(commands))
            go_on_in_child(commands);
        sigprocmask(SIG_SETMASK, &commands->session->original_mask, NULL);
        run_shell(commands, command);
    }
    report(commands->session->options, SEVERITY_WARNING, "system() cannot run /bin/sh: %s",
           strerror(errno));
    if (child == 0)
        _exit(1);
}

static void take_message(struct commands *commands, struct message *message)
{
    if (message->kind == MESSAGE_COMMAND) {
        start_command(commands, message->body.bytes);
    } else if (message->kind == MESSAGE_REFUSAL) {
        text_add(&commands->refusal, message->body.bytes);
    } else if (message->kind == MESSAGE_CGROUPS) {
        cgroups_release(&commands->cgroups);
        cgroups_find(&commands->cgroups, message->body.bytes);
    } else if (message->kind == MESSAGE_RESOURCES) {
        memcpy(&commands->resources, message->body.bytes, sizeof commands->resources);
    } else if (!message->body.length) {
        commands->has_all_filters = true;
    } else if (message->number == commands->filters.count) {
        VECTOR_PUSH(&commands->filters, message->body);
        message->body = (struct text){0};
    }
}

/* All have ended by the time ptap does, unless it is told to hurry or they cannot end. */
static void await_commands(const struct commands *commands)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, NULL);
    for (pid_t child; (child = waitpid(-1, NULL, WNOHANG)) >= 0;)
        if (!child && sigtimedwait(&ended, NULL, &(struct timespec){0, FREEZE_POLL}) < 0 &&
            cgroups_are_frozen(&commands->cgroups)) {
            say_failed(commands, "has not finished", "the target's cgroup is frozen");
            shutdown(commands->channel, SHUT_RDWR);
            return;
        }
}

static void serve(struct commands *commands)
{
    struct message message;
    while (channel_receive(commands->channel, &message)) {
        take_message(commands, &message);
        message_release(&message);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    await_commands(commands);
}

void commands_serve_unconfined(const struct session *session, int channel)
{
    serve(&(struct commands){.session = session, .channel = channel});
}

void commands_main(struct session *session, int channel, const struct credentials *served)
{
    struct commands commands = {
        .session = session, .channel = channel, .served = served, .resources = served->resources};
    int lifeline = -1;
    prctl(PR_SET_NAME, "ptap-commands");
    commons_release(&session->commons);
    entering_close_others(served, &channel, 1, STDIN_FILENO);
    stat("/proc/self/exe", &commands.program);
    if (served->is_lesser && (lifeline = forwarder_start()) < 0)
        text_add_format(&commands.refusal, "its output cannot be set up: %s", strerror(errno));
    serve(&commands);
    _exit(lifeline >= 0 && write(lifeline, "", 1) != 1);
}
