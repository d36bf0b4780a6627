/* Statistics: what `<<<` keeps, and what the extractors and histograms make of it. */
#ifndef PTAP_RUNTIME_MAPS_STATISTICS_H
#define PTAP_RUNTIME_MAPS_STATISTICS_H

#include "runtime/maps/distribution.h"

#define PTAP_LOG_BUCKETS 128

/* What is kept for one global. A linear histogram's first and last buckets hold what lies below
   and above it. */
struct ptap_shape {
    uint32_t buckets; /* 0 for no histogram */
    bool has_variance, has_distribution;
    uint8_t shift;
    int64_t low, step; /* the step is 0 for a logarithmic histogram */
};

/* All zero when empty. It is followed by its buckets, and those by its distribution. */
struct ptap_statistic {
    int64_t count, sum, min, max;
    int64_t mean, squares; /* Welford's running terms, scaled up by the shift */
};

static inline size_t ptap_statistic_size(const struct ptap_shape *shape)
{
    return sizeof(struct ptap_statistic) + shape->buckets * sizeof(int64_t) +
           shape->has_distribution * sizeof(struct ptap_distribution);
}

static inline int64_t *ptap_buckets(struct ptap_statistic *statistic)
{
    return (int64_t *)(statistic + 1);
}

static inline struct ptap_distribution *ptap_distribution_of(struct ptap_statistic *statistic,
                                                             const struct ptap_shape *shape)
{
    return (struct ptap_distribution *)(ptap_buckets(statistic) + shape->buckets);
}

/* An element's pages come from its array's pool. A scalar with a distribution has its own. */
static inline struct ptap_pool *ptap_scalar_pool(struct ptap_statistic *statistic,
                                                 const struct ptap_shape *shape)
{
    return (struct ptap_pool *)(ptap_distribution_of(statistic, shape) + 1);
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

/* Inline, so that a constant shape leaves only the work that it needs. A distribution is given the
   sample first, by ptap_distribute_quickly(). */
PTAP_INLINED void ptap_sample(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                              int64_t value)
{
    /* The bounds of an empty one are 0, which is right for the only value that lies within them. */
    if (PTAP_UNLIKELY(value < statistic->min) || PTAP_UNLIKELY(value > statistic->max)) {
        if (!statistic->count || value < statistic->min)
            statistic->min = value;
        if (!statistic->count || value > statistic->max)
            statistic->max = value;
    }
    statistic->count++;
    statistic->sum += value;
    if (shape->has_variance)
        ptap_sample_variance(statistic, shape->shift, value);
    if (shape->buckets)
        ptap_buckets(statistic)[ptap_bucket_of(shape, value)]++;
}

/* For a sample that ptap_distribute_quickly() has refused. It can raise an error. */
void ptap_sample_slowly(struct ptap_context *context, struct ptap_statistic *statistic,
                        const struct ptap_shape *shape, struct ptap_pool *pool, int64_t value);

enum ptap_extractor {
    PTAP_COUNT,
    PTAP_SUM,
    PTAP_MIN,
    PTAP_MAX,
    PTAP_AVG,
    PTAP_VARIANCE,        /* of an array's element */
    PTAP_SCALAR_VARIANCE, /* SystemTap corrects a scalar's for the drift of the running mean */
    PTAP_SORT_KEY,        /* what ptap_map_note_percentiles() has left */
};

/* NULL counts as empty, and all that is extracted from an empty one is 0. */
int64_t ptap_extract(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                     enum ptap_extractor extractor);

/* The statistic has a distribution and is not empty, and ptap_is_percentile(part, whole) holds. */
int64_t ptap_percentile(struct ptap_statistic *statistic, const struct ptap_shape *shape,
                        int64_t part, int64_t whole);

static inline bool ptap_is_empty(const struct ptap_statistic *statistic)
{
    return !statistic || !statistic->count;
}

/* The count in one bucket; 0 if the statistic is NULL. */
int64_t ptap_bucket(struct ptap_statistic *statistic, int64_t index);

/* Adds the samples of `from`, or raises an error if the pool of `to` has no room for them. The
   shape has no variance, which depends on their order. */
void ptap_statistic_merge(struct ptap_context *context, struct ptap_statistic *to,
                          struct ptap_pool *pool, struct ptap_statistic *from,
                          const struct ptap_shape *shape);
/* Folds a sharded scalar, whose copies lie `stride` bytes apart. It can raise that error. */
void ptap_fold_statistics(struct ptap_context *context, struct ptap_statistic *first, size_t stride,
                          const struct ptap_shape *shape);
/* Empties a scalar. */
void ptap_statistic_clear(struct ptap_statistic *statistic, const struct ptap_shape *shape);

/* Draws a statistic that is not empty, into `destination` or, if that is NULL, the output. */
void ptap_print_histogram(struct ptap_context *context, char *destination,
                          struct ptap_statistic *statistic, const struct ptap_shape *shape);

#endif
