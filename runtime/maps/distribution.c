/* Listing a statistic's first samples, and making the pages that count the rest. */
#include "runtime/maps/distribution.h"

#include "runtime/maps/map.h"

#define TABLE_SIZE ((PTAP_PAGES + 1) * sizeof(int64_t *))

/* The first page of the block that has this one. */
static uint32_t block_start(uint32_t page)
{
    return page - (page == PTAP_PAGE_OF_64);
}

static size_t block_size(uint32_t start)
{
    return sizeof(int64_t[PTAP_FINE_PER_DOUBLING]) << (start + 1 == PTAP_PAGE_OF_64);
}

void ptap_distribution_release(struct ptap_distribution *distribution, struct ptap_pool *pool)
{
    int64_t **pages = distribution->pages;
    if (!pages)
        return;
    for (uint32_t page = 0; page < PTAP_PAGES; page++)
        if (pages[page] && page == block_start(page))
            ptap_pool_give_back(pool, pages[page], ptap_pool_grade(block_size(page)));
    ptap_pool_give_back(pool, pages, ptap_pool_grade(TABLE_SIZE));
}

static void *take_zeroed(struct ptap_context *context, struct ptap_pool *pool, size_t size)
{
    void *block = ptap_pool_take(pool, ptap_pool_grade(size));
    return block ? memset(block, 0, size) : ptap_out_of_memory(context);
}

static bool make_page(struct ptap_context *context, int64_t **pages, struct ptap_pool *pool,
                      uint32_t page)
{
    uint32_t start = block_start(page);
    if (pages[page])
        return true;
    if (!(pages[start] = take_zeroed(context, pool, block_size(start))))
        return false;
    if (start + 1 == PTAP_PAGE_OF_64)
        pages[PTAP_PAGE_OF_64] = pages[start] + PTAP_FINE_PER_DOUBLING;
    return true;
}

/* Every page is made before anything is counted, and an empty page changes no result. */
static bool add_to_pages(struct ptap_context *context, int64_t **pages, struct ptap_pool *pool,
                         const struct ptap_distribution *from)
{
    for (uint32_t i = 0; i < from->listed_count; i++)
        if (!make_page(context, pages, pool, from->listed[i] / PTAP_FINE_PER_DOUBLING))
            return false;
    for (uint32_t page = 0; from->pages && page < PTAP_PAGES; page++)
        if (from->pages[page] && !make_page(context, pages, pool, page))
            return false;
    for (const uint16_t *bucket = from->listed; bucket < from->listed + from->listed_count;
         bucket++)
        pages[*bucket / PTAP_FINE_PER_DOUBLING][*bucket % PTAP_FINE_PER_DOUBLING]++;
    for (uint32_t page = 0; from->pages && page < PTAP_PAGES; page++)
        for (uint32_t i = 0; from->pages[page] && i < PTAP_FINE_PER_DOUBLING; i++)
            pages[page][i] += from->pages[page][i];
    return true;
}

static bool stop_listing(struct ptap_context *context, struct ptap_distribution *distribution,
                         struct ptap_pool *pool)
{
    struct ptap_distribution paged = {.pages = take_zeroed(context, pool, TABLE_SIZE)};
    if (!paged.pages || !add_to_pages(context, paged.pages, pool, distribution)) {
        ptap_distribution_release(&paged, pool);
        return false;
    }
    *distribution = paged;
    return true;
}

static void list(struct ptap_distribution *distribution, uint32_t bucket)
{
    uint32_t place = distribution->listed_count++;
    for (; place && distribution->listed[place - 1] > bucket; place--)
        distribution->listed[place] = distribution->listed[place - 1];
    distribution->listed[place] = bucket;
}

bool ptap_distribution_merge(struct ptap_context *context, struct ptap_distribution *to,
                             struct ptap_pool *pool, const struct ptap_distribution *from)
{
    if (!from->pages && !to->pages && to->listed_count + from->listed_count <= PTAP_LISTED_MAX) {
        for (uint32_t i = 0; i < from->listed_count; i++)
            list(to, from->listed[i]);
        return true;
    }
    return (to->pages || stop_listing(context, to, pool)) &&
           add_to_pages(context, to->pages, pool, from);
}

bool ptap_distribute(struct ptap_context *context, struct ptap_distribution *distribution,
                     struct ptap_pool *pool, int64_t value)
{
    struct ptap_distribution one = {.listed_count = 1, .listed = {ptap_fine_bucket(value)}};
    return ptap_distribution_merge(context, distribution, pool, &one);
}

int64_t ptap_distribution_next(const struct ptap_distribution *distribution, uint32_t *bucket)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < distribution->listed_count; i++) {
        if (!count && distribution->listed[i] > *bucket)
            *bucket = distribution->listed[i];
        count += distribution->listed[i] == *bucket;
    }
    for (; distribution->pages && *bucket < PTAP_FINE_BUCKETS; ++*bucket) {
        const int64_t *page = distribution->pages[*bucket / PTAP_FINE_PER_DOUBLING];
        if (!page)
            *bucket |= PTAP_FINE_PER_DOUBLING - 1;
        else if ((count = page[*bucket % PTAP_FINE_PER_DOUBLING]))
            break;
    }
    return count;
}

uint32_t ptap_distribution_at(const struct ptap_distribution *distribution, int64_t rank)
{
    if (!distribution->pages)
        return distribution->listed[rank - 1];
    uint32_t bucket = 0;
    for (int64_t count; (count = ptap_distribution_next(distribution, &bucket)) && count < rank;
         bucket++)
        rank -= count;
    return bucket;
}
