/* What a histogram's row holds: how many samples lie in each fine bucket (abi/percentiles.h). */
#ifndef PTAP_RUNNER_FRONT_RESULTS_HISTOGRAM_H
#define PTAP_RUNNER_FRONT_RESULTS_HISTOGRAM_H

#include "abi/rows.h"
#include "support/vector.h"

/* The same as for @hist_log: bucket 64 holds 0, and those to either side of it double. */
#define DOUBLING_BUCKETS 128

struct histogram_row {
    int64_t count, min, max;                /* the sum is the row's value */
    VECTOR(struct ptap_row_bucket) buckets; /* in order */
};

/* `arena` is the one that has the row's buckets. */
void histogram_add_bucket(struct histogram_row *row, struct arena *arena,
                          struct ptap_row_bucket bucket);
/* Counts samples whose buckets are added apart. */
void histogram_add_count(struct histogram_row *row, int64_t count, int64_t min, int64_t max);
/* Adds the samples that `now` has beyond those of `before`, which may be NULL. An extreme that the
   two share is known only as well as its bucket. */
void histogram_add_change(struct histogram_row *row, struct arena *arena,
                          const struct histogram_row *now, const struct histogram_row *before);

/* The row is not empty. */
int64_t histogram_percentile(const struct histogram_row *row, int64_t part, int64_t whole);
void histogram_by_doublings(const struct histogram_row *row, int64_t counts[DOUBLING_BUCKETS]);

/* Sums wrap, as the script's do. */
static inline int64_t wrapping_sum(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline int64_t wrapping_difference(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left - (uint64_t)right);
}

#endif
