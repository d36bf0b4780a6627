/* Waiting for locks, and folding sharded counters. */
#include "runtime/core/locks.h"

#include "runtime/core/handler.h"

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

struct ptap_lock *ptap_lock_shard(struct ptap_context *context, struct ptap_lock *locks)
{
    struct ptap_lock *lock = ptap_choose_shard(context, locks);
    if (!ptap_lock(context, lock))
        return NULL;
    if (!ptap_is_stopping())
        return lock;
    ptap_unlock(lock);
    return NULL;
}

static void unlock_range(struct ptap_lock *locks, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        ptap_unlock(&locks[i]);
}

void ptap_unlock_ranges(struct ptap_lock *locks, const uint32_t *ranges, size_t range_count)
{
    for (size_t range = 0; range < range_count; range++)
        unlock_range(locks + ranges[2 * range], ranges[2 * range + 1]);
}

bool ptap_lock_ranges(struct ptap_context *context, struct ptap_lock *locks, const uint32_t *ranges,
                      size_t range_count)
{
    for (size_t range = 0; range < range_count; range++) {
        struct ptap_lock *first = locks + ranges[2 * range];
        for (uint32_t i = 0; i < ranges[2 * range + 1]; i++) {
            if (!ptap_lock(context, first + i)) {
                unlock_range(first, i);
                ptap_unlock_ranges(locks, ranges, range);
                return false;
            }
        }
    }
    return true;
}

void ptap_fold_longs(struct ptap_sharded_long *copies)
{
    for (unsigned shard = 1; shard <= PTAP_SHARDS; shard++) {
        copies[0].value += copies[shard].value;
        copies[shard].value = 0;
    }
}
