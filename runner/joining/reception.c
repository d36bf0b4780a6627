/* Hearing a secondary's application, and making a session of it. */
#include "runner/joining/reception.h"

#include "runner/binding/fitting.h"
#include "runner/joining/application.h"
#include "support/proc/rendezvous.h"

#include <string.h>
#include <unistd.h>

enum {
    CALLER_PATIENCE_MICROSECONDS = 500 * 1000,
};

struct secondary_session {
    struct session session;
    struct runner_options options;
    struct text application;
    VECTOR(const char *) strings;
};

int joining_post_notice(const struct watched *watched)
{
    char *purpose = application_notice_for(watched);
    int notice = rendezvous_listen(purpose, SOCK_STREAM);
    free(purpose);
    return notice;
}

void joining_post_cgroup_notices(const char *folder, struct descriptors *notices)
{
    purpose_list purposes = {0};
    application_list_cgroup_notices(folder, false, &purposes);
    VECTOR_EACH (purpose, &purposes) {
        int notice = rendezvous_listen(*purpose, SOCK_STREAM);
        if (notice >= 0)
            VECTOR_PUSH(notices, notice);
        free(*purpose);
    }
    VECTOR_RELEASE(&purposes);
}

int joining_listen(void)
{
    return rendezvous_listen(JOINING_PURPOSE, SOCK_SEQPACKET | SOCK_NONBLOCK);
}

static const char *const *take_strings(struct secondary_session *secondary, const char **next,
                                       uint32_t count)
{
    const char *end = secondary->application.bytes + secondary->application.length;
    size_t first = secondary->strings.count;
    for (; count && *next < end; count--, *next += strlen(*next) + 1)
        secondary->strings.items[secondary->strings.count++] = *next;
    secondary->strings.items[secondary->strings.count++] = NULL;
    return secondary->strings.items + first;
}

/* What only the front end needs is left out. */
static void read_options(struct secondary_session *secondary, const struct application *application)
{
    struct runner_options *options = &secondary->options;
    *options = application->options;
    options->targets.items = (pid_t *)(secondary->application.bytes + sizeof *application);
    const char *next = (const char *)(options->targets.items + options->targets.count);
    secondary->strings.capacity = application->setting_count + application->argument_count + 5;
    secondary->strings.items =
        memory_resize(NULL, secondary->strings.capacity, sizeof *secondary->strings.items);
    const char *const *paths = take_strings(secondary, &next, 2);
    options->cgroup = options->cgroup ? paths[0] : NULL;
    options->output_path = options->output_path ? paths[1] : NULL;
    options->settings = take_strings(secondary, &next, application->setting_count);
    const char *const *arguments = take_strings(secondary, &next, application->argument_count);
    options->tool_arguments = options->tool_arguments ? arguments : NULL;
    options->module_path = options->module_name = options->format = options->coverage_path = NULL;
    options->metrics_address = options->metrics_address ? "" : NULL;
    options->tool = NULL;
    options->roster = (struct pids){0};
}

static bool read_application(struct secondary_session *secondary, int channel,
                             int given[GIVEN_COUNT], struct application *application,
                             struct failure *failure)
{
    char build[IDENTITY_SIZE];
    struct message message;
    application_name_build(build);
    if (!channel_receive(channel, &message))
        return fail(failure, "it was too slow in asking");
    secondary->application = message.body;
    if (message.body.length < sizeof *application ||
        strncmp(message.body.bytes, build, sizeof build) != 0)
        return fail(failure, "the two are different builds of ptap");
    memcpy(application, message.body.bytes, sizeof *application);
    read_options(secondary, application);
    for (size_t index = 0; index < GIVEN_COUNT; index++) {
        if (!channel_receive(channel, &message))
            return fail(failure, "it was too slow in asking");
        given[index] = message.descriptor;
        text_release(&message.body);
        if (given[index] < 0 && index < GIVEN_STANDARD)
            return fail(failure, "the supervisor can open no more files");
    }
    return true;
}

static bool open_session(struct secondary_session *secondary, int channel, bool may_trace,
                         int *commands, struct failure *failure)
{
    struct session *session = &secondary->session;
    struct application application = {0};
    int given[GIVEN_COUNT];
    memset(given, -1, sizeof given);
    bool is_open = read_application(secondary, channel, given, &application, failure);
    session->original_mask = application.original_mask;
    session->surroundings.file_mask = application.file_mask;
    session->commands = given[GIVEN_COMMANDS];
    session->surroundings.folder = given[GIVEN_FOLDER];
    memcpy(session->surroundings.standard, given + GIVEN_STANDARD,
           sizeof session->surroundings.standard);
    char *path = memory_format("/proc/self/fd/%d", given[GIVEN_MODULE]);
    is_open = is_open && fitting_read_module(session, path, application.base,
                                             module_read_shared_object, failure);
    free(path);
    if (is_open && !may_trace && session->module.site_kinds & MODULE_TRACE_KINDS)
        is_open = fail(failure, "only one of the runs that share it can have itrace or btrace");
    close(given[GIVEN_MODULE]);
    if (!is_open)
        close(given[GIVEN_COMMONS]);
    is_open = is_open &&
              commons_create(&session->commons, &session->module, secondary->options.buffer_size,
                             application.is_thrifty, given[GIVEN_COMMONS], failure);
    if (!is_open)
        close(given[GIVEN_COMMANDS_END]);
    *commands = given[GIVEN_COMMANDS_END];
    return is_open;
}

/* Nothing is read from a stranger, who therefore cannot keep the supervisor waiting. */
static bool admit(int channel, bool has_room, struct failure *failure)
{
    struct ucred peer = rendezvous_peer(channel);
    if (peer.uid != geteuid() || !peer.pid)
        return fail(failure, "the two are run by different users");
    return application_is_from_equal(peer.pid, failure) &&
           (has_room || fail(failure, "%d other runs have joined it, and that is the most",
                             PTAP_MOST_TENANTS - 1));
}

struct session *joining_receive(int listener, struct joining_room room, int *channel, int *commands)
{
    struct failure failure;
    if ((*channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) < 0)
        return NULL;
    struct secondary_session *secondary = memory_allocate(sizeof *secondary);
    secondary->session = (struct session){.options = &secondary->options,
                                          .front = rendezvous_peer(*channel).pid,
                                          .commands = -1,
                                          .precedence = -1,
                                          .surroundings = {{-1, -1, -1}, .folder = -1}};
    setsockopt(*channel, SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){0, CALLER_PATIENCE_MICROSECONDS}, sizeof(struct timeval));
    if (admit(*channel, room.for_run, &failure) &&
        open_session(secondary, *channel, room.for_tracing, commands, &failure)) {
        channel_tell(*channel, MESSAGE_DONE, 0);
        return &secondary->session;
    }
    size_t size = strlen(failure.message);
    channel_send(*channel, &(struct message){MESSAGE_ERROR, 0, -1, {failure.message, size, size}},
                 false);
    close(*channel);
    joining_release(&secondary->session);
    return NULL;
}

void joining_release(struct session *session)
{
    struct secondary_session *secondary = (struct secondary_session *)session;
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        close(session->surroundings.standard[standard]);
    close(session->surroundings.folder);
    close(session->commands);
    commons_release(&session->commons);
    module_release(&session->module);
    VECTOR_RELEASE(&session->settings);
    VECTOR_RELEASE(&secondary->strings);
    text_release(&secondary->application);
    free(secondary);
}
