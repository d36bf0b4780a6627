#include "runner/front/results/histogram.h"

#include <string.h>

/* A count that a target has forged must not make a sum negative. */
static int64_t bounded_sum(int64_t left, int64_t right)
{
    return right > INT64_MAX - left ? INT64_MAX : left + right;
}

void histogram_add_bucket(struct histogram_row *row, struct arena *arena,
                          struct ptap_row_bucket bucket)
{
    size_t count = row->buckets.count;
    size_t place = count && VECTOR_LAST(&row->buckets).number < bucket.number
                       ? count
                       : COUNT_BELOW(&row->buckets, number, bucket.number);
    if (place < count && row->buckets.items[place].number == bucket.number) {
        row->buckets.items[place].count =
            bounded_sum(row->buckets.items[place].count, bucket.count);
        return;
    }
    VECTOR_PUSH_IN(arena, &row->buckets, bucket);
    memmove(row->buckets.items + place + 1, row->buckets.items + place,
            (count - place) * sizeof bucket);
    row->buckets.items[place] = bucket;
}

void histogram_add_count(struct histogram_row *row, int64_t count, int64_t min, int64_t max)
{
    if (count <= 0)
        return;
    row->min = row->count && row->min < min ? row->min : min;
    row->max = row->count && row->max > max ? row->max : max;
    row->count = bounded_sum(row->count, count);
}

static int64_t estimate(const struct histogram_row *row, uint32_t bucket)
{
    return ptap_fine_estimate(bucket, 2, INT64_MAX, row->min, row->max);
}

void histogram_add_change(struct histogram_row *row, struct arena *arena,
                          const struct histogram_row *now, const struct histogram_row *before)
{
    const struct ptap_row_bucket *first = NULL, *last = NULL;
    size_t index = 0;
    VECTOR_EACH (bucket, &now->buckets) {
        int64_t count = bucket->count;
        for (; before && index < before->buckets.count &&
               before->buckets.items[index].number <= bucket->number;
             index++)
            if (before->buckets.items[index].number == bucket->number)
                count -= before->buckets.items[index].count;
        if (count <= 0)
            continue;
        histogram_add_bucket(row, arena, (struct ptap_row_bucket){count, bucket->number});
        first = first ?: bucket;
        last = bucket;
    }
    if (!before)
        return histogram_add_count(row, now->count, now->min, now->max);
    if (!first)
        return;
    int64_t min = now->min < before->min ? now->min : estimate(now, first->number);
    int64_t max = now->max > before->max ? now->max : estimate(now, last->number);
    if (min > max)
        min = max = now->min < before->min ? min : max;
    histogram_add_count(row, now->count - before->count, min, max);
}

int64_t histogram_percentile(const struct histogram_row *row, int64_t part, int64_t whole)
{
    int64_t rank = ptap_percentile_rank(row->count, part, whole), left = rank;
    VECTOR_EACH (bucket, &row->buckets)
        if ((left -= bucket->count) <= 0)
            return ptap_fine_estimate(bucket->number, rank, row->count, row->min, row->max);
    return row->max;
}

void histogram_by_doublings(const struct histogram_row *row, int64_t counts[DOUBLING_BUCKETS])
{
    memset(counts, 0, DOUBLING_BUCKETS * sizeof *counts);
    VECTOR_EACH (bucket, &row->buckets) {
        int64_t *count = &counts[DOUBLING_BUCKETS / 2 + ptap_fine_doubling(bucket->number)];
        *count = bounded_sum(*count, bucket->count);
    }
}
