/* A distribution: how many of a statistic's samples lie in each fine bucket (abi/percentiles.h).

   The first few samples are only listed, so an element that is seldom used needs no more memory.
   After those, the counts lie in *pages* from a pool, one for each doubling that has a sample. So
   an outlier costs one page, and nothing is ever moved. A zeroed distribution is empty. */
#ifndef PTAP_RUNTIME_MAPS_DISTRIBUTION_H
#define PTAP_RUNTIME_MAPS_DISTRIBUTION_H

#include "abi/percentiles.h"
#include "runtime/core/context.h"
#include "runtime/maps/pool.h"

#define PTAP_LISTED_MAX 23
#define PTAP_PAGES (PTAP_FINE_BUCKETS / PTAP_FINE_PER_DOUBLING)
/* The page for 64 to 127. That for 0 to 63 lies just before it, in one block. */
#define PTAP_PAGE_OF_64 (PTAP_PAGES / 2 + 1)

struct ptap_distribution {
    int64_t **pages; /* NULL while the samples are listed; one more NULL follows the last */
    uint16_t listed_count;
    uint16_t listed[PTAP_LISTED_MAX]; /* the bucket of each sample, in order */
    int64_t sort_key;                 /* the percentile by which a foreach is sorting */
};

/* Counts a sample if that needs no new page. A negative one comes to the NULL after the last page.
 */
PTAP_INLINED bool ptap_distribute_quickly(struct ptap_distribution *distribution, int64_t value)
{
    if (PTAP_UNLIKELY(!distribution->pages))
        return false;
    uint64_t dropped = (uint64_t)(63 ^ __builtin_clzll(value | PTAP_FINE_PER_DOUBLING)) - 6;
    int64_t *page = distribution->pages[PTAP_PAGE_OF_64 + dropped];
    if (PTAP_UNLIKELY(!page))
        return false;
    page[(value >> dropped) - PTAP_FINE_PER_DOUBLING]++;
    return true;
}

/* Those that return false have raised an error for want of memory, and have counted nothing. */

bool ptap_distribute(struct ptap_context *context, struct ptap_distribution *distribution,
                     struct ptap_pool *pool, int64_t value);
/* `pool` is that of `to`, and `from` is not empty. */
bool ptap_distribution_merge(struct ptap_context *context, struct ptap_distribution *to,
                             struct ptap_pool *pool, const struct ptap_distribution *from);
/* Gives back the pages. The distribution must be zeroed before it is used again. */
void ptap_distribution_release(struct ptap_distribution *distribution, struct ptap_pool *pool);

/* Moves `bucket` on to the first that has samples, unless it has some itself, and returns how
   many. 0 means that there are no more. */
int64_t ptap_distribution_next(const struct ptap_distribution *distribution, uint32_t *bucket);
/* The bucket of the sample of that rank, from 1. */
uint32_t ptap_distribution_at(const struct ptap_distribution *distribution, int64_t rank);

#endif
