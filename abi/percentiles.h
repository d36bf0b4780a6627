/* The fine buckets from which percentiles are read. They are the same for every statistic, so two
   are merged, even from different hosts, by adding their counts bucket by bucket.

   Each number from -128 to 127 has a bucket of its own. Beyond those, each doubling is cut into 64
   buckets, so the middle of a bucket is within 1/128 of every number in it. Buckets are numbered in
   the order of their values, and every power of two starts one. */
#ifndef PTAP_ABI_PERCENTILES_H
#define PTAP_ABI_PERCENTILES_H

#include "abi/types.h"

#define PTAP_FINE_BUCKETS 7424
#define PTAP_FINE_PER_DOUBLING 64
/* The finest percentile is one part in so many. */
#define PTAP_PERCENTILE_WHOLE_MAX 1000000000

/* A negative number mirrors its complement, which unlike its negation always exists. */
static inline uint32_t ptap_fine_bucket(int64_t value)
{
    int64_t sign = value >> 63;
    uint64_t size = (uint64_t)(value ^ sign);
    uint32_t dropped = (63 ^ __builtin_clzll(size | PTAP_FINE_PER_DOUBLING)) - 6;
    uint32_t distance = dropped * PTAP_FINE_PER_DOUBLING + (uint32_t)(size >> dropped);
    return PTAP_FINE_BUCKETS / 2 + (distance ^ (uint32_t)sign);
}

/* The least and the greatest number in a bucket. */
struct ptap_fine_bounds {
    int64_t least, greatest;
};

static inline struct ptap_fine_bounds ptap_fine_bounds(uint32_t bucket)
{
    bool is_negative = bucket < PTAP_FINE_BUCKETS / 2;
    uint32_t distance =
        is_negative ? PTAP_FINE_BUCKETS / 2 - 1 - bucket : bucket - PTAP_FINE_BUCKETS / 2;
    uint32_t row = distance / PTAP_FINE_PER_DOUBLING, dropped = row ? row - 1 : 0;
    int64_t inner = (int64_t)(distance - dropped * PTAP_FINE_PER_DOUBLING) << dropped;
    int64_t outer = inner | (((int64_t)1 << dropped) - 1);
    return is_negative ? (struct ptap_fine_bounds){~outer, ~inner}
                       : (struct ptap_fine_bounds){inner, outer};
}

/* The bucket of @hist_log in which a fine one lies, from -63 to 63: 0 holds 0, and those to either
   side of it double. */
static inline int ptap_fine_doubling(uint32_t bucket)
{
    int64_t value = ptap_fine_bounds(bucket).greatest;
    int bits = value ? 64 - __builtin_clzll(value < 0 ? -value : value) : 0;
    return value < 0 ? -bits : bits;
}

static inline bool ptap_is_percentile(int64_t part, int64_t whole)
{
    return whole > 0 && whole <= PTAP_PERCENTILE_WHOLE_MAX && part >= 0 && part <= whole;
}

/* The place of a percentile among `count` sorted samples, from 1: the first at which at least
   part/whole of them have been passed. */
static inline int64_t ptap_percentile_rank(int64_t count, int64_t part, int64_t whole)
{
    int64_t rank = count / whole * part + (count % whole * part + whole - 1) / whole;
    return rank ? rank : 1;
}

/* What stands for the sample of that rank, which lies in `bucket`. The extremes are exact. */
static inline int64_t ptap_fine_estimate(uint32_t bucket, int64_t rank, int64_t count, int64_t min,
                                         int64_t max)
{
    struct ptap_fine_bounds bounds = ptap_fine_bounds(bucket);
    int64_t middle = bounds.least + (bounds.greatest - bounds.least) / 2;
    if (rank >= count)
        return max;
    return rank == 1 || middle < min ? min : middle > max ? max : middle;
}

#endif
