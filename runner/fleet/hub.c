/* The main thread starts members and releases them. Any of them, and it too, can be blocked on an
   output that nobody reads, so one more thread, the minder, takes the signals and sends the pulses
   and questions. The main thread also waits for engines, so intervals and scrapes have the
   reporter.
 */
#include "runner/fleet/hub.h"

#include "runner/fleet/containers.h"
#include "runner/fleet/member.h"
#include "runner/front/interruptions.h"
#include "support/clock.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define SAME_REQUEST MILLISECONDS(200) /* timeout(1) and shells send one request as two signals */
#define TURN MILLISECONDS(20)          /* for what is tried again */
#define LISTING_INTERVAL MILLISECONDS(500)

enum {
    LAST_SECONDS = 3, /* after a second request */
    MOST_NAMED = 20,  /* of the members that have failed */
};

struct hub {
    struct fleet fleet;
    const struct runner_options *options;
    sigset_t heard;
    pthread_t minder;
    bool has_no_members; /* and will have none */

    pthread_mutex_t lock; /* is never held during a wait */
    VECTOR(struct member *) members;
    bool is_stopping, is_hurried, is_over, wants_new_file;
    int signal;        /* that has asked for the end, or 0 */
    uint64_t asked;    /* when */
    uint64_t deadline; /* of -T for containers, which have no end of their own; or 0 */

    /* The main thread's. */
    struct containers containers;
    uint64_t last_listing;
    uint32_t started, failures;
    bool is_live, has_had_live;
    struct text failed;
};

static void take_signal(struct hub *hub, int signal, uint64_t now)
{
    if (signal == SIGUSR2) {
        hub->wants_new_file = true;
    } else if (!hub->asked) {
        hub->asked = now;
        hub->signal = signal;
    } else if (signal != SIGHUP && !hub->is_hurried && now - hub->asked > SAME_REQUEST) {
        hub->is_hurried = true;
        alarm(LAST_SECONDS);
    }
}

/* A member that loses its connection detaches by itself. */
static void on_alarm(int signal)
{
    (void)signal;
    _exit(EXIT_FAILURE);
}

/* Returns whether something is still to be sent. The caller holds the lock. */
static bool mind_members(struct hub *hub, bool is_pulse_due)
{
    uint32_t question = gathering_question(&hub->fleet.gathering);
    bool is_behind = hub->is_stopping;
    VECTOR_EACH (member, &hub->members) {
        if (is_pulse_due)
            member_send_pulse(*member);
        member_ask(*member, question);
        is_behind |= (*member)->question != question;
        if (hub->is_stopping)
            member_stop(*member, hub->signal);
        if (hub->is_hurried)
            member_abandon(*member);
    }
    return is_behind;
}

static void *mind(void *data)
{
    struct hub *hub = data;
    bool is_over = false;
    for (uint64_t next_pulse = 0, wait = 0; !is_over;) {
        int signal = sigtimedwait(&hub->heard, NULL, &(struct timespec){0, (long)wait});
        uint64_t now = clock_nanoseconds();
        bool is_pulse_due = now >= next_pulse, is_news = signal > 0 && signal != ROUSING_SIGNAL;
        next_pulse = is_pulse_due ? now + MILLISECONDS(PULSE_MILLISECONDS) : next_pulse;
        pthread_mutex_lock(&hub->lock);
        if (is_news)
            take_signal(hub, signal, now);
        hub->is_stopping |= hub->asked || (hub->deadline && now >= hub->deadline) ||
                            gathering_is_broken(&hub->fleet.gathering);
        if (is_news || hub->is_stopping)
            merging_tell_news(&hub->fleet.gathering.merging);
        wait = mind_members(hub, is_pulse_due) ? TURN : next_pulse - now;
        if (hub->deadline > now && hub->deadline - now < wait)
            wait = hub->deadline - now;
        is_over = hub->is_over;
        pthread_mutex_unlock(&hub->lock);
    }
    return NULL;
}

static void rouse_minder(const struct hub *hub)
{
    pthread_kill(hub->minder, ROUSING_SIGNAL);
}

