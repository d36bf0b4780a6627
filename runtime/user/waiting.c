/* Waiting for the runner and for other threads. Every wait ends if the runner goes away. */
#include "runtime/user/internal.h"

enum {
    FUTEX_WAIT = 0,
    FUTEX_WAKE = 1,
    EVERYONE = 0x7fffffff,
    OWNER_DIED = 0x40000000,
    ANSWER_POLL = 20 * 1000 * 1000,
    /* A lock is waited for by spinning, then yielding, then sleeping: some five seconds in all. */
    SPIN_ROUNDS = 64,
    YIELD_ROUNDS = SPIN_ROUNDS + 16,
    SLEEP_ROUNDS = YIELD_ROUNDS + 32 * 1000,
    SLEEP_NANOSECONDS = 100 * 1000,
};

void ptap_sleep_on(uint32_t *word, uint32_t value, long nanoseconds)
{
    long limit[2] = {0, nanoseconds};
    ptap_call_kernel(PTAP_CALL_FUTEX, (long)word, FUTEX_WAIT, value, (long)limit);
}

void ptap_wake(uint32_t *word)
{
    ptap_call_kernel(PTAP_CALL_FUTEX, (long)word, FUTEX_WAKE, EVERYONE, 0);
}

static void ring(uint32_t *bell)
{
    __atomic_fetch_add(bell, 1, __ATOMIC_SEQ_CST);
    ptap_wake(bell);
}

static bool has_runner(const struct ptap_thread *thread)
{
    return !(LOAD(&ptap_user_host.gate) & OWNER_DIED) && !LOAD(&thread->process->leaving);
}

bool ptap_is_attended(const struct ptap_thread *thread)
{
    return has_runner(thread) && LOAD(&ptap_module.status->phase) == PTAP_PHASE_RUNNING;
}

/* Some things a thread must not go on to do even while the run is ending, until the supervisor has
   hold of it. */
static bool may_be_answered(const struct ptap_thread *thread, enum ptap_request request)
{
    /* The helper's questions are answered in begin and end probes too. */
    if (thread->mode != PTAP_MODE_TARGET && request != PTAP_REQUEST_ARM)
        return !(LOAD(&ptap_user_host.gate) & OWNER_DIED);
    if (request != PTAP_REQUEST_CALL && request != PTAP_REQUEST_SLOT_REGISTER &&
        request != PTAP_REQUEST_CALL_END && request != PTAP_REQUEST_CLONE)
        return ptap_is_attended(thread) ||
               (has_runner(thread) && LOAD(&ptap_user_host.has_secondaries));
    return has_runner(thread) ||
           (!(LOAD(&ptap_user_host.gate) & OWNER_DIED) && !LOAD(&thread->attention));
}

uint32_t ptap_ask(struct ptap_context *context, enum ptap_request request, uint64_t address)
{
    struct ptap_thread *thread = ptap_thread(context);
    uint64_t slot = ((uint8_t *)context - ptap_user_host.threads) / ptap_user_host.thread_stride;
    uint64_t *askers = &ptap_user_host.askers[slot / 64], bit = 1ULL << slot % 64;
    thread->answer = 0;
    thread->request_address = address;
    STORE(&thread->request, request);
    __atomic_fetch_or(askers, bit, __ATOMIC_SEQ_CST);
    ring(&ptap_user_host.bell);
    while (LOAD(&thread->request) && may_be_answered(thread, request) && !thread->finish)
        ptap_sleep_on(&thread->request, request, ANSWER_POLL);
    if (!LOAD(&thread->request))
        __atomic_fetch_and(askers, ~bit, __ATOMIC_SEQ_CST);
    return thread->answer;
}

void ptap_host_arm(struct ptap_context *context)
{
    /* The thread of a remote handler is held until the sites are in place. */
    if (ptap_thread(context)->mode == PTAP_MODE_REMOTE) {
        STORE(&ptap_user_host.arm_wanted, 1);
    } else if (PTAP_FED_KINDS >> ptap_host(context)->site->kind & 1) {
        /* The supervisor may be waiting for this thread. It arms before it passes on the next. */
        STORE(&ptap_user_host.arm_wanted, 1);
        ring(&ptap_user_host.bell);
    } else {
        ptap_ask(context, PTAP_REQUEST_ARM, 0);
    }
}

void ptap_host_stop(struct ptap_context *context)
{
    (void)context;
    uint32_t *phase = &ptap_module.status->phase, seen = LOAD(phase);
    while (seen < PTAP_PHASE_STOPPING &&
           !__atomic_compare_exchange_n(phase, &seen, PTAP_PHASE_STOPPING, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
        continue;
    ptap_host_close_tallies();
    ring(&ptap_user_host.bell);
}

bool ptap_host_pause(struct ptap_context *context, uint32_t round)
{
    if (round < SPIN_ROUNDS) {
        for (uint32_t spin = 0; spin <= round / 8; spin++)
            ptap_machine_relax();
        return true;
    }
    /* Dead threads are finished one by one, and the lock's owner may be next in line. */
    if (ptap_thread(context)->finish && round >= YIELD_ROUNDS)
        ptap_thread(context)->finish();
    uint32_t never = 0;
    if (round < YIELD_ROUNDS) {
        ptap_call_kernel(PTAP_CALL_SCHED_YIELD, 0, 0, 0, 0);
    } else {
        /* The lock's owner may be waiting for the reader, as the user chose. That is no timeout. */
        ptap_wait_with_writers(context);
        ptap_sleep_on(&never, 0, SLEEP_NANOSECONDS);
    }
    return round < SLEEP_ROUNDS && !(LOAD(&ptap_user_host.gate) & OWNER_DIED);
}
