/* The director: the thread that runs begin probes, has the probes put in place, runs the timers,
   has the probes removed and runs end probes. All of those handlers may sleep. */
#include "runtime/kernel/director.h"

#include "runtime/host/schedule.h"
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/arming.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/procfs.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/parts.h"
#include "runtime/kernel/run/workers.h"

#include <linux/hrtimer.h>
#include <linux/random.h>

static void run_own_site(const void *unused, const struct ptap_site *site)
{
    struct ptap_event event = ptap_own_event();
    if (READ_ONCE(ptap_run.abandoned) || !ptap_event_begin(&event))
        return;
    ptap_event_run(&event, site);
    ptap_event_end(&event);
    if (site->kind == PTAP_SITE_TIMER) /* which may leave no time to sleep */
        ptap_procfs_serve();
    cond_resched();
}

static void end_summary(const void *unused)
{
    struct ptap_event event = ptap_own_event();
    if (READ_ONCE(ptap_run.abandoned) || !ptap_event_begin(&event))
        return;
    ptap_machine_call(event.context, ptap_module.end_summary, ptap_worker(event.context));
    ptap_event_end(&event);
}

static bool is_timer_armed(const void *unused, const struct ptap_site *site)
{
    return ptap_is_armed(site);
}

static uint32_t count_arming_changes(const void *unused)
{
    return smp_load_acquire(&ptap_armed.changes) +
           (smp_load_acquire(&ptap_status.summary_wanted) << 16);
}

static void sleep_until(const void *unused, uint64_t due, uint32_t changes)
{
    DEFINE_WAIT(wait);
    ktime_t expiry = due;
    prepare_to_wait(&ptap_run.waits, &wait, TASK_IDLE);
    if (ptap_is_running() && changes == count_arming_changes(NULL) && !ptap_procfs_is_posted())
        schedule_hrtimeout(due ? &expiry : NULL, HRTIMER_MODE_ABS);
    finish_wait(&ptap_run.waits, &wait);
    ptap_procfs_serve();
}

static const struct ptap_schedule_operations director_operations = {
    .run = run_own_site,
    .end_summary = end_summary,
    .is_armed = is_timer_armed,
    .arming_changes = count_arming_changes,
    .sleep = sleep_until,
    .now = ktime_get_ns,
    .random = get_random_u64,
};

static void run_timers(const struct ptap_schedule *schedule)
{
    struct ptap_timer *timers = kvzalloc(ptap_timers_size(schedule), PTAP_GFP);
    if (!timers) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the timers");
        return;
    }
    ptap_schedule_timers(schedule, timers);
    kvfree(timers);
}

static void reach(enum ptap_stage stage)
{
    smp_store_release(&ptap_run.stage, stage);
    wake_up_all(&ptap_run.news);
}

int ptap_director(void *unused)
{
    const struct ptap_schedule schedule = {&director_operations,   NULL,         ptap_module.sites,
                                           ptap_module.site_count, &ptap_status, NULL};
    bool knows_kernel = ptap_parts_start();
    if (knows_kernel)
        ptap_schedule_begin(&schedule);
    if (READ_ONCE(ptap_status.phase) == PTAP_PHASE_STARTING && ptap_arming_start()) {
        cmpxchg(&ptap_status.phase, PTAP_PHASE_STARTING, PTAP_PHASE_RUNNING);
        ptap_lifecycle_begin_existing();
    }
    reach(PTAP_STAGE_STARTED);
    run_timers(&schedule);
    ptap_procfs_close();
    ptap_arming_finish();
    if (knows_kernel)
        ptap_schedule_end(&schedule);
    ptap_parts_finish();
    reach(PTAP_STAGE_FINISHED);
    return 0;
}
