/* The director: the thread that runs begin probes, has the probes put in place, runs the timers,
   has the probes removed and runs end probes. All of those handlers may sleep. */
#include "runtime/kernel/internal.h"

#include <linux/hrtimer.h>
#include <linux/random.h>

/* A timer that has fallen this far behind gives up the ticks that it missed. */
#define MOST_LAG (100 * NSEC_PER_MSEC)

static void run_own_site(const struct ptap_site *site)
{
    struct ptap_event event = ptap_own_event();
    if (!ptap_event_begin(&event))
        return;
    ptap_event_run(&event, site);
    ptap_event_end(&event);
    cond_resched();
}

static bool comes_before(const struct ptap_site *left, const struct ptap_site *right)
{
    return left->parameter != right->parameter ? left->parameter < right->parameter : left < right;
}

static const struct ptap_site *next_in_sequence(enum ptap_site_kind kind,
                                                const struct ptap_site *last)
{
    const struct ptap_site *next = NULL;
    PTAP_EACH_SITE(site)
    if (site->kind == kind && (!last || comes_before(last, site)) &&
        (!next || comes_before(site, next)))
        next = site;
    return next;
}

/* Begin probes stop at an exit(); end probes stop at an error. */
static void run_sequence(enum ptap_site_kind kind)
{
    for (const struct ptap_site *site = NULL; (site = next_in_sequence(kind, site));) {
        bool runs = kind == PTAP_SITE_BEGIN ? READ_ONCE(ptap_status.phase) == PTAP_PHASE_STARTING
                                            : kind == PTAP_SITE_ERROR || !ptap_status.failed;
        if (runs && !READ_ONCE(ptap_run.abandoned))
            run_own_site(site);
    }
}

struct timer {
    const struct ptap_site *site;
    uint64_t due; /* 0 while it is disarmed */
};

static uint64_t interval_of(const struct ptap_site *site)
{
    int64_t interval = site->parameter;
    if (site->spread > 0)
        interval += (int64_t)(get_random_u64() % (2 * (uint64_t)site->spread + 1)) - site->spread;
    return max_t(int64_t, interval, 1);
}

/* Of those due at the same time, the first in the script. */
static struct timer *next_due(struct timer *timers, uint64_t now)
{
    struct timer *next = NULL;
    for (struct timer *timer = timers; timer->site; timer++) {
        if (!ptap_is_armed(timer->site))
            timer->due = 0;
        else if (!timer->due)
            timer->due = now + interval_of(timer->site);
        if (timer->due && (!next || timer->due < next->due))
            next = timer;
    }
    return next;
}

static void sleep_until(const struct timer *timer, unsigned changes)
{
    DEFINE_WAIT(wait);
    ktime_t due = timer ? timer->due : 0;
    prepare_to_wait(&ptap_run.waits, &wait, TASK_IDLE);
    if (ptap_is_running() && changes == ptap_arming_changes())
        schedule_hrtimeout(timer ? &due : NULL, HRTIMER_MODE_ABS);
    finish_wait(&ptap_run.waits, &wait);
}

static void run_timers(void)
{
    size_t count = 0;
    PTAP_EACH_SITE(site)
    count += site->kind == PTAP_SITE_TIMER;
    struct timer *timers = kvcalloc(count + 1, sizeof *timers, PTAP_GFP), *timer = timers;
    if (!timers) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the timers");
        return;
    }
    PTAP_EACH_SITE(site)
    if (site->kind == PTAP_SITE_TIMER)
        timer++->site = site;
    while (ptap_is_running()) {
        unsigned changes = ptap_arming_changes();
        uint64_t now = ktime_get_ns();
        timer = next_due(timers, now);
        if (!timer || timer->due > now) {
            sleep_until(timer, changes);
            continue;
        }
        run_own_site(timer->site);
        timer->due = (now - timer->due > MOST_LAG ? now : timer->due) + interval_of(timer->site);
    }
    kvfree(timers);
}

static void reach(enum ptap_stage stage)
{
    smp_store_release(&ptap_run.stage, stage);
    wake_up_all(&ptap_run.news);
}

int ptap_director(void *unused)
{
    run_sequence(PTAP_SITE_BEGIN);
    if (READ_ONCE(ptap_status.phase) == PTAP_PHASE_STARTING && ptap_arming_start()) {
        cmpxchg(&ptap_status.phase, PTAP_PHASE_STARTING, PTAP_PHASE_RUNNING);
        ptap_processes_greet();
    }
    reach(PTAP_STAGE_STARTED);
    run_timers();
    ptap_arming_finish();
    WRITE_ONCE(ptap_status.phase, PTAP_PHASE_ENDING);
    run_sequence(PTAP_SITE_END);
    if (ptap_status.failed)
        run_sequence(PTAP_SITE_ERROR);
    reach(PTAP_STAGE_FINISHED);
    return 0;
}
