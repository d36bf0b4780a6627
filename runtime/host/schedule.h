/* When the probes that belong to no thread of a target fire: begin, timers, summaries, end and
   error. The helper and the kernel's director both run them from here. */
#ifndef PTAP_RUNTIME_HOST_SCHEDULE_H
#define PTAP_RUNTIME_HOST_SCHEDULE_H

#include "abi/module.h"

/* A timer that has fallen this many nanoseconds behind gives up the ticks that it missed. */
#define PTAP_TIMER_MOST_LAG 100000000ULL

/* What a host provides. The functions that take `data` are given that of the schedule. */
struct ptap_schedule_operations {
    void (*run)(const void *data, const struct ptap_site *site);
    void (*end_summary)(const void *data); /* calls that of the module */
    bool (*is_armed)(const void *data, const struct ptap_site *site);
    /* A number that changes whenever a probe is armed, or a summary is asked for. */
    uint32_t (*arming_changes)(const void *data);
    /* Sleeps until the time `due`, or without a limit if that is 0. It returns early, or at once,
       if the run stops or arming_changes() is no longer `changes`. */
    void (*sleep)(const void *data, uint64_t due, uint32_t changes);
    uint64_t (*now)(void); /* monotonic, in nanoseconds */
    uint64_t (*random)(void);
};

struct ptap_schedule {
    const struct ptap_schedule_operations *host;
    const void *data;
    const struct ptap_site *sites;
    uint32_t site_count;
    struct ptap_status *status;
    const bool *is_relieved; /* the timers are to stop though the run goes on; or NULL */
};

static inline uint32_t ptap_schedule_phase(const struct ptap_schedule *schedule)
{
    return __atomic_load_n(&schedule->status->phase, __ATOMIC_SEQ_CST);
}

static inline uint32_t ptap_schedule_failures(const struct ptap_schedule *schedule)
{
    return __atomic_load_n(&schedule->status->failed, __ATOMIC_SEQ_CST);
}

/* By sequence number, and then as in the script. */
static inline bool ptap_site_comes_before(const struct ptap_site *left,
                                          const struct ptap_site *right)
{
    return left->parameter != right->parameter ? left->parameter < right->parameter : left < right;
}

/* The site of that kind which follows `last`, or the first if `last` is NULL. NULL at the end. */
static inline const struct ptap_site *ptap_schedule_next(const struct ptap_schedule *schedule,
                                                         enum ptap_site_kind kind,
                                                         const struct ptap_site *last)
{
    const struct ptap_site *next = NULL;
    for (uint32_t index = 0; index < schedule->site_count; index++) {
        const struct ptap_site *site = &schedule->sites[index];
        if (site->kind == kind && (!last || ptap_site_comes_before(last, site)) &&
            (!next || ptap_site_comes_before(site, next)))
            next = site;
    }
    return next;
}

/* Runs the begin probes, until one ends the run. */
static inline void ptap_schedule_begin(const struct ptap_schedule *schedule)
{
    const struct ptap_site *site = NULL;
    while (ptap_schedule_phase(schedule) == PTAP_PHASE_STARTING &&
           (site = ptap_schedule_next(schedule, PTAP_SITE_BEGIN, site)))
        schedule->host->run(schedule->data, site);
}

/* Runs the sites of a kind for as long as the run has not failed, except by an overflow. */
static inline void ptap_schedule_run_all(const struct ptap_schedule *schedule,
                                         enum ptap_site_kind kind)
{
    const struct ptap_site *site = NULL;
    while (!(ptap_schedule_failures(schedule) & PTAP_FAILURE_OTHER) &&
           (site = ptap_schedule_next(schedule, kind, site)))
        schedule->host->run(schedule->data, site);
}

