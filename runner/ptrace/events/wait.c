/* One poll serves the threads' reports, the front end, the handlers' requests and the helper. */
#include "runner/ptrace/events/wait.h"

#include "runner/ptrace/events/answers.h"
#include "runner/ptrace/events/dispatch.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* For how long new processes are looked for eagerly, after someone has opened a watched executable
   or written to the cgroup. */
#define EAGER_TIME MILLISECONDS(20)

enum {
    /* Reports handled in one go, so that a busy target cannot keep the main loop from its turn. */
    BATCH = 64,
};

static bool take_reports(struct supervisor *supervisor)
{
    struct report report;
    int count = 0;
    for (; count < BATCH && reports_next(supervisor, &report); count++)
        dispatch_report(supervisor, &report);
    return count > 0;
}

static void on_front_readable(struct tenant *tenant)
{
    struct message message;
    if (!channel_receive(tenant->run.front, &message)) {
        close(tenant->run.front);
        tenant->run.front = -1;
    } else if (message.kind == MESSAGE_SUMMARY) {
        SHARED_SET(tenant->run.commons->status->summary_wanted, message.number);
        commons_rouse_timers(tenant->run.commons);
        message_release(&message);
        return;
    } else if (message.kind != MESSAGE_STOP) {
        VECTOR_PUSH(&tenant->controls, message);
        return;
    }
    message_release(&message);
    stop_running(&tenant->run);
}

/* A secondary's user may not know that its supervisor is another run's, as in a unit that is
 * stopped.
 */
static void on_signals_readable(struct supervisor *supervisor)
{
    struct signalfd_siginfo infos[4];
    ssize_t size = read(supervisor->signals, infos, sizeof infos);
    for (ssize_t index = 0; index < size / (ssize_t)sizeof *infos; index++) {
        if (infos[index].ssi_signo == SIGCHLD) {
            reports_note_signal(supervisor, (pid_t)infos[index].ssi_pid);
            continue;
        }
        say_to(supervisor, running_tenants(supervisor) & ~PRIMARY, say_warning,
               "the run ends here, since the supervisor that it shares with another (pid %d) has "
               "been told to end",
               getpid());
        TENANT_EACH (tenant, supervisor, ALL_TENANTS)
            stop_running(&tenant->run);
    }
}

static void on_openings_readable(struct tenant *tenant)
{
    char events[4096];
    if (read(tenant->openings, events, sizeof events) > 0)
        tenant->eager_until = clock_nanoseconds() + EAGER_TIME;
}

/* A traced thread goes on at once, since a pause may be waiting for it. */
static void on_execs_readable(struct tenant *tenant)
{
    held_exec_list *held = &tenant->held_execs;
    execs_take(tenant->execs, held);
    for (size_t index = held->count; index-- > 0;)
        if (!held->items[index].tid || thread_find(tenant->supervisor, held->items[index].tid)) {
            execs_let_go(tenant->execs, held->items[index]);
            VECTOR_DROP(held, &held->items[index]);
        }
}

enum {
    FRONT,
    OPENINGS,
    EXECS,
    EVENTS,
    FINISHING,
    TENANT_SOURCES
};

static void list_sources(const struct tenant *tenant, struct pollfd *sources)
{
    const struct run *run = &tenant->run;
    sources[FRONT] = (struct pollfd){run->front, POLLIN | (run->outbox.count ? POLLOUT : 0), 0};
    sources[OPENINGS] = (struct pollfd){tenant->openings, POLLIN, 0};
    sources[EXECS] = (struct pollfd){tenant->execs, POLLIN, 0};
    sources[EVENTS] = (struct pollfd){tenant->helper_events, POLLIN, 0};
    sources[FINISHING] = (struct pollfd){tenant->helper_finishing, POLLIN, 0};
}

static void serve_sources(struct tenant *tenant, const struct pollfd *sources)
{
    if (sources[FRONT].revents & POLLOUT)
        outbox_flush(&tenant->run, false);
    if (sources[FRONT].revents & ~POLLOUT)
        on_front_readable(tenant);
    if (sources[OPENINGS].revents)
        on_openings_readable(tenant);
    if (sources[EXECS].revents)
        on_execs_readable(tenant);
    if (sources[EVENTS].revents)
        helper_on_readable(tenant, tenant->helper_events);
    if (sources[FINISHING].revents && tenant->helper_finishing >= 0)
        helper_on_readable(tenant, tenant->helper_finishing);
}

void events_wait(struct supervisor *supervisor, uint64_t deadline)
{
    enum {
        SIGNALS,
        DOORBELL,
        LISTENER,
        OWN_SOURCES
    };
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (tenant->custody)
            helper_check(tenant);
    bool busy = take_reports(supervisor);
    deadline = deadline < reports_due(supervisor) ? deadline : reports_due(supervisor);
    uint64_t now = clock_nanoseconds(), wait = busy || deadline < now ? 0 : deadline - now;
    struct pollfd sources[OWN_SOURCES + PTAP_MOST_TENANTS * TENANT_SOURCES] = {
        [SIGNALS] = {supervisor->signals, POLLIN, 0},
        [DOORBELL] = {supervisor->doorbell, POLLIN, 0},
        [LISTENER] = {supervisor->has_callers ? -1 : supervisor->listener, POLLIN, 0},
    };
    size_t count = OWN_SOURCES;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        list_sources(tenant, sources + count);
        count += TENANT_SOURCES;
    }
    if (ppoll(sources, count, &(struct timespec){wait / 1000000000, wait % 1000000000}, NULL) <= 0)
        return;
    uint64_t rings;
    if (sources[SIGNALS].revents) {
        on_signals_readable(supervisor);
        take_reports(supervisor);
    }
    if (sources[DOORBELL].revents && read(supervisor->doorbell, &rings, sizeof rings) > 0)
        supervisor->rung = true;
    supervisor->has_callers |= sources[LISTENER].revents != 0;
    count = OWN_SOURCES;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        serve_sources(tenant, sources + count);
        count += TENANT_SOURCES;
    }
}

void events_catch_up(struct supervisor *supervisor)
{
    sigset_t pending;
    if (reports_due(supervisor) <= clock_nanoseconds() ||
        (sigpending(&pending) == 0 && sigismember(&pending, SIGCHLD)))
        events_wait(supervisor, 0);
}
