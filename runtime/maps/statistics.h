/* Statistics: what `<<<` keeps, and what the extractors and histograms make of it. */
#ifndef PTAP_RUNTIME_MAPS_STATISTICS_H
#define PTAP_RUNTIME_MAPS_STATISTICS_H

#include "runtime/core/context.h"

#define PTAP_LOG_BUCKETS 128

/* What is kept for one global. A linear histogram's first and last buckets hold what lies below
   and above it. */
struct ptap_shape {
    uint32_t buckets; /* 0 for no histogram */
    bool has_variance;
    uint8_t shift;
    int64_t low, step; /* the step is 0 for a logarithmic histogram */
};

/* All zero when empty. It is followed by its buckets. */
struct ptap_statistic {
    int64_t count, sum, min, max;
    int64_t mean, squares; /* Welford's running terms, scaled up by the shift */
};

static inline size_t ptap_statistic_size(const struct ptap_shape *shape)
{
    return sizeof(struct ptap_statistic) + shape->buckets * sizeof(int64_t);
}

static inline int64_t *ptap_buckets(struct ptap_statistic *statistic)
{
    return (int64_t *)(statistic + 1);
}

static inline uint32_t ptap_bucket_of(const struct ptap_shape *shape, int64_t value)
{
    if (!shape->step) {
        if (!value)
            return PTAP_LOG_BUCKETS / 2;
        uint32_t bits = 64 - __builtin_clzll(value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
        return value < 0 ? PTAP_LOG_BUCKETS / 2 - bits : PTAP_LOG_BUCKETS / 2 + bits;
    }
    if (value < shape->low)
        return 0;
    uint64_t steps = ((uint64_t)value - shape->low) / shape->step;
    return steps < shape->buckets - 2 ? steps + 1 : shape->buckets - 1;
}

void ptap_sample_variance(struct ptap_statistic *statistic, unsigned shift, int64_t value);

/* Inline, so that a constant shape leaves only the work that it needs. */
PTAP_INLINED void ptap_sample(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                              int64_t value)
{
    if (PTAP_UNLIKELY(!statistic->count++))
        statistic->min = statistic->max = value;
    statistic->sum += value;
    if (PTAP_UNLIKELY(value < statistic->min))
        statistic->min = value;
    if (PTAP_UNLIKELY(value > statistic->max))
        statistic->max = value;
    if (shape->has_variance)
        ptap_sample_variance(statistic, shape->shift, value);
    if (shape->buckets)
        ptap_buckets(statistic)[ptap_bucket_of(shape, value)]++;
}

enum ptap_extractor {
    PTAP_COUNT,
    PTAP_SUM,
    PTAP_MIN,
    PTAP_MAX,
    PTAP_AVG,
    PTAP_VARIANCE,        /* of an array's element */
    PTAP_SCALAR_VARIANCE, /* SystemTap corrects a scalar's for the drift of the running mean */
};

/* NULL counts as empty, and all that is extracted from an empty one is 0. */
int64_t ptap_extract(const struct ptap_statistic *statistic, const struct ptap_shape *shape,
                     enum ptap_extractor extractor);

static inline bool ptap_is_empty(const struct ptap_statistic *statistic)
{
    return !statistic || !statistic->count;
}

/* The count in one bucket; 0 if the statistic is NULL. */
int64_t ptap_bucket(struct ptap_statistic *statistic, int64_t index);

/* Adds the samples of `from`. The shape has no variance, which depends on their order. */
void ptap_statistic_merge(struct ptap_statistic *to, struct ptap_statistic *from,
                          const struct ptap_shape *shape);
/* Folds a sharded statistic, whose copies lie `stride` bytes apart. */
void ptap_fold_statistics(struct ptap_statistic *first, size_t stride,
                          const struct ptap_shape *shape);

/* Draws a statistic that is not empty, into `destination` or, if that is NULL, the output. */
void ptap_print_histogram(struct ptap_context *context, char *destination,
                          struct ptap_statistic *statistic, const struct ptap_shape *shape);

#endif
