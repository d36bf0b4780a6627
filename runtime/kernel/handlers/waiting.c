/* What a handler does when it has to wait, has run for long, or ends the run. */
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <linux/delay.h>

enum {
    /* A lock is waited for by spinning and then sleeping, five seconds or more; or else by spinning
       for 50 ms. */
    SPIN_ROUNDS = 256,
    SLEEP_ROUNDS = 50 * 1000,
    SLEEP_MICROSECONDS = 100,
};

#define LONGEST_WITHOUT_SLEEP (200 * NSEC_PER_MSEC)
#define LONGEST_WHEN_KILLED (2 * NSEC_PER_SEC)

/* A kprobe may be inside the scheduler, so it wakes nobody: the arming thread soon notices. */
void ptap_host_stop(struct ptap_context *context)
{
    if (ptap_event(context)->mode == PTAP_MODE_ATOMIC)
        cmpxchg(&ptap_status.phase, PTAP_PHASE_RUNNING, PTAP_PHASE_STOPPING);
    else
        ptap_stop_running();
}

/* A kprobe cannot wait: the arming thread finds `wanted` at its next tick. */
/* This host runs a handler for each instruction, and keeps no tallies. */
void ptap_host_settle_tallies(struct ptap_context *context)
{
}

void ptap_host_close_tallies(void)
{
}

void ptap_host_arm(struct ptap_context *context)
{
    if (!ptap_is_running() || !ptap_sleep_begin(ptap_event(context)))
        return;
    ptap_arming_await();
    ptap_sleep_end(ptap_event(context));
}

bool ptap_host_pause(struct ptap_context *context, uint32_t round)
{
    if (round < SPIN_ROUNDS) {
        cpu_relax();
    } else if (ptap_sleep_begin(ptap_event(context))) {
        /* The lock's owner may be waiting for the reader, as the user chose. That is no timeout,
           except for the runner, which has to do the reading. */
        if (!ptap_event(context)->is_own || current->flags & PF_KTHREAD)
            ptap_wait_with_writers();
        usleep_range(SLEEP_MICROSECONDS, 2 * SLEEP_MICROSECONDS);
        ptap_sleep_end(ptap_event(context));
    } else {
        udelay(1);
    }
    return round < SPIN_ROUNDS + SLEEP_ROUNDS && !READ_ONCE(ptap_run.abandoned);
}

/* The time counts from the first call in an event. */
static bool is_past_deadline(struct ptap_event *event, uint64_t allowance)
{
    uint64_t now = ktime_get_mono_fast_ns();
    event->deadline = event->deadline ?: now + allowance;
    return now >= event->deadline;
}

bool ptap_host_make_way(struct ptap_context *context)
{
    struct ptap_event *event = ptap_event(context);
    if (event->mode != PTAP_MODE_ATOMIC && !need_resched())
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
