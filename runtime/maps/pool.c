/* A map's pool of blocks. */
#include "runtime/maps/pool.h"

#define LEAST_CHUNK 4096
#define GREATEST_CHUNK (256 * 1024)

void ptap_pool_donate(struct ptap_pool *pool, void *memory, size_t size)
{
    if (size > (size_t)(pool->end - pool->next)) {
        pool->next = memory;
        pool->end = pool->next + size;
    }
}

static bool refill(struct ptap_pool *pool, size_t needed)
{
    size_t size = pool->taken < GREATEST_CHUNK ? pool->taken + LEAST_CHUNK : GREATEST_CHUNK;
    if (size < needed)
        size = needed;
    void *chunk = ptap_host_allocate(size);
    if (!chunk)
        return false;
    pool->taken += size;
    ptap_pool_donate(pool, chunk, size);
    return true;
}

void *ptap_pool_take(struct ptap_pool *pool, unsigned grade)
{
    if (!pool->free_lists)
        pool->free_lists = ptap_host_allocate(PTAP_POOL_GRADES * sizeof *pool->free_lists);
    if (!pool->free_lists)
        return NULL;
    void *block = pool->free_lists[grade];
    if (block) {
        pool->free_lists[grade] = *(void **)block;
        return block;
    }
    size_t size = ptap_pool_grade_size(grade);
    if (size > (size_t)(pool->end - pool->next) && !refill(pool, size))
        return NULL;
    block = pool->next;
    pool->next += size;
    return block;
}