/* Makes the summary that the runner has asked for. False if it has asked for none. */
static inline bool ptap_schedule_summary(const struct ptap_schedule *schedule)
{
    struct ptap_status *status = schedule->status;
    uint32_t wanted = __atomic_load_n(&status->summary_wanted, __ATOMIC_SEQ_CST);
    if (wanted == status->summary)
        return false;
    status->summary = wanted;
    status->summary_is_cut = false;
    ptap_schedule_run_all(schedule, PTAP_SITE_SUMMARY);
    schedule->host->end_summary(schedule->data);
    return true;
}

/* Runs the end probes and the last summary, and then all error probes if the run has failed. */
static inline void ptap_schedule_end(const struct ptap_schedule *schedule)
{
    const struct ptap_site *site;
    __atomic_store_n(&schedule->status->phase, PTAP_PHASE_ENDING, __ATOMIC_SEQ_CST);
    ptap_schedule_run_all(schedule, PTAP_SITE_END);
    ptap_schedule_run_all(schedule, PTAP_SITE_SUMMARY);
    if (!ptap_schedule_failures(schedule))
        return;
    for (site = NULL; (site = ptap_schedule_next(schedule, PTAP_SITE_ERROR, site));)
        schedule->host->run(schedule->data, site);
}

struct ptap_timer {
    const struct ptap_site *site; /* NULL after the last timer */
    uint64_t due;                 /* 0 while it is disarmed */
};

/* How many bytes ptap_schedule_timers() needs. */
static inline size_t ptap_timers_size(const struct ptap_schedule *schedule)
{
    size_t count = 1;
    for (uint32_t index = 0; index < schedule->site_count; index++)
        count += schedule->sites[index].kind == PTAP_SITE_TIMER;
    return count * sizeof(struct ptap_timer);
}

static inline uint64_t ptap_timer_interval(const struct ptap_schedule *schedule,
                                           const struct ptap_site *site)
{
    int64_t interval = site->parameter;
    if (site->spread > 0)
        interval +=
            (int64_t)(schedule->host->random() % (2 * (uint64_t)site->spread + 1)) - site->spread;
    return interval > 0 ? interval : 1;
}

/* The armed timer that is due first, or NULL. Of those due together, the first in the script. */
static inline struct ptap_timer *ptap_timers_next_due(const struct ptap_schedule *schedule,
                                                      struct ptap_timer *timers, uint64_t now)
{
    struct ptap_timer *next = NULL;
    for (struct ptap_timer *timer = timers; timer->site; timer++) {
        if (!schedule->host->is_armed(schedule->data, timer->site))
            timer->due = 0;
        else if (!timer->due)
            timer->due = now + ptap_timer_interval(schedule, timer->site);
        if (timer->due && (!next || timer->due < next->due))
            next = timer;
    }
    return next;
}

/* Runs each timer probe at its own steady pace, and summaries between them, until the run stops.
   `timers` is zeroed memory, or as an earlier call has left it. */
static inline void ptap_schedule_timers(const struct ptap_schedule *schedule,
                                        struct ptap_timer *timers)
{
    const struct ptap_schedule_operations *host = schedule->host;
    for (uint32_t index = 0, count = 0; index < schedule->site_count; index++)
        if (schedule->sites[index].kind == PTAP_SITE_TIMER)
            timers[count++].site = &schedule->sites[index];
    for (;;) {
        uint32_t changes = host->arming_changes(schedule->data);
        if (ptap_schedule_phase(schedule) != PTAP_PHASE_RUNNING ||
            (schedule->is_relieved && __atomic_load_n(schedule->is_relieved, __ATOMIC_SEQ_CST)))
            return;
        if (ptap_schedule_summary(schedule) && ptap_schedule_phase(schedule) != PTAP_PHASE_RUNNING)
            return;
        uint64_t now = host->now();
        struct ptap_timer *timer = ptap_timers_next_due(schedule, timers, now);
        if (!timer || timer->due > now) {
            host->sleep(schedule->data, timer ? timer->due : 0, changes);
            continue;
        }
        host->run(schedule->data, timer->site);
        timer->due = (now - timer->due > PTAP_TIMER_MOST_LAG ? now : timer->due) +
                     ptap_timer_interval(schedule, timer->site);
    }
}

#endif