static void *make_reports(void *data)
{
    struct hub *hub = data;
    for (uint32_t heard = 0; !__atomic_load_n(&hub->has_no_members, __ATOMIC_SEQ_CST);) {
        uint64_t leisure = gathering_attend(&hub->fleet.gathering);
        if (leisure)
            merging_await_news(&hub->fleet.gathering.merging, &heard, leisure);
        else
            rouse_minder(hub);
    }
    return NULL;
}

static void add_member(struct hub *hub, const char *name, struct text labels, const char *cgroup)
{
    struct member *member = member_start(&hub->fleet, name, labels, cgroup, hub->started++);
    pthread_mutex_lock(&hub->lock);
    VECTOR_PUSH(&hub->members, member);
    pthread_mutex_unlock(&hub->lock);
}

static void add_hosts(struct hub *hub)
{
    VECTOR_EACH (host, &hub->fleet.plan->hosts) {
        struct text labels = {0};
        origin_add_label(&labels, "host", *host);
        add_member(hub, *host, labels, NULL);
    }
}

/* A container is traced once: if its run has ended, it would end again. */
static bool follow_containers(struct hub *hub, struct failure *failure)
{
    hub->last_listing = clock_nanoseconds();
    if (!containers_update(&hub->containers, failure))
        return false;
    VECTOR_EACH (container, &hub->containers.all) {
        if (container->is_chosen && !container->is_traced) {
            struct text labels = {0};
            containers_add_labels(container, &labels);
            add_member(hub, container->name, labels, container->cgroup);
        }
        container->is_traced = container->is_chosen;
    }
    VECTOR_EACH (member, &hub->members)
        if (containers_has_dropped(&hub->containers, (*member)->cgroup))
            member_stop(*member, 0);
    return true;
}

static struct member *take_one_that_is_over(struct hub *hub)
{
    struct member *over = NULL;
    pthread_mutex_lock(&hub->lock);
    VECTOR_EACH (member, &hub->members) {
        if (!over && member_is_over(*member)) {
            over = *member;
            VECTOR_DROP(&hub->members, member);
        }
    }
    pthread_mutex_unlock(&hub->lock);
    return over;
}

static void release_members(struct hub *hub)
{
    for (struct member *member; (member = take_one_that_is_over(hub));) {
        hub->has_had_live |= member_is_live(member);
        if (member->has_failed && ++hub->failures <= MOST_NAMED)
            text_add_format(&hub->failed, "%s%s", hub->failed.length ? ", " : "",
                            member->origin.name);
        member_release(member);
    }
}

static const char *noun(const struct hub *hub)
{
    return hub->fleet.plan->hosts.count ? "host" : "container";
}

static void notice_live(struct hub *hub, bool is_stopping)
{
    size_t count = hub->members.count;
    VECTOR_EACH (member, &hub->members)
        if (!member_is_live(*member))
            return;
    bool has_hosts = hub->fleet.plan->hosts.count;
    hub->is_live = true;
    gathering_start(&hub->fleet.gathering);
    pthread_mutex_lock(&hub->lock);
    if (!has_hosts && hub->options->time_limit)
        hub->deadline = clock_nanoseconds() + MILLISECONDS(hub->options->time_limit);
    pthread_mutex_unlock(&hub->lock);
    rouse_minder(hub);
    if (!hub->options->shows_progress || is_stopping)
        return;
    if (count)
        report(hub->options, SEVERITY_NOTE, "Tracing %s%zu %s%s; Ctrl-C ends.",
               has_hosts ? "on " : "", count, noun(hub), count == 1 ? "" : "s");
    else if (!has_hosts)
        report(hub->options, SEVERITY_NOTE, "Waiting for a container to trace; Ctrl-C ends.");
}

