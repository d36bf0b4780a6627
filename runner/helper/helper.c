/* The helper: it runs the handlers that have no thread of the target to run in. It shares the
   module's memory with the target, which can therefore make it do anything; so it has the target's
   credentials and namespaces, no descriptors but its channels, and is sealed. */
#include "runner/helper/helper.h"

#include "runner/helper/entering.h"
#include "runner/helper/handlers.h"
#include "runner/helper/samples.h"
#include "runner/helper/seal.h"
#include "runner/session/facts.h"
#include "runner/session/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    STACK_MARGIN = 1024 * 1024,
    SIGNAL_STACK_SIZE = 64 * 1024,
};

struct helper {
    struct session *session;
    struct helper_channels channels;
    struct resources resources;
    sem_t thread_ready, timers_due;
    pthread_t timers;
    bool has_timers;  /* and they have been started */
    bool is_relieved; /* of those */
    bool wants_seal, is_sealed;
};

/* For the one thread that finishes the handlers of dead ones. */
static const struct machine *unfinished;
static sigjmp_buf finished;

static size_t thread_stack_size(const struct session *session)
{
    return session->commons.stack_size + STACK_MARGIN;
}

static _Noreturn void give_up(const struct helper *helper, const struct failure *failure)
{
    struct message message = {.kind = MESSAGE_ERROR, .descriptor = -1};
    text_add(&message.body, failure->message);
    channel_send(helper->channels.events, &message, true);
    _exit(1);
}

/* No target has the commons before the helper has answered its first message. */
static void give_up_powers(struct helper *helper, const struct credentials *credentials)
{
    struct ptap_process *own = &helper->session->commons.processes[SLOT_OWN];
    const int channels[] = {helper->channels.events, helper->channels.finishing};
    struct failure failure;
    entering_close_others(credentials, channels, COUNT_OF(channels), STDERR_FILENO);
    helper->resources = credentials->resources;
    resources_fit_helper(&helper->resources, 3 * thread_stack_size(helper->session));
    if (!entering_as_helper(credentials, &failure))
        give_up(helper, &failure);
    credentials_close(credentials);
    /* As seen from ptap's user namespace, like those of the targets. */
    if (credentials->is_lesser) {
        own->uid = own->euid = credentials->status.uids[0];
        own->gid = own->egid = credentials->status.gids[0];
    }
}

static void seal(struct helper *helper)
{
    struct failure failure;
    if (helper->is_sealed)
        return;
    resources_take(&helper->resources);
    if (!seal_process(&failure))
        give_up(helper, &failure);
    helper->is_sealed = true;
}

static void describe_self(struct session *session)
{
    struct commons *commons = &session->commons;
    struct ptap_process *own = &commons->processes[SLOT_OWN];
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    /* To the script, this process is the ptap command. */
    task_describe(getpid(), own);
    own->pid = commons->host->tracer;
    if (session->surroundings.arguments) {
        own->arguments = (uint64_t)session->surroundings.arguments;
        own->arguments_end = own->environment = (uint64_t)session->surroundings.environment;
        own->environment_end = (uint64_t)session->surroundings.end;
    }
    own->clock_gettime = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
    own->getcpu = vdso ? dlsym(vdso, "__vdso_getcpu") : NULL;
    for (uint32_t slot = SLOT_OWN; slot <= SLOT_TIMERS; slot++) {
        struct ptap_thread *thread = commons_open_slot(commons, slot, own, true);
        thread->mode = PTAP_MODE_HELPER;
        thread->pid = thread->tid = own->pid;
        strcpy(thread->name, "ptap");
        ptap_host(commons_context(commons, slot))->has_registers = false;
    }
}

static void stop_timers(struct helper *helper)
{
    struct commons *commons = &helper->session->commons;
    if (!helper->has_timers)
        return;
    SHARED_SET(helper->is_relieved, true);
    commons_rouse_timers(commons);
    commons_wake(&ptap_thread(commons_context(commons, SLOT_TIMERS))->request);
    pthread_join(helper->timers, NULL);
    helper->has_timers = false;
}

static void take_over(const struct session *session, const struct message *message)
{
    struct ptap_thread *thread = ptap_thread(commons_context(&session->commons, message->number));
    thread->mode = PTAP_MODE_REMOTE;
    thread->memory = message->descriptor;
}

static void run_event(const struct session *session, const struct message *message)
{
    const uint32_t *sites = (const uint32_t *)message->body.bytes;
    take_over(session, message);
    for (size_t index = 0; index < message->body.length / sizeof *sites; index++)
        if (ptap_kind_may_fire(session->commons.status, session->module.sites[sites[index]].kind))
            handlers_run_site(session, message->number, sites[index]);
}

