/* Finding the supervisor to join, and applying to it. */
#include "runner/joining/secondary.h"

#include "runner/joining/application.h"
#include "support/clock.h"
#include "support/proc/rendezvous.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRECEDENCE_WAIT MILLISECONDS(3000)

enum {
    POLL_MICROSECONDS = 1000,
};

int joining_take_precedence(void)
{
    char *name = memory_format("ptap-starting/%u", geteuid());
    uint64_t deadline = clock_nanoseconds() + PRECEDENCE_WAIT;
    int claim;
    while ((claim = rendezvous_claim(name)) < 0 && errno == EADDRINUSE &&
           clock_nanoseconds() < deadline)
        usleep(POLL_MICROSECONDS);
    free(name);
    return claim;
}

static pid_t find_watcher(const struct watch_list *programs, const char *cgroup)
{
    struct pids watchers = {0};
    purpose_list purposes = {0};
    pid_t found = 0;
    VECTOR_EACH (watched, programs)
        VECTOR_PUSH(&purposes, application_notice_for(watched));
    if (cgroup)
        application_list_cgroup_notices(cgroup, true, &purposes);
    rendezvous_list(purposes.items, purposes.count, &watchers);
    VECTOR_EACH (purpose, &purposes)
        free(*purpose);
    VECTOR_RELEASE(&purposes);
    VECTOR_EACH (watcher, &watchers)
        if (!found && task_is_supervisor(*watcher) && application_is_from_equal(*watcher, NULL))
            found = *watcher;
    VECTOR_RELEASE(&watchers);
    return found;
}

pid_t joining_find_supervisor(const struct session *session, struct pids *processes)
{
    const struct module *module = &session->module;
    struct watch_list programs = {0};
    struct task_status status;
    pid_t found = 0;
    for (uint32_t index = 0; index < module->about.scope_count; index++)
        if (module->scopes[index].pid)
            VECTOR_PUSH(processes, (pid_t)module->scopes[index].pid);
    size_t named = processes->count + session->options->targets.count;
    VECTOR_EACH (pid, &session->options->roster)
        VECTOR_PUSH(processes, *pid);
    if (module->is_kernel || session->options->command || !has_process_sites(module))
        return 0;
    instances_choose(module, session->options, &programs, NULL);
    instances_list(&programs, processes);
    /* One that cannot be joined matters only if it has a process that the user has named. */
    for (size_t index = 0; !found && index < processes->count; index++)
        if (task_read_status(task_live_thread(processes->items[index]), &status, NULL) &&
            task_is_supervisor(status.tracer) &&
            (index < named || application_is_from_equal(status.tracer, NULL)))
            found = status.tracer;
    found = found ?: find_watcher(&programs, session->options->cgroup);
    VECTOR_RELEASE(&programs);
    return found;
}

static uint32_t add_strings(struct text *body, const char *const *strings)
{
    uint32_t count = 0;
    for (; strings && strings[count]; count++)
        text_add_bytes(body, strings[count], strlen(strings[count]) + 1);
    return count;
}

static struct text write_application(const struct session *session)
{
    const struct runner_options *options = session->options;
    struct application application = {.options = *options,
                                      .base = session->module.base,
                                      .original_mask = session->original_mask,
                                      .file_mask = umask(0),
                                      .is_thrifty = session->is_thrifty};
    struct text body = {0};
    umask(application.file_mask);
    application_name_build(application.build);
    text_add_bytes(&body, &application, sizeof application);
    text_add_bytes(&body, options->targets.items, options->targets.count * sizeof(pid_t));
    add_strings(&body,
                (const char *const[]){options->cgroup ?: "", options->output_path ?: "", NULL});
    application.setting_count = add_strings(&body, options->settings);
    application.argument_count = add_strings(&body, options->tool_arguments);
    memcpy(body.bytes, &application, sizeof application);
    return body;
}

static bool send_application(const struct session *session, const int commands[2], int channel,
                             struct failure *failure)
{
    struct message message = {MESSAGE_JOIN, 0, -1, write_application(session)};
    const int given[GIVEN_COUNT] = {open(session->options->module_path, O_RDONLY | O_CLOEXEC),
                                    session->commons.descriptor,
                                    commands[0],
                                    commands[1],
                                    open(".", O_PATH | O_CLOEXEC),
                                    STDIN_FILENO,
                                    STDOUT_FILENO,
                                    STDERR_FILENO};
    bool fits = message.body.length <= CHANNEL_LONGEST_BODY;
    /* If the supervisor has closed the channel, its answer says why. */
    bool is_open = fits && channel_send(channel, &message, true);
    message_release(&message);
    for (size_t index = 0; is_open && index < GIVEN_COUNT; index++) {
        int descriptor = fcntl(given[index], F_GETFD) < 0 ? -1 : given[index];
        is_open = channel_send(channel, &(struct message){MESSAGE_JOIN, 0, descriptor, {0}}, true);
    }
    close(given[GIVEN_MODULE]);
    close(given[GIVEN_FOLDER]);
    return fits || fail(failure, "its options take more than %d bytes", CHANNEL_LONGEST_BODY);
}

static enum joining_outcome apply(const struct session *session, pid_t supervisor,
                                  const int commands[2], int *channel, struct failure *failure)
{
    struct message answer;
    if (!application_is_from_equal(supervisor, failure))
        return task_lives_on(supervisor) ? JOINING_REFUSED : JOINING_UNANSWERED;
    failure_set(failure, "it does not answer; it may be ending, or be of an older version");
    if ((*channel = rendezvous_connect(JOINING_PURPOSE, supervisor, SOCK_SEQPACKET)) < 0)
        return JOINING_UNANSWERED;
    enum joining_outcome outcome = JOINING_REFUSED;
    if (send_application(session, commands, *channel, failure)) {
        if (!channel_receive(*channel, &answer))
            outcome = JOINING_UNANSWERED;
        else if (answer.kind == MESSAGE_DONE)
            outcome = JOINING_DONE;
        else
            failure_set(failure, "%s", text_string(&answer.body));
        message_release(&answer);
    }
    if (outcome != JOINING_DONE)
        close(*channel);
    return outcome;
}

enum joining_outcome joining_ask(const struct session *session, pid_t supervisor,
                                 const int commands[2], int *channel, struct failure *failure)
{
    enum joining_outcome outcome = apply(session, supervisor, commands, channel, failure);
    if (outcome != JOINING_DONE)
        failure_set(failure,
                    "the target is already traced by another ptap (pid %d), which this run cannot "
                    "join: %s",
                    supervisor, failure->message);
    return outcome;
}