/* False once there is nothing more to wait for. */
static bool take_turn(struct hub *hub)
{
    struct failure failure;
    pthread_mutex_lock(&hub->lock);
    bool is_stopping = hub->is_stopping, wants_new_file = hub->wants_new_file;
    hub->wants_new_file = false;
    pthread_mutex_unlock(&hub->lock);
    bool is_following = !hub->fleet.plan->hosts.count && !is_stopping;
    if (wants_new_file)
        gathering_switch_file(&hub->fleet.gathering);
    release_members(hub);
    if (!hub->is_live)
        notice_live(hub, is_stopping);
    if (is_following && clock_nanoseconds() - hub->last_listing >= LISTING_INTERVAL &&
        !follow_containers(hub, &failure))
        report(hub->options, SEVERITY_WARNING, "%s", failure.message);
    return is_following || hub->members.count;
}

static bool conclude(struct hub *hub)
{
    bool is_sound = !hub->has_had_live || gathering_finish(&hub->fleet.gathering);
    if (!hub->started)
        report(hub->options, SEVERITY_WARNING, "no running container was chosen");
    else if (hub->failures && hub->started > 1)
        report(hub->options, SEVERITY_ERROR, "%u of %u %ss failed: %s%s", hub->failures,
               hub->started, noun(hub), hub->failed.bytes,
               hub->failures > MOST_NAMED ? " and others" : "");
    return is_sound && !hub->failures;
}

static bool run_members(struct hub *hub, struct failure *failure)
{
    pthread_t reporter;
    bool has_reporter = runner_has_summaries(hub->options);
    if (has_reporter && (errno = pthread_create(&reporter, NULL, make_reports, hub)))
        return fail(failure, "cannot start a thread: %m");
    add_hosts(hub);
    bool has_begun = hub->fleet.plan->hosts.count || follow_containers(hub, failure);
    for (uint32_t heard = 0; has_begun && take_turn(hub);)
        merging_await_news(&hub->fleet.gathering.merging, &heard, LISTING_INTERVAL);
    __atomic_store_n(&hub->has_no_members, true, __ATOMIC_SEQ_CST);
    merging_tell_news(&hub->fleet.gathering.merging);
    if (has_reporter)
        pthread_join(reporter, NULL);
    return has_begun && conclude(hub);
}

/* Opening a FIFO waits for its reader, and until then Ctrl-C needs no care. No thread may start
   before the signals are blocked. */
static bool attend(struct hub *hub, struct failure *failure)
{
    interruptions_block_harmless(NULL);
    hub->heard = *interruptions_block_requests();
    signal(SIGALRM, on_alarm);
    signal(SIGCHLD, SIG_DFL);
    task_allow_many_descriptors();
    if (!merging_open(&hub->fleet.gathering.merging, &hub->fleet.gathering.view, failure))
        return false;
    if ((errno = pthread_create(&hub->minder, NULL, mind, hub)))
        return fail(failure, "cannot start a thread: %m");
    bool is_sound = run_members(hub, failure);
    pthread_mutex_lock(&hub->lock);
    hub->is_over = true;
    rouse_minder(hub);
    pthread_mutex_unlock(&hub->lock);
    pthread_join(hub->minder, NULL);
    return is_sound;
}

static char *describe_hosts(const name_list *hosts)
{
    return !hosts->count ? NULL
           : hosts->count == 1
               ? memory_string(hosts->items[0])
               : memory_format("%s and %zu more", hosts->items[0], hosts->count - 1);
}

int hub_run(const struct fleet_plan *plan)
{
    struct hub hub = {.fleet = {plan, .builds = {plan, PTHREAD_MUTEX_INITIALIZER}},
                      .options = plan->options,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .containers.choice = &plan->containers};
    struct failure failure = {""};
    char *where = describe_hosts(&plan->hosts);
    bool is_sound = gathering_open(&hub.fleet.gathering, plan->options, where, &failure) &&
                    (!plan->hosts.count || bundle_gather(&hub.fleet.bundle, &failure)) &&
                    attend(&hub, &failure);
    if (!is_sound && *failure.message)
        report(plan->options, SEVERITY_ERROR, "%s", failure.message);
    is_sound &= gathering_close(&hub.fleet.gathering);
    bundle_release(&hub.fleet.bundle);
    builds_release(&hub.fleet.builds);
    containers_release(&hub.containers);
    VECTOR_RELEASE(&hub.members);
    text_release(&hub.failed);
    free(where);
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
