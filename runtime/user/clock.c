/* The time. The kernel's answer, even from the vDSO, costs three times a look at the cycle counter.
   So a thread that asks often gets that answer once in some 20 microseconds, and counts on from it
   in between, at the rate that its own earlier answers show. The error is at most half the time
   that a reading took, and does not add up. */
#include "runtime/user/internal.h"

enum {
    SPAN = 1 << 16,
    /* A reading that took longer was interrupted, and cannot be placed. */
    SLOWEST_READING = 320,
    /* Between the two readings that give a rate. */
    LEAST_BASELINE = 1 << 21,
    GREATEST_BASELINE = 1 << 30,
    RATE_TOLERANCE_BITS = 12,
};

static int64_t ask_kernel(struct ptap_thread *thread, enum ptap_clock clock)
{
    const struct ptap_process *process = ptap_running_process(thread);
    int64_t time[2] = {0, 0};
    if (process->clock_gettime && clock <= PTAP_CLOCK_MONOTONIC) {
        bool is_in_target = thread->mode == PTAP_MODE_TARGET;
        if (is_in_target)
            ptap_set_passing(thread, true);
        process->clock_gettime(clock, time);
        if (is_in_target)
            ptap_set_passing(thread, false);
    } else {
        ptap_call_kernel(PTAP_CALL_CLOCK_GETTIME, clock, (long)time, 0, 0);
    }
    return time[0] * 1000000000 + time[1];
}

static void revise_rate(struct ptap_thread_clock *known)
{
    uint64_t cycles = known->anchor.cycles - known->reference.cycles;
    uint64_t nanoseconds = known->anchor.nanoseconds - known->reference.nanoseconds;
    if (cycles < LEAST_BASELINE)
        return;
    uint64_t rate = cycles <= GREATEST_BASELINE && !(nanoseconds >> PTAP_CLOCK_RATE_BITS)
                        ? (nanoseconds << PTAP_CLOCK_RATE_BITS) / cycles
                        : 0;
    uint64_t change = rate > known->rate ? rate - known->rate : known->rate - rate;
    known->is_steady = change < rate >> RATE_TOLERANCE_BITS;
    known->rate = rate;
    known->reference = known->anchor;
}

static int64_t anchor(struct ptap_thread *thread, enum ptap_clock clock)
{
    uint64_t before = ptap_machine_cycles();
    struct ptap_thread_clock *known = &thread->clocks[clock];
    int64_t time = ask_kernel(thread, clock);
    uint64_t took = ptap_machine_cycles() - before;
    known->span = 0;
    if (took <= SLOWEST_READING) {
        known->anchor = (struct ptap_clock_reading){before + took / 2, time};
        revise_rate(known);
        known->span = known->is_steady ? SPAN : 0;
    }
    return ptap_clock_answer(known, time);
}

int64_t(ptap_host_nanoseconds)(struct ptap_context *context, enum ptap_clock clock)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (clock == PTAP_CLOCK_THREAD && thread->mode == PTAP_MODE_REMOTE)
        return ptap_host(context)->remote_cpu_time;
    if (clock > PTAP_CLOCK_MONOTONIC || !ptap_user_host.has_steady_cycles)
        return ask_kernel(thread, clock);
    return anchor(thread, clock);
}
