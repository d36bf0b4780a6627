/* What a handler does when it has to wait, has run for long, or ends the run. */
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <linux/delay.h>

enum {
    /* A lock is waited for by spinning, and then by sleeping for five seconds or more. */
    SPIN_ROUNDS = 256,
    SPIN_MICROSECONDS = 1,
    MOST_SLEEPS = 50 * 1000,
    SLEEP_MICROSECONDS = 100,
};

#define LONGEST_WITHOUT_SLEEP (200 * NSEC_PER_MSEC)
#define LONGEST_WHEN_KILLED (2 * NSEC_PER_SEC)
/* An owner that is running has finished or let go by then. One that is asleep may need this very
   processor. */
#define LONGEST_SPIN (LONGEST_WITHOUT_SLEEP + 50 * NSEC_PER_MSEC)
#define LONGEST_SPIN_FOR_SLEEPER (50 * NSEC_PER_MSEC)

void ptap_host_stop(struct ptap_context *context)
{
    ptap_stop_running();
}

/* This host runs a handler for each instruction, and keeps no tallies. */
void ptap_host_settle_tallies(struct ptap_context *context)
{
}

void ptap_host_close_tallies(void)
{
}

/* A handler that cannot wait only asks. */
void ptap_host_arm(struct ptap_context *context)
{
    if (!ptap_is_running())
        return;
    if (!ptap_sleep_begin(ptap_event(context))) {
        atomic_inc(&ptap_armed.asked);
        ptap_wake_soon();
        return;
    }
    ptap_arming_await();
    ptap_sleep_end(ptap_event(context));
}

/* The time counts from the first call. */
static uint64_t time_since(uint64_t *start)
{
    uint64_t now = ktime_get_mono_fast_ns();
    *start = *start ?: now;
    return now > *start ? now - *start : 0;
}

/* A handler that sleeps here keeps the locks that it has got so far, so it spins for as long as
   that could keep an atomic event waiting. */
bool ptap_host_pause(struct ptap_context *context, uint32_t round)
{
    struct ptap_event *event = ptap_event(context);
    if (round < SPIN_ROUNDS) {
        event->waiting_since = event->sleeps = 0;
        cpu_relax();
        return true;
    }
    uint64_t waited = time_since(&event->waiting_since);
    bool may_be_running = !ptap_has_sleeping_handler();
    if ((ptap_run.has_atomic_events && may_be_running && waited < LONGEST_SPIN) ||
        !ptap_sleep_begin(event)) {
        udelay(SPIN_MICROSECONDS);
        return waited < (may_be_running && ptap_run.has_atomic_events ? LONGEST_SPIN
                                                                      : LONGEST_SPIN_FOR_SLEEPER) &&
               !READ_ONCE(ptap_run.abandoned) &&
               (event->mode != PTAP_MODE_ATOMIC || ptap_is_running());
    }
    /* The lock's owner may be waiting for the reader, as the user chose. That is no timeout, except
       for the runner, which has to do the reading. */
    if (!event->is_own || current->flags & PF_KTHREAD)
        ptap_wait_with_writers();
    usleep_range(SLEEP_MICROSECONDS, 2 * SLEEP_MICROSECONDS);
    ptap_sleep_end(event);
    return ++event->sleeps < MOST_SLEEPS && !READ_ONCE(ptap_run.abandoned);
}

static bool is_past_deadline(struct ptap_event *event, uint64_t allowance)
{
    return time_since(&event->looping_since) >= allowance;
}

/* Atomic events would wait for the locks of a handler that has let other tasks run. */
static bool keeps_processor(struct ptap_event *event)
{
    return !need_resched() || (ptap_run.has_atomic_events && ptap_is_running() &&
                               time_since(&event->pinned_since) < LONGEST_WITHOUT_SLEEP);
}

bool ptap_host_make_way(struct ptap_context *context)
{
    struct ptap_event *event = ptap_event(context);
    if (event->mode != PTAP_MODE_ATOMIC && keeps_processor(event))
        return true;
    if (!ptap_sleep_begin(event))
        return false;
    cond_resched();
    ptap_sleep_end(event);
    return true;
}

bool ptap_host_look_up(struct ptap_context *context)
{
    struct ptap_event *event = ptap_event(context);
    if (READ_ONCE(ptap_run.abandoned)) {
        ptap_error(context, "ptap has gone");
        return true;
    }
    if (event->mode != PTAP_MODE_ATOMIC && !event->is_own && fatal_signal_pending(current) &&
        is_past_deadline(event, LONGEST_WHEN_KILLED)) {
        ptap_error(context, "the handler's thread has been killed, and the handler does not end");
        return true;
    }
    if (ptap_host_make_way(context) || !is_past_deadline(event, LONGEST_WITHOUT_SLEEP))
        return false;
    ptap_error(context, "a handler that cannot sleep has run for %ld ms",
               LONGEST_WITHOUT_SLEEP / NSEC_PER_MSEC);
    return true;
}

bool ptap_host_skip_call(struct ptap_context *context, int64_t result)
{
    ptap_error(context, "syscall_skip() needs the user runtime: a tracepoint cannot cancel a call");
    return false;
}

bool ptap_host_delay_call(struct ptap_context *context, uint64_t nanoseconds)
{
    ptap_error(context, "syscall_delay() needs the user runtime: a tracepoint may not sleep");
    return false;
}
