/* The supervisor's life: set up, begin probes, patch, serve until it is over, restore, end probes.
 */
#include "runner/ptrace/supervisor.h"

#include "runner/patch/object/matching.h"
#include "runner/ptrace/arming.h"
#include "runner/ptrace/attach/arrivals.h"
#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/attach/watch.h"
#include "runner/ptrace/attend.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/events/tracing.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/remote/samples.h"
#include "runner/ptrace/requests.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/unmet.h"
#include "runner/ptrace/space/users.h"
#include "runner/ptrace/switches.h"
#include "runner/ptrace/syscalls/restart.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/invariants.h"
#include "runner/ptrace/threads/newborns.h"
#include "runner/ptrace/unbound.h"
#include "runner/roster/roster.h"
#include "runner/session/launch.h"
#include "runner/session/unplaced.h"
#include "support/clock.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK MILLISECONDS(100)
#define EAGER_TICK MILLISECONDS(1)
#define GATHERING_TICK MILLISECONDS(2)
#define LAST_WAIT MILLISECONDS(1000)

/* The kernel marks the gate when this process dies, however it dies. */
static bool hold_gate(uint32_t *gate)
{
    static struct robust_list entry;
    static struct robust_list_head head;
    head.list.next = &entry;
    entry.next = &head.list;
    head.futex_offset = (long)((uintptr_t)gate - (uintptr_t)&entry);
    *gate = gettid();
    return syscall(SYS_set_robust_list, &head, sizeof head) == 0;
}

/* Targets hold no descriptor of ours, so they ring a futex; this turns that into something to poll.
 */
static void *listen_for_bell(void *data)
{
    const struct supervisor *supervisor = data;
    uint32_t *bell = &supervisor->run.commons->host->bell;
    for (uint32_t heard = 0;;) {
        commons_wait(bell, heard, -1);
        heard = SHARED_GET(*bell);
        eventfd_write(supervisor->doorbell, 1);
    }
    return NULL;
}

static bool open_sources(struct supervisor *supervisor)
{
    supervisor->signals = run_open_signals((const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0});
    supervisor->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_t listener;
    return supervisor->signals >= 0 && supervisor->doorbell >= 0 &&
           pthread_create(&listener, NULL, listen_for_bell, supervisor) == 0;
}

static bool set_up(struct supervisor *supervisor, int commands, struct failure *failure)
{
    if (supervisor->run.options->command && !launch_prepare(&supervisor->run, failure))
        return false;
    run_become_supervisor();
    supervisor->run.commons->host->target = supervisor->run.target;
    commons_add_table(supervisor->run.commons, "", 1);
    tracing_prepare(supervisor);
    if (!watch_start(supervisor, failure))
        return false;
    pid_t model = arrivals_choose_model(supervisor);
    users_start(supervisor, model);
    if (!helper_start(supervisor, commands) || !hold_gate(&supervisor->run.commons->host->gate) ||
        !open_sources(supervisor))
        return fail(failure, "cannot set up the supervisor: %m");
    return arrivals_start(supervisor, model, failure);
}

static uint32_t count_served(const struct supervisor *supervisor)
{
    uint32_t count = 0;
    VECTOR_EACH (space, &supervisor->spaces)
        count += (*space)->kind != SPACE_ESCORTED && !is_releasing(*space);
    return count;
}

