#include "runner/helper/handlers.h"

#include "support/clock.h"

void handlers_run_site(const struct session *session, uint32_t slot, uint32_t site)
{
    struct ptap_context *context = commons_context(&session->commons, slot);
    uint64_t limit = ptap_host(context)->stack_limit;
    ptap_host(context)->site = session->module.about.sites + site;
    ptap_host(context)->stack_limit =
        (uint64_t)__builtin_frame_address(0) - session->commons.stack_size;
    session->module.sites[site].handler(context);
    ptap_host(context)->stack_limit = limit;
}

static int compare_sequence(const void *left, const void *right)
{
    const struct ptap_site *first = *(void *const *)left, *second = *(void *const *)right;
    if (first->parameter != second->parameter)
        return first->parameter < second->parameter ? -1 : 1;
    return first < second ? -1 : 1;
}

/* Begin probes stop at an exit(); end probes stop at an error. */
static void run_sequence(const struct session *session, enum ptap_site_kind kind)
{
    const struct module *module = &session->module;
    const struct ptap_status *status = session->commons.status;
    VECTOR(const struct ptap_site *) sites = {0};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].kind == kind)
            VECTOR_PUSH(&sites, &module->sites[index]);
    VECTOR_SORT(&sites, compare_sequence);
    VECTOR_EACH (site, &sites)
        if (kind == PTAP_SITE_BEGIN ? SHARED_GET(status->phase) == PTAP_PHASE_STARTING
                                    : kind == PTAP_SITE_ERROR || !SHARED_GET(status->failed))
            handlers_run_site(session, SLOT_OWN, *site - module->sites);
    VECTOR_RELEASE(&sites);
}

void handlers_begin(const struct session *session)
{
    struct ptap_context *context = commons_context(&session->commons, SLOT_OWN);
    session->module.about.start(context);
    VECTOR_EACH (setting, &session->settings)
        session->module.globals[setting->global].set(context, setting->number, setting->string);
    run_sequence(session, PTAP_SITE_BEGIN);
}

void handlers_end(const struct session *session)
{
    SHARED_SET(session->commons.status->phase, PTAP_PHASE_ENDING);
    run_sequence(session, PTAP_SITE_END);
    if (SHARED_GET(session->commons.status->failed))
        run_sequence(session, PTAP_SITE_ERROR);
}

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

void handlers_run_timers(const struct session *session)
{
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
        handlers_run_site(session, SLOT_TIMERS, timer->site);
        timer->due = (now - timer->due > MOST_LAG ? now : timer->due) +
                     interval_of(&session->module.sites[timer->site]);
    }
    VECTOR_RELEASE(&timers);
}
