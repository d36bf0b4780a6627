/* Timer probes: one thread of the helper runs them all, each on its own steady schedule. */
#include "runner/session/session.h"
#include "support/clock.h"

/* A timer that has fallen this far behind gives up the ticks that it missed. */
#define MOST_LAG 100000000ULL

struct timer {
    uint32_t site;
    uint64_t due; /* 0 while it is disarmed */
};

static uint64_t interval_of(const struct ptap_site *site)
{
    int64_t interval = site->parameter;
    if (site->spread > 0) {
        uint64_t chance = (uint64_t)random() << 31 | random();
        interval += (int64_t)(chance % (2 * (uint64_t)site->spread + 1)) - site->spread;
    }
    return interval > 0 ? interval : 1;
}

typedef VECTOR(struct timer) timer_list;

/* Of those due at the same time, the first in the script. */
static struct timer *next_due(const struct session *session, timer_list *timers, uint64_t now)
{
    struct timer *next = NULL;
    VECTOR_EACH (timer, timers) {
        const struct ptap_site *site = &session->module.sites[timer->site];
        if (SHARED_GET(session->commons.probe_states[site->probe].disarmed))
            timer->due = 0;
        else if (!timer->due)
            timer->due = now + interval_of(site);
        if (timer->due && (!next || timer->due < next->due))
            next = timer;
    }
    return next;
}

void *timers_run(void *data)
{
    const struct session *session = data;
    uint32_t *bell = &session->commons.host->timer_bell;
    timer_list timers = {0};
    srandom(session->commons.host->seed);
    for (uint32_t index = 0; index < session->module.about.site_count; index++)
        if (session->module.sites[index].kind == PTAP_SITE_TIMER)
            VECTOR_PUSH(&timers, {.site = index});
    for (;;) {
        uint32_t heard = SHARED_GET(*bell);
        if (SHARED_GET(session->commons.status->phase) != PTAP_PHASE_RUNNING)
            break;
        uint64_t now = clock_nanoseconds();
        struct timer *timer = next_due(session, &timers, now);
        if (!timer || timer->due > now) {
            commons_wait(bell, heard, timer ? (int64_t)(timer->due - now) : -1);
            continue;
        }
        helper_run_site(session, SLOT_TIMERS, timer->site);
        timer->due = (now - timer->due > MOST_LAG ? now : timer->due) +
                     interval_of(&session->module.sites[timer->site]);
    }
    VECTOR_RELEASE(&timers);
    return NULL;
}
