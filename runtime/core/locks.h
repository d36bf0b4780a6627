/* The locks that make a handler atomic over its globals.

   A group of globals has one lock, or it is sharded. Where frequent events only read some globals
   and add to others, each thread adds to a copy of its own under a lock of its own. Any other
   handler takes all the group's locks and first folds the copies into copy 0. An array of which
   each thread uses only its own elements is sharded too, and folded only for end and error
   handlers.

   Frequent handlers never look at copy 0. So a rare handler that changes nothing which they read is
   a collector: it holds the shards only while it takes what is in them, and that moment is its
   place among the hits. Two more locks keep up that appearance. One, before all others, keeps out
   other rare handlers. The other follows the shards' locks, and holds back the output of later
   hits. */
#ifndef PTAP_RUNTIME_CORE_LOCKS_H
#define PTAP_RUNTIME_CORE_LOCKS_H

#include "runtime/core/context.h"

/* The first contexts have a shard each, and the others share the rest. */
#define PTAP_OWN_SHARDS 32
#define PTAP_SHARDS 64

struct ptap_sharded_long {
    int64_t value;
} __attribute__((aligned(64)));

/* These return false, having counted the hit as skipped, if they gave up. */
bool ptap_lock_slowly(struct ptap_context *context, struct ptap_lock *lock);
/* Takes, in order, the ranges of `locks` given as pairs of a first index and a count. */
bool ptap_lock_ranges(struct ptap_context *context, struct ptap_lock *locks, const uint32_t *ranges,
                      size_t range_count);
/* Releases those of them that the context still holds. */
void ptap_unlock_ranges(struct ptap_context *context, struct ptap_lock *locks,
                        const uint32_t *ranges, size_t range_count);

static inline bool ptap_try_lock(struct ptap_context *context, struct ptap_lock *lock)
{
    uint32_t nobody = 0;
    return __atomic_compare_exchange_n(&lock->owner, &nobody, context->host.id, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline bool ptap_lock(struct ptap_context *context, struct ptap_lock *lock)
{
    return PTAP_LIKELY(ptap_try_lock(context, lock)) || ptap_lock_slowly(context, lock);
}

static inline void ptap_unlock(struct ptap_lock *lock)
{
    __atomic_store_n(&lock->owner, 0, __ATOMIC_RELEASE);
}

/* Whether the run was ended while this hit waited: nothing may follow the handler that exits. */
static inline bool ptap_is_stopping(void)
{
    return PTAP_UNLIKELY(__atomic_load_n(&ptap_status.phase, __ATOMIC_RELAXED) >=
                         PTAP_PHASE_STOPPING);
}

/* A handler that has settled the tallies and then exits sets this: what they have counted since
   would have come after it. */
extern bool ptap_tallies_are_over;

static inline bool ptap_are_tallies_over(void)
{
    return __atomic_load_n(&ptap_tallies_are_over, __ATOMIC_RELAXED);
}

static inline void ptap_end_tallies_on_exit(const struct ptap_context *context)
{
    if (context->has_exited)
        __atomic_store_n(&ptap_tallies_are_over, true, __ATOMIC_RELAXED);
}

/* As ptap_is_stopping(), but the events of a tally came before the run stopped. */
static inline bool ptap_is_too_late(const struct ptap_context *context)
{
    return context->weight ? ptap_are_tallies_over() : ptap_is_stopping();
}

static inline uint32_t ptap_shared_shard(uint32_t number)
{
    return PTAP_OWN_SHARDS + 1 + number % (PTAP_SHARDS - PTAP_OWN_SHARDS);
}

/* Chooses the context's shard, from 1, and returns its lock among the group's. */
static inline struct ptap_lock *ptap_choose_shard(struct ptap_context *context,
                                                  struct ptap_lock *locks)
{
    uint32_t shard = context->host.id;
    if (PTAP_UNLIKELY(shard > PTAP_OWN_SHARDS))
        shard = ptap_shared_shard(shard);
    context->shard = shard;
    return &locks[shard - 1];
}

/* In a group that only begin, end and error handlers fold, a shard of one's own needs no lock. */
static inline bool ptap_owns_shard(const struct ptap_context *context)
{
    return PTAP_LIKELY(context->shard - 1 < PTAP_OWN_SHARDS);
}

/* Chooses the shard and takes its lock. False if the hit is to be left out. */
bool ptap_lock_shard(struct ptap_context *context, struct ptap_lock *locks) PTAP_COLD;

static inline void ptap_unlock_shard(struct ptap_context *context, struct ptap_lock *locks)
{
    if (PTAP_UNLIKELY(context->holds_shard)) {
        context->holds_shard = false;
        ptap_unlock(&locks[context->shard - 1]);
    }
}

/* In a group with an array that is keyed by a task's id, that id chooses the lock and that array's
   shard. Additions still go to the context's own shard, which any of the locks keeps from a fold.
   Contexts are used again and ids are not, so tasks that come and go would otherwise fill every
   shard. NULL if the hit is to be left out. */
static inline struct ptap_lock *ptap_lock_shard_of(struct ptap_context *context,
                                                   struct ptap_lock *locks, enum ptap_fact task)
{
    uint32_t shard = ptap_shared_shard((uint32_t)ptap_host_fact(context, task));
    if (!ptap_lock(context, &locks[shard - 1]))
        return NULL;
    context->task_shard = shard;
    context->shard = context->host.id > PTAP_OWN_SHARDS ? shard : context->host.id;
    return &locks[shard - 1];
}

/* ptap_finish(), for a frequent handler in a group that has collectors. If `is_over`, one of those
   has ended the run, and this hit would have come after it. */
void ptap_finish_after_collector(struct ptap_context *context, struct ptap_lock *output_lock,
                                 const bool *is_over);

void ptap_fold_longs(struct ptap_sharded_long *copies);

#endif