static void start(struct supervisor *supervisor)
{
    uint32_t starting = PTAP_PHASE_STARTING;
    helper_ask(supervisor, MESSAGE_BEGIN);
    arming_start(supervisor);
    if (__atomic_compare_exchange_n(&supervisor->run.commons->status->phase, &starting,
                                    PTAP_PHASE_RUNNING, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
        custody_place_helper(supervisor);
        watch_begin(supervisor);
        arrivals_attach(supervisor);
        spaces_attend(supervisor);
        match_warn_if_unmet(supervisor, false);
    }
}

static bool awaits_bindings(const struct supervisor *supervisor)
{
    VECTOR_EACH (space, &supervisor->spaces)
        if (bindings_are_awaited(*space) && !is_releasing(*space))
            return true;
    return false;
}

static void go_live(struct supervisor *supervisor)
{
    unbound_tell_at_start(supervisor);
    /* So whoever sees the begin probes' output knows that the probes are in place. */
    run_announce_start(&supervisor->run, count_served(supervisor));
    supervisor->has_started = true;
    helper_start_timers(supervisor);
    if (is_running(&supervisor->run) && supervisor->run.launch >= 0)
        launch_go(&supervisor->run);
}

/* A script with no probe in a process traces none, but still ends with its targets. */
static bool has_more_to_do(struct supervisor *supervisor, uint64_t now)
{
    const struct runner_options *options = supervisor->run.options;
    if (options->command)
        return !supervisor->command_ended;
    if (supervisor->spaces.count || supervisor->watched.count || supervisor->loans.count)
        return true;
    if (!has_process_sites(supervisor->run.module) && !runner_has_targets(options))
        return true;
    return (options->cgroup || !has_process_sites(supervisor->run.module)) &&
           !roster_is_over(&supervisor->run, now);
}

static uint64_t earlier(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static void serve(struct supervisor *supervisor)
{
    uint64_t now = clock_nanoseconds(), tick = now + TICK, gathering = 0, arming = 0;
    for (uint64_t limit = UINT64_MAX;;) {
        if (!supervisor->has_started &&
            (!awaits_bindings(supervisor) || !is_running(&supervisor->run))) {
            go_live(supervisor);
            limit = run_deadline(&supervisor->run, now = clock_nanoseconds());
        }
        if (!is_running(&supervisor->run) || !has_more_to_do(supervisor, now) || now >= limit)
            return;
        uint64_t deadline = earlier(earlier(tick, limit), restart_expire(supervisor, now));
        if (now >= gathering || arming != supervisor->arming) {
            arming = supervisor->arming;
            bool is_armed = tracing_gather(supervisor);
            gathering = now + (is_armed ? GATHERING_TICK : TICK);
        }
        deadline = earlier(deadline, gathering);
        deadline = earlier(deadline, samples_request(supervisor, now));
        if (now < supervisor->eager_until)
            deadline = earlier(deadline, now + EAGER_TICK);
        events_wait(supervisor, supervisor->rung || supervisor->held_execs.count ? 0 : deadline);
        watch_seize_held(supervisor);
        now = clock_nanoseconds();
        if (now >= tick || now < supervisor->eager_until)
            arrivals_attach(supervisor);
        if (now >= tick) {
            tick = now + TICK;
            targets_review(supervisor);
            if (custody_review(supervisor))
                helper_seal(supervisor);
            newborns_review(supervisor, now);
            bindings_review(supervisor, now);
            arming_retire(supervisor);
            invariants_when_idle(supervisor);
        }
        switches_serve(supervisor);
        if (supervisor->rung)
            requests_serve(supervisor);
        spaces_attend(supervisor);
    }
}

static bool has_live_threads(const struct supervisor *supervisor)
{
    VECTOR_EACH (thread, &supervisor->by_slot)
        if (*thread && ((*thread)->jobs || !is_exiting(*thread)))
            return true;
    return false;
}

static void let_everything_go(struct supervisor *supervisor)
{
    stop_running(&supervisor->run);
    for (uint64_t deadline = 0;;) {
        VECTOR_EACH (space, &supervisor->spaces)
            space_ask_release(*space);
        spaces_attend(supervisor);
        /* A few are detached only when they next stop: the parent in a vfork, for one. */
        uint64_t now = clock_nanoseconds();
        deadline = deadline ? deadline : now + LAST_WAIT;
        if (now >= deadline || !has_live_threads(supervisor))
            break;
        events_wait(supervisor, deadline);
    }
    newborns_let_go(supervisor);
}

static uint64_t patience(void)
{
    const char *setting = getenv("PTAP_PATIENCE");
    uint32_t seconds = setting ? strtoul(setting, NULL, 10) : 0;
    return (seconds ? seconds : 10) * MILLISECONDS(1000);
}

void supervisor_main(struct session *session, int front, int commands)
{
    static struct supervisor supervisor;
    struct failure failure;
    supervisor = (struct supervisor){
        .run = run_create(session, front),
        .signals = -1,
        .doorbell = -1,
        .openings = -1,
        .execs = -1,
        .helper_events = -1,
        .helper_finishing = -1,
        .process_slots = SLOT_FIRST_FREE,
        .armed = memory_allocate(session->module.about.probe_count),
        .arming = 1,
        .patience = patience(),
    };
    history_start(&supervisor.run);
    bool began = set_up(&supervisor, commands, &failure);
    bool has_run = false;
    if (began) {
        start(&supervisor);
        has_run = is_running(&supervisor.run);
        serve(&supervisor);
        arrivals_warn_of_late(&supervisor);
        watch_end(&supervisor);
        users_warn_if_unmet(&supervisor);
        match_warn_if_unmet(&supervisor, true);
        if (has_run)
            unplaced_warn(&supervisor.run);
    } else {
        say_error(&supervisor.run, "%s", failure.message);
    }
    let_everything_go(&supervisor);
    if (has_run)
        unbound_tell_at_end(&supervisor);
    /* A script that ends in its begin probe still has its command run. */
    if (supervisor.run.launch >= 0 && !supervisor.run.failed &&
        !SHARED_GET(session->commons.status->failed) && supervisor.run.front >= 0)
        launch_go(&supervisor.run);
    if (supervisor.run.failed)
        SHARED_SET(session->commons.status->failed, 1);
    if (began && supervisor.run.front >= 0)
        helper_ask(&supervisor, MESSAGE_END);
    /* The child of a killed creator may have come to light during the end probes. */
    newborns_let_go(&supervisor);
    run_end(&supervisor.run);
}
