/* Extracting from statistics, and merging them. */
#include "runtime/maps/statistics.h"

#include "runtime/core/handler.h"
#include "runtime/core/locks.h"

/* In integers, with the rounding that gives SystemTap's results. */
void ptap_sample_variance(struct ptap_statistic *statistic, unsigned shift, int64_t value)
{
    int64_t scaled = ptap_shift_left(value, shift);
    if (statistic->count == 1) {
        statistic->mean = scaled;
        return;
    }
    int64_t step = scaled - statistic->mean;
    statistic->mean += step / statistic->count;
    statistic->squares += step * (scaled - statistic->mean);
}

void ptap_sample_slowly(struct ptap_context *context, struct ptap_statistic *statistic,
                        const struct ptap_shape *shape, struct ptap_pool *pool, int64_t value)
{
    if (ptap_distribute(context, ptap_distribution_of(statistic, shape), pool, value))
        ptap_sample(statistic, shape, value);
}

static int64_t variance(const struct ptap_statistic *statistic, unsigned shift, bool corrected)
{
    int64_t count = statistic->count;
    if (count < 2)
        return 0;
    int64_t scaled = statistic->squares / (count - 1);
    if (corrected) {
        int64_t drift = statistic->mean - ptap_shift_left(statistic->sum, shift) / count;
        scaled = (count * drift * drift + (count - 1) * scaled) / (count - 1);
    }
    return scaled >> shift >> shift;
}

int64_t ptap_extract(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                     enum ptap_extractor extractor)
{
    if (ptap_is_empty(statistic))
        return 0;
    switch (extractor) {
    case PTAP_COUNT:
        return statistic->count;
    case PTAP_SUM:
        return statistic->sum;
    case PTAP_MIN:
        return statistic->min;
    case PTAP_MAX:
        return statistic->max;
    case PTAP_AVG:
        return statistic->sum / statistic->count;
    case PTAP_SORT_KEY:
        return ptap_distribution_of(statistic, shape)->sort_key;
    default:
        return variance(statistic, shape->shift, extractor == PTAP_SCALAR_VARIANCE);
    }
}

int64_t ptap_percentile(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                        int64_t part, int64_t whole)
{
    int64_t rank = ptap_percentile_rank(statistic->count, part, whole);
    uint32_t bucket = ptap_distribution_at(ptap_distribution_of(statistic, shape), rank);
    return ptap_fine_estimate(bucket, rank, statistic->count, statistic->min, statistic->max);
}

int64_t ptap_bucket(struct ptap_statistic *statistic, int64_t index)
{
    return statistic ? ptap_buckets(statistic)[index] : 0;
}

void ptap_statistic_merge(struct ptap_context *context, struct ptap_statistic *to,
                          struct ptap_pool *pool, struct ptap_statistic *from,
                          const struct ptap_shape *shape)
{
    if (!from->count)
        return;
    if (shape->has_distribution &&
        !ptap_distribution_merge(context, ptap_distribution_of(to, shape), pool,
                                 ptap_distribution_of(from, shape)))
        return;
    if (!to->count || from->min < to->min)
        to->min = from->min;
    if (!to->count || from->max > to->max)
        to->max = from->max;
    to->count += from->count;
    to->sum += from->sum;
    for (uint32_t i = 0; i < shape->buckets; i++)
        ptap_buckets(to)[i] += ptap_buckets(from)[i];
}

void ptap_statistic_clear(struct ptap_statistic *statistic, const struct ptap_shape *shape)
{
    if (shape->has_distribution)
        ptap_distribution_release(ptap_distribution_of(statistic, shape),
                                  ptap_scalar_pool(statistic, shape));
    memset(statistic, 0, ptap_statistic_size(shape));
}

void ptap_fold_statistics(struct ptap_context *context, struct ptap_statistic *first, size_t stride,
                          const struct ptap_shape *shape)
{
    for (unsigned shard = 1; shard <= PTAP_SHARDS; shard++) {
        struct ptap_statistic *copy = (struct ptap_statistic *)((char *)first + shard * stride);
        if (copy->count) {
            ptap_statistic_merge(context, first,
                                 shape->has_distribution ? ptap_scalar_pool(first, shape) : NULL,
                                 copy, shape);
            ptap_statistic_clear(copy, shape);
        }
    }
}
