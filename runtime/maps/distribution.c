/* Listing a statistic's first samples, and widening the window that counts the rest. */
#include "runtime/maps/distribution.h"

#include "runtime/maps/map.h"

static unsigned window_grade(uint32_t size)
{
    return ptap_pool_grade(size * sizeof(int64_t));
}

void ptap_distribution_release(struct ptap_distribution *distribution, struct ptap_pool *pool)
{
    if (distribution->window)
        ptap_pool_give_back(pool, distribution->window, window_grade(distribution->size));
}

/* The first and the last bucket that can have samples. The distribution is not empty. */

static uint32_t first_bucket(const struct ptap_distribution *distribution)
{
    return distribution->window ? distribution->first : distribution->listed[0];
}

static uint32_t last_bucket(const struct ptap_distribution *distribution)
{
    return distribution->window ? distribution->first + distribution->size - 1U
                                : distribution->listed[distribution->listed_count - 1];
}

/* The window of `to` covers all of `from`. */
static void add_to_window(struct ptap_distribution *to, const struct ptap_distribution *from)
{
    for (uint32_t i = 0; i < from->listed_count; i++)
        to->window[from->listed[i] - to->first]++;
    for (uint32_t i = 0; from->window && i < from->size; i++)
        to->window[from->first - to->first + i] += from->window[i];
}

/* Makes sure of a window that covers these buckets too. */
static bool cover(struct ptap_context *context, struct ptap_distribution *distribution,
                  struct ptap_pool *pool, uint32_t first, uint32_t last)
{
    if (distribution->window || distribution->listed_count) {
        first = first < first_bucket(distribution) ? first : first_bucket(distribution);
        last = last > last_bucket(distribution) ? last : last_bucket(distribution);
    }
    first -= first % PTAP_FINE_PER_DOUBLING;
    last |= PTAP_FINE_PER_DOUBLING - 1;
    uint32_t size = last + 1 - first;
    if (size == distribution->size)
        return true;
    /* The rest of the block lies ready on the side that has grown. */
    uint32_t spare = ptap_pool_grade_size(window_grade(size)) / sizeof(int64_t) - size;
    if (first < distribution->first)
        first = first > spare ? first - spare : 0;
    struct ptap_distribution wider = {.first = first, .size = size + spare};
    if (wider.size > PTAP_FINE_BUCKETS - first)
        wider.size = PTAP_FINE_BUCKETS - first;
    wider.window = ptap_pool_take(pool, window_grade(wider.size));
    if (!wider.window) {
        ptap_out_of_memory(context);
        return false;
    }
    memset(wider.window, 0, wider.size * sizeof *wider.window);
    add_to_window(&wider, distribution);
    ptap_distribution_release(distribution, pool);
    *distribution = wider;
    return true;
}

static bool can_list(const struct ptap_distribution *distribution, uint32_t count)
{
    return !distribution->window && distribution->listed_count + count <= PTAP_LISTED_MAX;
}

static void list(struct ptap_distribution *distribution, uint32_t bucket)
{
    uint32_t place = distribution->listed_count++;
    for (; place && distribution->listed[place - 1] > bucket; place--)
        distribution->listed[place] = distribution->listed[place - 1];
    distribution->listed[place] = bucket;
}

bool ptap_distribute_outside(struct ptap_context *context, struct ptap_distribution *distribution,
                             struct ptap_pool *pool, uint32_t bucket)
{
    if (can_list(distribution, 1))
        list(distribution, bucket);
    else if (cover(context, distribution, pool, bucket, bucket))
        distribution->window[bucket - distribution->first]++;
    else
        return false;
    return true;
}

bool ptap_distribution_merge(struct ptap_context *context, struct ptap_distribution *to,
                             struct ptap_pool *pool, const struct ptap_distribution *from)
{
    if (!from->window && can_list(to, from->listed_count)) {
        for (uint32_t i = 0; i < from->listed_count; i++)
            list(to, from->listed[i]);
        return true;
    }
    if (!cover(context, to, pool, first_bucket(from), last_bucket(from)))
        return false;
    add_to_window(to, from);
    return true;
}

int64_t ptap_distribution_next(const struct ptap_distribution *distribution, uint32_t *bucket)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < distribution->listed_count; i++) {
        if (!count && distribution->listed[i] > *bucket)
            *bucket = distribution->listed[i];
        count += distribution->listed[i] == *bucket;
    }
    uint32_t index = *bucket > distribution->first ? *bucket - distribution->first : 0;
    for (; !count && index < distribution->size; index++) {
        *bucket = distribution->first + index;
        count = distribution->window[index];
    }
    return count;
}

uint32_t ptap_distribution_at(const struct ptap_distribution *distribution, int64_t rank)
{
    if (!distribution->window)
        return distribution->listed[rank - 1];
    return ptap_fine_bucket_at(distribution->window, distribution->first, distribution->size, rank);
}
