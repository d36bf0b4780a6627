/* A distribution: how many of a statistic's samples lie in each fine bucket (abi/percentiles.h).

   The first few samples are only listed, so an element that is seldom used needs no more memory.
   After those, the counts lie in a window: a block from a pool, which covers whole doublings from
   the least sample to the greatest. A zeroed distribution is empty. */
#ifndef PTAP_RUNTIME_MAPS_DISTRIBUTION_H
#define PTAP_RUNTIME_MAPS_DISTRIBUTION_H

#include "abi/percentiles.h"
#include "runtime/core/context.h"
#include "runtime/maps/pool.h"

#define PTAP_LISTED_MAX 21

struct ptap_distribution {
    int64_t *window;
    uint16_t first, size; /* of the window, in buckets */
    uint16_t listed_count;
    uint16_t listed[PTAP_LISTED_MAX]; /* the bucket of each sample, in order */
    int64_t sort_key;                 /* the percentile by which a foreach is sorting */
};

/* Those that return false have raised an error for want of memory, and have changed nothing. */

bool ptap_distribute_outside(struct ptap_context *context, struct ptap_distribution *distribution,
                             struct ptap_pool *pool, uint32_t bucket);

PTAP_INLINED bool ptap_distribute(struct ptap_context *context,
                                  struct ptap_distribution *distribution, struct ptap_pool *pool,
                                  int64_t value)
{
    uint32_t bucket = ptap_fine_bucket(value), index = bucket - distribution->first;
    if (PTAP_UNLIKELY(index >= distribution->size))
        return ptap_distribute_outside(context, distribution, pool, bucket);
    distribution->window[index]++;
    return true;
}

/* `pool` is that of `to`, and `from` is not empty. */
bool ptap_distribution_merge(struct ptap_context *context, struct ptap_distribution *to,
                             struct ptap_pool *pool, const struct ptap_distribution *from);
/* Gives back the window. The distribution must be zeroed before it is used again. */
void ptap_distribution_release(struct ptap_distribution *distribution, struct ptap_pool *pool);

/* Moves `bucket` on to the first that has samples, unless it has some itself, and returns how
   many. 0 means that there are no more. */
int64_t ptap_distribution_next(const struct ptap_distribution *distribution, uint32_t *bucket);
/* The bucket of the sample of that rank, from 1. */
uint32_t ptap_distribution_at(const struct ptap_distribution *distribution, int64_t rank);

#endif
