/* The helper: it runs the handlers that have no thread of the target to run in, and the commands of
   system(). It shares the module's memory with the target, which can therefore make it do anything;
   so it has the target's credentials and namespaces, and no descriptors but its channels. */
#include "runner/session.h"
#include "runner/supervisor/machine.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_MARGIN = 1024 * 1024,
    SIGNAL_STACK_SIZE = 64 * 1024,
};

struct helper {
    struct session *session;
    struct helper_channels channels;
    pthread_t timers;
    bool has_timers;
};

/* For the one thread that finishes the handlers of dead ones. */
static const struct machine *unfinished;
static sigjmp_buf finished;

static bool is_kept(int descriptor, const struct helper_channels *channels,
                    const struct credentials *credentials)
{
    for (size_t index = 0; index < CREDENTIALS_NAMESPACES; index++)
        if (descriptor == credentials->namespaces[index])
            return true;
    return descriptor == credentials->root || descriptor == channels->events ||
           descriptor == channels->finishing || descriptor == channels->commands;
}

static void close_all_but(const struct helper_channels *channels,
                          const struct credentials *credentials, bool keeps_output)
{
    /* The channels to the supervisor were opened last. */
    int highest = channels->events > channels->finishing ? channels->events : channels->finishing;
    highest = channels->commands > highest ? channels->commands : highest;
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = 0; standard <= (keeps_output ? STDIN_FILENO : STDERR_FILENO); standard++)
        dup2(nothing, standard);
    for (int descriptor = STDERR_FILENO + 1; descriptor < highest; descriptor++)
        if (!is_kept(descriptor, channels, credentials))
            close(descriptor);
    closefrom(highest + 1);
}

static bool sees_own_task(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

/* No target has the commons before the helper has answered its first message. */
static bool give_up_powers(struct session *session, const struct helper_channels *channels,
                           const struct credentials *credentials, struct failure *failure)
{
    struct ptap_process *own = &session->commons.processes[SLOT_OWN];
    bool runs_commands = session->module.about.needs & PTAP_NEEDS_SYSTEM;
    close_all_but(channels, credentials, runs_commands);
    if (runs_commands && credentials->is_lesser && !relay_start(channels))
        return fail(failure, "cannot set up the output of system(): %m");
    if (!credentials_take(credentials, failure))
        return false;
    credentials_close(credentials);
    own->uid = getuid();
    own->euid = geteuid();
    own->gid = getgid();
    own->egid = getegid();
    session->commons.host->helper_is_apart = !sees_own_task();
    return true;
}

static void describe_self(struct session *session)
{
    struct commons *commons = &session->commons;
    struct ptap_process *own = &commons->processes[SLOT_OWN];
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    /* To the script, this process is the ptap command. */
    task_describe(getpid(), own);
    own->pid = commons->host->tracer;
    own->clock_gettime = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
    own->getcpu = vdso ? dlsym(vdso, "__vdso_getcpu") : NULL;
    for (uint32_t slot = SLOT_OWN; slot <= SLOT_TIMERS; slot++) {
        struct ptap_thread *thread = commons_open_slot(commons, slot, own, false);
        thread->place = PTAP_PLACE_HELPER;
        thread->pid = thread->tid = own->pid;
        strcpy(thread->name, "ptap");
        ptap_host(commons_context(commons, slot))->has_registers = false;
    }
}

void helper_run_site(const struct session *session, uint32_t slot, uint32_t site)
{
    struct ptap_context *context = commons_context(&session->commons, slot);
    uint64_t limit = ptap_host(context)->stack_limit;
    ptap_host(context)->site = session->module.about.sites + site;
    ptap_host(context)->stack_limit =
        (uint64_t)__builtin_frame_address(0) - session->commons.stack_size;
    session->module.sites[site].handler(context);
    ptap_host(context)->stack_limit = limit;
}

static int compare_sequence(const void *left, const void *right)
{
    const struct ptap_site *first = *(void *const *)left, *second = *(void *const *)right;
    if (first->parameter != second->parameter)
        return first->parameter < second->parameter ? -1 : 1;
    return first < second ? -1 : 1;
}

/* Begin probes stop at an exit(); end probes stop at an error. */
static void run_sequence(const struct session *session, enum ptap_site_kind kind)
{
    const struct module *module = &session->module;
    const struct ptap_status *status = session->commons.status;
    VECTOR(const struct ptap_site *) sites = {0};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].kind == kind)
            VECTOR_PUSH(&sites, &module->sites[index]);
    VECTOR_SORT(&sites, compare_sequence);
    VECTOR_EACH (site, &sites)
        if (kind == PTAP_SITE_BEGIN ? SHARED_GET(status->phase) == PTAP_PHASE_STARTING
                                    : kind == PTAP_SITE_ERROR || !SHARED_GET(status->failed))
            helper_run_site(session, SLOT_OWN, *site - module->sites);
    VECTOR_RELEASE(&sites);
}

static void begin(const struct session *session)
{
    struct ptap_context *context = commons_context(&session->commons, SLOT_OWN);
    session->module.about.start(context);
    VECTOR_EACH (setting, &session->settings)
        session->module.globals[setting->global].set(context, setting->number, setting->string);
    run_sequence(session, PTAP_SITE_BEGIN);
}

