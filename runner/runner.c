/* A run, as the front end sees it: prepare the commons, start the supervisor, print until it ends.
 */
#include "runner/runner.h"
#include "runner/kernel/description.h"
#include "runner/ptrace/supervisor.h"

#include "runner/binding/fitting.h"
#include "runner/binding/late_sites.h"
#include "runner/fleet/forward.h"
#include "runner/front/control/control.h"
#include "runner/front/interruptions.h"
#include "runner/front/output/drain.h"
#include "runner/front/output/totals.h"
#include "runner/front/procfs/procfs.h"
#include "runner/front/progress.h"
#include "runner/front/snapshots/snapshots.h"
#include "runner/joining/secondary.h"
#include "runner/kernel/kernel.h"
#include "runner/session/machine.h"
#include "runner/session/report.h"
#include "support/clock.h"
#include "support/random.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define JOINING_WAIT MILLISECONDS(5000) /* for a supervisor that does not answer to go away */
#define JOINING_INTERVAL_MICROSECONDS 20000

static bool needs_thrift(const struct pids *processes)
{
    bool limited = task_has_address_limit(getpid());
    VECTOR_EACH (pid, processes)
        limited |= task_has_address_limit(*pid);
    return limited;
}

static void describe_run(const struct session *session)
{
    const struct runner_options *options = session->options;
    struct ptap_user_host *host = session->commons.host;
    time_t now = time(NULL);
    struct tm local;
    localtime_r(&now, &local);
    host->tracer = getpid();
    host->tracer_uid = getuid();
    host->cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    host->page_size = getpagesize();
    host->reads_thread_pointer = machine_allows_reading_bases();
    host->has_steady_cycles = machine_clock_counts_cycles();
    host->has_wide_vectors = machine_has_wide_vectors();
    host->seed = (int64_t)random_number();
    host->zone_offset = local.tm_gmtoff;
    snprintf(host->zone, sizeof host->zone, "%s", local.tm_zone);
    snprintf(host->module_name, sizeof host->module_name, "%s",
             options->module_name ? options->module_name : "");
    host->ring.waits = options->overflow == RUNNER_OVERFLOW_DEFAULT
                           ? options->command != NULL
                           : options->overflow == RUNNER_OVERFLOW_WAIT;
}

static bool read_module(struct session *session, uint64_t base, struct failure *failure)
{
    const char *path = session->options->module_path;
    return fitting_read_module(
        session, path, base,
        runner_is_kernel_module(path) ? kernel_read_module : module_read_shared_object, failure);
}

/* Where it can lie depends on the processes that the module names, so that may be read again. */
static bool create_commons(struct session *session, const struct pids *processes,
                           struct failure *failure)
{
    uint64_t ring_size = session->options->buffer_size;
    commons_release(&session->commons);
    session->is_thrifty = needs_thrift(processes);
    uint64_t base = commons_find_base(&session->module, ring_size, session->is_thrifty, processes);
    if ((base != session->module.base && !read_module(session, base, failure)) ||
        !commons_create(&session->commons, &session->module, ring_size, session->is_thrifty, -1,
                        failure))
        return false;
    describe_run(session);
    return true;
}

static pid_t start_supervisor(struct front *front, const int commands[2])
{
    int channel[2];
    if (!channel_open(channel))
        return -1;
    interruptions_block_requests();
    pid_t supervisor = fork();
    if (supervisor == 0) {
        close(channel[0]);
        server_give_up_port(front->server);
        if (front->session->module.is_kernel) {
            close(commands[0]);
            kernel_supervisor_main(front->session, channel[1], commands[1]);
        }
        front->session->commands = commands[0];
        supervisor_main(front->session, channel[1], commands[1]);
    }
    close(channel[1]);
    front->supervisor = channel[0];
    return supervisor;
}

