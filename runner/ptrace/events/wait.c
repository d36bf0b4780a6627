/* One poll serves the threads' reports, the front end, the handlers' requests and the helper. */
#include "runner/ptrace/events/wait.h"

#include "runner/ptrace/events/answers.h"
#include "runner/ptrace/events/dispatch.h"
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
    for (; count < BATCH && reports_next(supervisor, 0, &report); count++)
        dispatch_report(supervisor, &report);
    /* The kernel tells of the youngest first, so the others get their turn only by name. */
    for (int left = count == BATCH ? BATCH : 0; left > 0 && supervisor->threads.count; left--) {
        pid_t tid = supervisor->threads.items[supervisor->turn++ % supervisor->threads.count]->tid;
        if (reports_next(supervisor, tid, &report))
            dispatch_report(supervisor, &report);
    }
    return count > 0;
}

static void on_front_readable(struct supervisor *supervisor)
{
    struct message message;
    if (!channel_receive(supervisor->run.front, &message)) {
        close(supervisor->run.front);
        supervisor->run.front = -1;
    } else if (message.kind != MESSAGE_STOP) {
        VECTOR_PUSH(&supervisor->controls, message);
        return;
    }
    message_release(&message);
    stop_running(&supervisor->run);
}

static void on_signals_readable(struct supervisor *supervisor)
{
    struct signalfd_siginfo infos[4];
    ssize_t size = read(supervisor->signals, infos, sizeof infos);
    for (ssize_t index = 0; index < size / (ssize_t)sizeof *infos; index++)
        if (infos[index].ssi_signo != SIGCHLD)
            stop_running(&supervisor->run);
}

static void on_openings_readable(struct supervisor *supervisor)
{
    char events[4096];
    if (read(supervisor->openings, events, sizeof events) > 0)
        supervisor->eager_until = clock_nanoseconds() + EAGER_TIME;
}

/* A traced thread goes on at once, since a pause may be waiting for it. */
static void on_execs_readable(struct supervisor *supervisor)
{
    held_exec_list *held = &supervisor->held_execs;
    execs_take(supervisor->execs, held);
    for (size_t index = held->count; index-- > 0;)
        if (!held->items[index].tid || thread_find(supervisor, held->items[index].tid)) {
            execs_let_go(supervisor->execs, held->items[index]);
            VECTOR_DROP(held, &held->items[index]);
        }
}

void events_wait(struct supervisor *supervisor, uint64_t deadline)
{
    enum {
        SIGNALS,
        FRONT,
        DOORBELL,
        OPENINGS,
        EXECS,
        EVENTS,
        FINISHING,
        SOURCES
    };
    helper_check(supervisor);
    bool busy = take_reports(supervisor);
    uint64_t now = clock_nanoseconds(), wait = busy || deadline < now ? 0 : deadline - now;
    struct pollfd sources[SOURCES] = {
        [SIGNALS] = {supervisor->signals, POLLIN, 0},
        [FRONT] = {supervisor->run.front, POLLIN | (supervisor->run.outbox.count ? POLLOUT : 0), 0},
        [DOORBELL] = {supervisor->doorbell, POLLIN, 0},
        [OPENINGS] = {supervisor->openings, POLLIN, 0},
        [EXECS] = {supervisor->execs, POLLIN, 0},
        [EVENTS] = {supervisor->helper_events, POLLIN, 0},
        [FINISHING] = {supervisor->helper_finishing, POLLIN, 0},
    };
    if (ppoll(sources, SOURCES, &(struct timespec){wait / 1000000000, wait % 1000000000}, NULL) <=
        0)
        return;
    uint64_t rings;
    if (sources[SIGNALS].revents) {
        on_signals_readable(supervisor);
        take_reports(supervisor);
    }
    if (sources[FRONT].revents & POLLOUT)
        outbox_flush(&supervisor->run, false);
    if (sources[FRONT].revents & ~POLLOUT)
        on_front_readable(supervisor);
    if (sources[DOORBELL].revents && read(supervisor->doorbell, &rings, sizeof rings) > 0)
        supervisor->rung = true;
    if (sources[OPENINGS].revents)
        on_openings_readable(supervisor);
    if (sources[EXECS].revents)
        on_execs_readable(supervisor);
    if (sources[EVENTS].revents)
        helper_on_readable(supervisor, supervisor->helper_events);
    if (sources[FINISHING].revents && supervisor->helper_finishing >= 0)
        helper_on_readable(supervisor, supervisor->helper_finishing);
}
