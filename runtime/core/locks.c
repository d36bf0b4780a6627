/* Waiting for locks, and folding sharded counters. */
#include "runtime/core/locks.h"

#include "runtime/core/handler.h"

bool ptap_tallies_are_over;

bool ptap_lock_slowly(struct ptap_context *context, struct ptap_lock *lock)
{
    for (uint32_t round = 0; round < ptap_limits.lock_rounds && ptap_host_pause(context, round);
         round++)
        if (!__atomic_load_n(&lock->owner, __ATOMIC_RELAXED) && ptap_try_lock(context, lock))
            return true;
    if (!ptap_is_stopping())
        ptap_skip(context);
    return false;
}

bool ptap_lock_shard(struct ptap_context *context, struct ptap_lock *locks)
{
    struct ptap_lock *lock = ptap_choose_shard(context, locks);
    if (!ptap_lock(context, lock))
        return false;
    context->holds_shard = !ptap_is_too_late(context);
    if (!context->holds_shard)
        ptap_unlock(lock);
    return context->holds_shard;
}

void ptap_unlock_ranges(struct ptap_context *context, struct ptap_lock *locks,
                        const uint32_t *ranges, size_t range_count)
{
    for (size_t range = 0; range < range_count; range++) {
        struct ptap_lock *first = locks + ranges[2 * range];
        for (uint32_t i = 0; i < ranges[2 * range + 1]; i++)
            if (__atomic_load_n(&first[i].owner, __ATOMIC_RELAXED) == context->host.id)
                ptap_unlock(first + i);
    }
}

bool ptap_lock_ranges(struct ptap_context *context, struct ptap_lock *locks, const uint32_t *ranges,
                      size_t range_count)
{
    for (size_t range = 0; range < range_count; range++) {
        struct ptap_lock *first = locks + ranges[2 * range];
        for (uint32_t i = 0; i < ranges[2 * range + 1]; i++) {
            if (!ptap_lock(context, first + i)) {
                ptap_unlock_ranges(context, locks, ranges, range + 1);
                return false;
            }
        }
    }
    return true;
}

void ptap_finish_after_collector(struct ptap_context *context, struct ptap_lock *output_lock,
                                 const bool *is_over)
{
    for (uint32_t round = 0;
         __atomic_load_n(&output_lock->owner, __ATOMIC_ACQUIRE) && ptap_host_pause(context, round);
         round++)
        continue;
    if (__atomic_load_n(is_over, __ATOMIC_RELAXED) && !context->piece.number)
        context->unwinding = context->staged = context->text_open = 0;
    ptap_finish(context);
}

void ptap_fold_longs(struct ptap_sharded_long *copies)
{
    for (unsigned shard = 1; shard <= PTAP_SHARDS; shard++) {
        copies[0].value += copies[shard].value;
        copies[shard].value = 0;
    }
}