/* `child` becomes the supervisor, unless the run joins that of another. */
static enum joining_outcome try_supervisor(struct front *front, const int commands[2], pid_t *child,
                                           struct failure *failure)
{
    struct session *session = front->session;
    const struct module *module = &session->module;
    struct pids processes = {0};
    bool may_join = !module->is_kernel && !session->options->command && has_process_sites(module);
    session->precedence = may_join ? joining_take_precedence() : -1;
    pid_t other = joining_find_supervisor(session, &processes);
    VECTOR_PUSH(&processes, other ?: getpid());
    enum joining_outcome outcome = JOINING_REFUSED;
    if (!create_commons(session, &processes, failure))
        outcome = JOINING_REFUSED;
    else if (other)
        outcome = joining_ask(session, other, commands, &front->supervisor, failure);
    else if ((*child = start_supervisor(front, commands)) >= 0)
        outcome = JOINING_DONE;
    else
        failure_set(failure, "cannot start the supervisor: %m");
    if (other && outcome == JOINING_DONE)
        interruptions_block_requests();
    if (session->precedence >= 0)
        close(session->precedence);
    VECTOR_RELEASE(&processes);
    return outcome;
}

static bool get_supervisor(struct front *front, pid_t *child, struct failure *failure)
{
    int commands[2];
    enum joining_outcome outcome;
    if (!channel_open(commands))
        return fail(failure, "cannot start the supervisor: %m");
    for (uint64_t deadline = clock_nanoseconds() + JOINING_WAIT;
         (outcome = try_supervisor(front, commands, child, failure)) == JOINING_UNANSWERED &&
         clock_nanoseconds() < deadline;) {
        usleep(JOINING_INTERVAL_MICROSECONDS);
        if (!read_module(front->session, front->session->module.base, failure))
            break;
    }
    close(commands[1]);
    front->commands = commands[0];
    return outcome == JOINING_DONE;
}

static void say_live(const struct session *session, uint32_t process_count)
{
    const struct runner_options *options = session->options;
    progress_end();
    if (!options->shows_progress ||
        SHARED_GET(session->commons.status->phase) > PTAP_PHASE_RUNNING ||
        !has_process_sites(&session->module))
        return;
    if (process_count == PTAP_NONE)
        report(options, SEVERITY_NOTE, "Tracing every process; Ctrl-C ends.");
    else if (process_count || options->command)
        report(options, SEVERITY_NOTE, "Tracing %u process%s; Ctrl-C ends.", process_count ?: 1,
               process_count > 1 ? "es" : "");
    else
        report(options, SEVERITY_NOTE, "Waiting for a process to trace; Ctrl-C ends.");
}

/* What the supervisor has said of the end. */
struct outcome {
    bool ended, failed;
    bool stays; /* for other runs */
};

/* False once the supervisor has no more to say. */
static bool hear_supervisor(struct front *front, struct outcome *outcome)
{
    const struct runner_options *options = front->session->options;
    struct message message;
    if (!channel_receive(front->supervisor, &message))
        return false;
    if (message.kind <= MESSAGE_ERROR) {
        report(options, (enum severity)(message.kind - MESSAGE_NOTE), "%s",
               text_string(&message.body));
    } else if (message.kind == MESSAGE_ENDED) {
        outcome->ended = true;
        outcome->failed = message.number & ENDING_FAILED;
        outcome->stays = message.number & ENDING_SUPERVISOR_STAYS;
    } else if (message.kind == MESSAGE_SITES) {
        late_sites_learn(&front->session->module, &message);
    } else {
        if (message.kind == MESSAGE_STARTED)
            say_live(front->session, message.number);
        pthread_mutex_lock(&front->lock);
        VECTOR_PUSH(&front->inbox, message);
        pthread_mutex_unlock(&front->lock);
        drain_rouse(front);
        return true;
    }
    message_release(&message);
    return !outcome->ended;
}

static int conclude(struct front *front, const struct outcome *outcome)
{
    const struct runner_options *options = front->session->options;
    int error = front->sink.error == EPIPE ? 0 : front->sink.error;
    report_totals(front);
    if (error)
        report(options, SEVERITY_ERROR, "cannot write %s: %s", sink_name(&front->sink),
               strerror(error));
    if (!outcome->ended)
        report(options, SEVERITY_ERROR,
               "ptap's supervisor has died. The probes are switched off, but their jumps stay in "
               "the target until it exits");
    return error || front->sink.is_abandoned || front->view_failed || !outcome->ended ||
           outcome->failed || SHARED_GET(front->session->commons.status->failed);
}

