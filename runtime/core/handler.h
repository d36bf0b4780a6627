/* What generated code alone uses: the operators that C lacks, and the way out of an error. */
#ifndef PTAP_RUNTIME_CORE_HANDLER_H
#define PTAP_RUNTIME_CORE_HANDLER_H

#include "runtime/core/embedded.h"

enum ptap_fault {
    PTAP_DIVISION_BY_ZERO,
    PTAP_EMPTY_AGGREGATE,
    PTAP_NO_SUCH_BUCKET,
    PTAP_NO_SUCH_PERCENTILE,
    PTAP_NO_OVERLOAD_LEFT,
    PTAP_TOO_DEEP,
    PTAP_OUT_OF_STACK,
    PTAP_TOO_MANY_ACTIONS,
};

/* Gives the error its position, unless it has one. Code in tapsets passes NULL, so that the
   position is the innermost in the user's own script. */
void ptap_locate(struct ptap_context *context, const char *where) PTAP_COLD;
void ptap_raise(struct ptap_context *context, enum ptap_fault fault, const char *where) PTAP_COLD;
/* Ends the error, if it can be caught, and copies its message unless that is NULL. */
bool ptap_catch(struct ptap_context *context, char *message);
void ptap_settle(struct ptap_context *context);
/* Counts a hit that gave up waiting for a lock. */
void ptap_skip(struct ptap_context *context) PTAP_COLD;

static inline bool ptap_failed_at(struct ptap_context *context, const char *where)
{
    if (PTAP_LIKELY(!context->unwinding))
        return false;
    ptap_locate(context, where);
    return true;
}

/* These leave for `label`: if what ran last has failed, and after raising `fault`. */

#define PTAP_CHECK(label, where)                                                                   \
    if (ptap_failed_at(context, where))                                                            \
    goto label

/* For what an array returns, which is NULL only after an error. */
#define PTAP_CHECK_PLACE(place, label, where)                                                      \
    if (PTAP_UNLIKELY(!(place))) {                                                                 \
        ptap_locate(context, where);                                                               \
        goto label;                                                                                \
    }

#define PTAP_FAIL_IF(condition, fault, label, where)                                               \
    if (condition) {                                                                               \
        ptap_raise(context, fault, where);                                                         \
        goto label;                                                                                \
    }

#define PTAP_SPEND(count, label, where)                                                            \
    PTAP_FAIL_IF((context->actions -= (count)) < 0 || ptap_host_is_overdue(context),               \
                 PTAP_TOO_MANY_ACTIONS, label, where)

/* A handler starts with no error. A compiler that is told so drops the checks that follow no call.
 */
#define PTAP_HAS_NO_ERROR()                                                                        \
    if (context->unwinding)                                                                        \
    __builtin_unreachable()

/* One test for all that a frequent handler seldom has to see to at its end. The barrier keeps the
   compiler from holding each of these in a register of its own, for the tests that follow. */
static inline bool ptap_is_settled(const struct ptap_context *context)
{
    uint32_t due = context->unwinding | context->staged | context->holds_shard;
    due |= context->host.is_ahead;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return PTAP_LIKELY(!due);
}

/* Reports the handler's error, if it has one, and sends its output. */
static inline void ptap_finish(struct ptap_context *context)
{
    if (PTAP_UNLIKELY(context->unwinding))
        ptap_settle(context);
    else if (context->staged)
        ptap_output_flush(context);
}

/* Whether the function just called passed the call on. */
static inline bool ptap_passed_on(struct ptap_context *context)
{
    if (context->unwinding != PTAP_UNWINDING_NEXT)
        return false;
    context->unwinding = PTAP_GOING_ON;
    return true;
}

static inline bool ptap_stack_is_short(struct ptap_context *context, uint64_t needed)
{
    return (uintptr_t)__builtin_frame_address(0) < context->host.stack_limit + needed;
}

/* The divisor is not 0. The least number divided by -1 wraps, where the machine would trap. */
static inline int64_t ptap_divide(int64_t left, int64_t right)
{
    return right == -1 ? (int64_t)(0 - (uint64_t)left) : left / right;
}

static inline int64_t ptap_remainder(int64_t left, int64_t right)
{
    return right == -1 ? 0 : left % right;
}

static inline int64_t ptap_shift_left(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left << (right & 63));
}

static inline int64_t ptap_shift_right(int64_t left, int64_t right)
{
    return left >> (right & 63);
}

static inline int64_t ptap_shift_right_unsigned(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left >> (right & 63));
}

/* An amount that a handler of a tally adds. */
static inline int64_t ptap_weighted(const struct ptap_context *context, int64_t amount)
{
    return context->weight ? (int64_t)((uint64_t)amount * context->weight) : amount;
}

/* A string among the keys of an array or the values of a format, and back. */
#define PTAP_CELL(string) ((int64_t)(uintptr_t)(string))
#define PTAP_STRING(cell) ((const char *)(uintptr_t)(cell))

void ptap_enable_probes(struct ptap_probe_state *states, size_t count);

/* Publishes the value of a probe's condition, by the protocol in abi/module.h. */
static inline void ptap_set_condition(struct ptap_context *context, struct ptap_probe_state *state,
                                      bool enabled)
{
    if (state->enabled == enabled)
        return;
    __atomic_store_n(&state->enabled, enabled, __ATOMIC_RELAXED);
    if (!enabled)
        return;
    __atomic_store_n(&state->wanted, 1, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    context->must_arm |= __atomic_load_n(&state->disarmed, __ATOMIC_RELAXED);
}

/* Likewise for a movable watchpoint, which is off while `address` is 0. */
static inline void ptap_set_address(struct ptap_context *context, struct ptap_probe_state *state,
                                    uint64_t address)
{
    if (address && state->address != address) {
        __atomic_store_n(&state->address, address, __ATOMIC_SEQ_CST);
        context->must_arm = true;
    }
    ptap_set_condition(context, state, address != 0);
}

static inline bool ptap_is_enabled(const struct ptap_probe_state *state)
{
    return __atomic_load_n(&state->enabled, __ATOMIC_RELAXED);
}

static inline void ptap_arm_if_asked(struct ptap_context *context)
{
    if (PTAP_UNLIKELY(context->must_arm)) {
        context->must_arm = 0;
        ptap_host_arm(context);
    }
}

static inline void ptap_wait_if_ahead(struct ptap_context *context)
{
    if (PTAP_UNLIKELY(context->host.is_ahead)) {
        context->host.is_ahead = false;
        ptap_host_await_reader(context);
    }
}

/* For -t: counts a hit that began at `start` cycles. */
void ptap_count_hit(struct ptap_probe_state *state, uint64_t start);

#endif
