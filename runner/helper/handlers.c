#include "runner/helper/handlers.h"

#include "runtime/host/schedule.h"
#include "support/clock.h"

/* The bell rings when a probe is armed, when a summary is asked for, and when the run stops. */
static uint32_t read_timer_bell(const void *data)
{
    const struct session *session = data;
    return SHARED_GET(session->commons.host->timer_bell);
}

static void sleep_until(const void *data, uint64_t due, uint32_t heard)
{
    const struct session *session = data;
    uint64_t now = clock_nanoseconds();
    if (!due || due > now)
        commons_wait(&session->commons.host->timer_bell, heard, due ? (int64_t)(due - now) : -1);
}

/* For syscall_delay(), in a call that the supervisor has stopped. */
static void delay_call(const struct session *session, struct ptap_call_orders *orders)
{
    uint64_t due = clock_nanoseconds() + orders->delay;
    orders->delay = 0;
    for (uint32_t heard = read_timer_bell(session);
         clock_nanoseconds() < due &&
         SHARED_GET(session->commons.status->phase) == PTAP_PHASE_RUNNING;
         heard = read_timer_bell(session))
        sleep_until(session, due, heard);
}

/* Lets handlers use this thread's stack from here down, and returns the limit that they had. */
static uint64_t lend_stack(const struct session *session, struct ptap_context *context)
{
    uint64_t limit = ptap_host(context)->stack_limit;
    ptap_host(context)->stack_limit =
        (uint64_t)__builtin_frame_address(0) - session->commons.stack_size;
    return limit;
}

bool handlers_control(const struct session *session, struct ptap_control *request)
{
    struct ptap_context *context = commons_context(&session->commons, SLOT_OWN);
    uint64_t limit = lend_stack(session, context);
    bool is_done = session->module.about.control(context, request);
    ptap_host(context)->stack_limit = limit;
    return is_done;
}

void handlers_run_site(const struct session *session, uint32_t slot, uint32_t site)
{
    struct ptap_context *context = commons_context(&session->commons, slot);
    uint64_t limit = lend_stack(session, context);
    ptap_host(context)->site = session->module.about.sites + site;
    ptap_host(context)->site->handler(context);
    ptap_host(context)->stack_limit = limit;
    if (ptap_host(context)->call_orders.delay)
        delay_call(session, &ptap_host(context)->call_orders);
}

static void run_scheduled(const void *data, const struct ptap_site *site)
{
    const struct session *session = data;
    /* The timers' thread has ended before the last summary. */
    bool is_timed = site->kind == PTAP_SITE_TIMER || site->kind == PTAP_SITE_SUMMARY;
    handlers_run_site(session, is_timed ? SLOT_TIMERS : SLOT_OWN, site - session->module.sites);
}

static void end_summary(const void *data)
{
    const struct session *session = data;
    session->module.about.end_summary(commons_context(&session->commons, SLOT_TIMERS));
}

static bool is_armed(const void *data, const struct ptap_site *site)
{
    const struct session *session = data;
    return !SHARED_GET(session->commons.probe_states[site->probe].disarmed);
}

/* The seal forbids getrandom(). */
static uint64_t draw_number(void)
{
    return (uint64_t)random() << 31 | random();
}

static struct ptap_schedule schedule_of(const struct session *session)
{
    static const struct ptap_schedule_operations operations = {.run = run_scheduled,
                                                               .end_summary = end_summary,
                                                               .is_armed = is_armed,
                                                               .arming_changes = read_timer_bell,
                                                               .sleep = sleep_until,
                                                               .now = clock_nanoseconds,
                                                               .random = draw_number};
    return (struct ptap_schedule){&operations,
                                  session,
                                  session->module.sites,
                                  session->module.about.site_count,
                                  session->commons.status,
                                  NULL};
}

void handlers_begin(const struct session *session)
{
    struct ptap_context *context = commons_context(&session->commons, SLOT_OWN);
    struct ptap_schedule schedule = schedule_of(session);
    session->module.about.start(context);
    VECTOR_EACH (setting, &session->settings)
        session->module.globals[setting->global].set(context, setting->number, setting->string);
    ptap_schedule_begin(&schedule);
}

void handlers_run_timers(const struct session *session, const bool *is_relieved)
{
    struct ptap_schedule schedule = schedule_of(session);
    schedule.is_relieved = is_relieved;
    srandom(session->commons.host->seed);
    ptap_schedule_timers(&schedule, session->commons.timers);
}

void handlers_end(const struct session *session)
{
    struct ptap_schedule schedule = schedule_of(session);
    ptap_schedule_end(&schedule);
}