/* Their channel closes when the last has ended. A message on it means that one was refused. */
static void await_commands(struct front *front, struct outcome *outcome)
{
    struct message message;
    shutdown(front->commands, SHUT_WR);
    while (front->session->module.about.needs & PTAP_NEEDS_SYSTEM &&
           !__atomic_load_n(&front->sink.is_abandoned, __ATOMIC_SEQ_CST)) {
        if (poll(&(struct pollfd){front->commands, POLLIN, 0}, 1, -1) < 0)
            continue;
        if (!channel_receive(front->commands, &message))
            return;
        message_release(&message);
        outcome->failed = true;
    }
}

static void rouse_output(void *front)
{
    drain_rouse(front);
}

static int attend(struct front *front, pid_t child)
{
    struct outcome outcome = {0};
    if (!procfs_start(front) || !interruptions_start(front) ||
        (front->server && !server_start(front->server, rouse_output, front)) ||
        !drain_start(front)) {
        report(front->session->options, SEVERITY_ERROR, "cannot start the output: %m");
        return 1;
    }
    if (front->session->options->shows_progress && has_process_sites(&front->session->module))
        progress_begin("Placing the probes...");
    while (hear_supervisor(front, &outcome))
        continue;
    progress_end();
    drain_set(front, &front->over);
    pthread_join(front->output, NULL);
    await_commands(front, &outcome);
    if (child && !outcome.stays)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return conclude(front, &outcome);
}

static bool open_outputs(struct front *front, struct failure *failure)
{
    const char *coverage = front->session->options->coverage_path;
    if (coverage &&
        (front->coverage = open(coverage, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0)
        return fail(failure, "cannot write %s: %m", coverage);
    if (!sink_open(&front->sink, front->session->options, failure) ||
        !view_open(&front->view, &front->sink, &front->names, failure))
        return false;
    if (front->session->options->courier)
        forward_open(front);
    else if (front->session->options->metrics_address)
        return (front->server = server_open(front->session, &front->view, failure));
    return true;
}

int runner_run(const struct runner_options *options)
{
    struct session session = {
        .options = options, .front = getpid(), .surroundings = OWN_SURROUNDINGS};
    struct front front = {.session = &session,
                          .coverage = -1,
                          .sink.options = options,
                          .sink.descriptor = -1,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    struct failure failure;
    int status = 1;
    pid_t child = 0;
    interruptions_block_harmless(&session.original_mask);
    /* Opening a FIFO waits for its reader, and until then Ctrl-C needs no care. */
    if (!read_module(&session, commons_choose_base(), &failure) ||
        !open_outputs(&front, &failure) || !procfs_prepare(&front, &failure) ||
        !get_supervisor(&front, &child, &failure)) {
        report(options, SEVERITY_ERROR, "%s", failure.message);
    } else {
        task_allow_many_descriptors();
        struct control *control = control_start(&session, front.supervisor);
        if (!control)
            report(options, SEVERITY_WARNING, "ptap-ctl cannot reach this run: %m");
        status = attend(&front, child);
        interruptions_forget_run();
        control_stop(control);
        procfs_end(&front);
        close(front.supervisor);
        close(front.commands);
    }
    procfs_end(&front);
    server_close(front.server);
    forward_close();
    if (front.coverage >= 0)
        close(front.coverage);
    if (!sink_close(&front.sink, &failure)) {
        report(options, SEVERITY_ERROR, "%s", failure.message);
        status = 1;
    }
    names_release(&front.names);
    table_release(&front.warnings);
    view_release(&front.view);
    snapshots_release(front.snapshots);
    VECTOR_RELEASE(&session.settings);
    commons_release(&session.commons);
    module_release(&session.module);
    return status;
}