static void end(struct helper *helper)
{
    struct commons *commons = &helper->session->commons;
    if (helper->has_timers) {
        __atomic_fetch_add(&commons->host->timer_bell, 1, __ATOMIC_SEQ_CST);
        commons_wake(&commons->host->timer_bell);
        commons_wake(&ptap_thread(commons_context(commons, SLOT_TIMERS))->request);
        pthread_join(helper->timers, NULL);
    }
    SHARED_SET(commons->status->phase, PTAP_PHASE_ENDING);
    run_sequence(helper->session, PTAP_SITE_END);
    if (SHARED_GET(commons->status->failed))
        run_sequence(helper->session, PTAP_SITE_ERROR);
}

static void take_over(const struct session *session, const struct message *message)
{
    struct ptap_thread *thread = ptap_thread(commons_context(&session->commons, message->number));
    thread->place = PTAP_PLACE_REMOTE;
    thread->memory = message->descriptor;
}

static void run_event(const struct session *session, const struct message *message)
{
    const uint32_t *sites = (const uint32_t *)message->body.bytes;
    take_over(session, message);
    for (size_t index = 0; index < message->body.length / sizeof *sites; index++)
        if (SHARED_GET(session->commons.status->phase) == PTAP_PHASE_RUNNING)
            helper_run_site(session, message->number, sites[index]);
}

static void stop_finishing(void)
{
    siglongjmp(finished, 1);
}

static void on_finishing_signal(int signal, siginfo_t *info, void *context)
{
    static __thread bool is_finisher;
    (void)info;
    if (signal == SIGUSR1 && unfinished) {
        is_finisher = true;
        machine_continue_in(unfinished, context);
    } else if (is_finisher) {
        /* It was about to read the dead process's memory directly. */
        stop_finishing();
    } else if (signal != SIGUSR1) {
        _exit(1);
    }
}

static void finish_handler(const struct session *session, const struct message *message)
{
    struct ptap_thread *thread = ptap_thread(commons_context(&session->commons, message->number));
    take_over(session, message);
    thread->finish = stop_finishing;
    thread->attention = 1;
    unfinished = (const struct machine *)message->body.bytes;
    if (!sigsetjmp(finished, 1))
        raise(SIGUSR1);
    unfinished = NULL;
}

static pthread_t start_thread(const struct session *session, void *(*run)(void *), void *data)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, session->commons.stack_size + STACK_MARGIN);
    if (pthread_create(&thread, &attributes, run, data) != 0)
        _exit(1);
    pthread_attr_destroy(&attributes);
    return thread;
}

static void answer_control(const struct session *session, const struct message *request)
{
    struct ptap_control *control = (struct ptap_control *)request->body.bytes;
    if (session->module.about.control(commons_context(&session->commons, SLOT_OWN), control))
        channel_send(request->descriptor, &(struct message){MESSAGE_DONE, 0, -1, request->body},
                     true);
}

static void serve(struct helper *helper, int channel)
{
    struct message message;
    while (channel_receive(channel, &message)) {
        if (message.kind == MESSAGE_BEGIN) {
            begin(helper->session);
        } else if (message.kind == MESSAGE_START_TIMERS) {
            helper->timers = start_thread(helper->session, timers_run, helper->session);
            helper->has_timers = true;
        } else if (message.kind == MESSAGE_EVENT) {
            run_event(helper->session, &message);
        } else if (message.kind == MESSAGE_FINISH) {
            finish_handler(helper->session, &message);
        } else if (message.kind == MESSAGE_CONTROL) {
            answer_control(helper->session, &message);
        } else if (message.kind == MESSAGE_END) {
            end(helper);
        }
        uint32_t number = message.number;
        message_release(&message);
        channel_tell(channel, MESSAGE_DONE, number);
    }
}

static void *serve_events(void *data)
{
    struct helper *helper = data;
    serve(helper, helper->channels.events);
    return NULL;
}

static void *serve_finishing(void *data)
{
    static char stack[SIGNAL_STACK_SIZE];
    struct helper *helper = data;
    struct sigaction action = {.sa_sigaction = on_finishing_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    stack_t former;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &former);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    serve(helper, helper->channels.finishing);
    sigaltstack(&former, NULL);
    return NULL;
}

static void run_command(const struct session *session, char *command)
{
    char *words[] = {"sh", "-c", "--", command, NULL};
    posix_spawnattr_t attributes;
    pid_t child;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &session->original_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn(&child, "/bin/sh", NULL, &attributes, words, environ);
    if (error)
        dprintf(STDERR_FILENO, "WARNING: system() cannot run /bin/sh: %s\n", strerror(error));
    posix_spawnattr_destroy(&attributes);
}

/* Commands run in the background, but all have ended by the time ptap does, unless it is told to
   hurry: the front end waits for this channel to close. */
void helper_serve_commands(const struct session *session, int commands)
{
    struct message message;
    while (channel_receive(commands, &message)) {
        run_command(session, message.body.bytes);
        message_release(&message);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    while (wait(NULL) > 0)
        continue;
}

void helper_main(struct session *session, struct helper_channels channels,
                 const struct credentials *credentials)
{
    struct failure failure;
    static struct helper helper;
    helper = (struct helper){.session = session, .channels = channels};
    prctl(PR_SET_NAME, "ptap-helper");
    describe_self(session);
    if (!give_up_powers(session, &channels, credentials, &failure)) {
        struct message message = {.kind = MESSAGE_ERROR, .descriptor = -1};
        text_add(&message.body, failure.message);
        channel_send(channels.events, &message, true);
        _exit(1);
    }
    if (session->module.site_kinds & (MODULE_CODE_KINDS | MODULE_TRACE_KINDS))
        start_thread(session, serve_finishing, &helper);
    start_thread(session, serve_events, &helper);
    /* The front end keeps this channel open to its last moment, so the helper ends with it. */
    helper_serve_commands(session, channels.commands);
    _exit(0);
}