static void run_access(const struct session *session, const struct message *message)
{
    const struct access_event *event = (const struct access_event *)message->body.bytes;
    take_over(session, message);
    ptap_host(commons_context(&session->commons, message->number))->access = event->access;
    if (ptap_kind_may_fire(session->commons.status, PTAP_SITE_DATA))
        handlers_run_site(session, message->number, event->site);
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

/* Returns once the thread has made the calls that the seal would forbid. */
static pthread_t start_thread(struct helper *helper, void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack_size(helper->session));
    if (pthread_create(&thread, &attributes, run, helper) != 0)
        _exit(1);
    pthread_attr_destroy(&attributes);
    TEMP_FAILURE_RETRY(sem_wait(&helper->thread_ready));
    return thread;
}

static void answer_control(const struct session *session, const struct message *request)
{
    struct ptap_control *control = (struct ptap_control *)request->body.bytes;
    if (handlers_control(session, control))
        channel_send(request->descriptor, &(struct message){MESSAGE_DONE, 0, -1, request->body},
                     true);
}

struct answers {
    VECTOR(uint32_t) numbers;
    size_t sent;
};

/* Returns once all are sent, or another message has come. A supervisor that has a job for each of
   very many threads reads no answer until it has sent them all. */
static void send_answers(int channel, struct answers *answers)
{
    while (answers->sent < answers->numbers.count) {
        struct message done = {MESSAGE_DONE, answers->numbers.items[answers->sent],
                               .descriptor = -1};
        struct pollfd waiting = {channel, POLLIN | POLLOUT, 0};
        if (channel_send(channel, &done, false) || errno != EAGAIN)
            answers->sent++;
        else if (poll(&waiting, 1, -1) > 0 && waiting.revents & ~POLLOUT)
            return;
    }
    answers->sent = answers->numbers.count = 0;
}

static void serve(struct helper *helper, int channel)
{
    struct answers answers = {0};
    struct message message;
    while (channel_receive(channel, &message)) {
        if (message.kind == MESSAGE_BEGIN) {
            handlers_begin(helper->session);
        } else if (message.kind == MESSAGE_BEGIN_LATE) {
            for (size_t index = 0; index < message.body.length / sizeof(uint32_t); index++)
                handlers_run_site(helper->session, SLOT_OWN,
                                  ((const uint32_t *)message.body.bytes)[index]);
        } else if (message.kind == MESSAGE_START_TIMERS) {
            sem_post(&helper->timers_due);
            helper->has_timers = true;
        } else if (message.kind == MESSAGE_SEAL) {
            seal(helper);
        } else if (message.kind == MESSAGE_EVENT) {
            run_event(helper->session, &message);
        } else if (message.kind == MESSAGE_SAMPLES) {
            samples_run_batch(helper->session, &message);
        } else if (message.kind == MESSAGE_ACCESS) {
            run_access(helper->session, &message);
        } else if (message.kind == MESSAGE_FINISH) {
            finish_handler(helper->session, &message);
        } else if (message.kind == MESSAGE_CONTROL) {
            answer_control(helper->session, &message);
        } else if (message.kind == MESSAGE_STOP_TIMERS) {
            stop_timers(helper);
        } else if (message.kind == MESSAGE_END) {
            stop_timers(helper);
            handlers_end(helper->session);
        }
        VECTOR_PUSH(&answers.numbers, message.number);
        message_release(&message);
        send_answers(channel, &answers);
    }
    VECTOR_RELEASE(&answers.numbers);
}

static void *serve_events(void *data)
{
    struct helper *helper = data;
    sem_post(&helper->thread_ready);
    if (helper->wants_seal)
        seal(helper);
    serve(helper, helper->channels.events);
    return NULL;
}

static void *serve_timers(void *data)
{
    struct helper *helper = data;
    prctl(PR_SET_TIMERSLACK, 1);
    sem_post(&helper->thread_ready);
    TEMP_FAILURE_RETRY(sem_wait(&helper->timers_due));
    handlers_run_timers(helper->session, &helper->is_relieved);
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
    sem_post(&helper->thread_ready);
    serve(helper, helper->channels.finishing);
    sigaltstack(&former, NULL);
    return NULL;
}

void helper_main(struct session *session, struct helper_channels channels,
                 const struct credentials *credentials, bool is_sealed)
{
    static struct helper helper;
    helper = (struct helper){.session = session, .channels = channels, .wants_seal = is_sealed};
    sem_init(&helper.thread_ready, 0, 0);
    sem_init(&helper.timers_due, 0, 0);
    prctl(PR_SET_NAME, "ptap-helper");
    describe_self(session);
    give_up_powers(&helper, credentials);
    /* It ends with the supervisor, even if a target has taken over this thread. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (session->module.site_kinds &
        (MODULE_CODE_KINDS | MODULE_TRACE_KINDS | MODULE_SYSCALL_KINDS))
        start_thread(&helper, serve_finishing);
    if (session_has_timers(session))
        helper.timers = start_thread(&helper, serve_timers);
    start_thread(&helper, serve_events);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){channels.events, 0, 0}, 1, -1));
    _exit(0);
}
