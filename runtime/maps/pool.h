/* A pool of blocks for one map, used under that map's lock. The host never takes memory back, so a
   pool keeps a free list for each size. A zeroed pool is empty. */
#ifndef PTAP_RUNTIME_MAPS_POOL_H
#define PTAP_RUNTIME_MAPS_POOL_H

#include "host.h"

#define PTAP_POOL_GRADES 80

struct ptap_pool {
    char *next, *end;  /* what is not yet cut into blocks */
    size_t taken;      /* from the host, so far */
    void **free_lists; /* by grade */
};

/* The grade of the least block that holds `size` bytes, which is from 1 to 2^23: multiples of 16 up
   to 256, and then four to each doubling. */
static inline unsigned ptap_pool_grade(size_t size)
{
    if (size <= 256)
        return (size - 1) / 16;
    unsigned shift = 61 - __builtin_clzll(size - 1);
    return 4 * (shift - 3) + ((size - 1) >> shift);
}

static inline size_t ptap_pool_grade_size(unsigned grade)
{
    return grade < 16 ? 16 * (grade + 1) : (size_t)(grade % 4 + 5) << (grade / 4 + 2);
}

/* The block is not zeroed. NULL if the host has no more. */
void *ptap_pool_take(struct ptap_pool *pool, unsigned grade);
/* Memory of any size that the pool may cut up if it has little else. */
void ptap_pool_donate(struct ptap_pool *pool, void *memory, size_t size);

static inline void ptap_pool_give_back(struct ptap_pool *pool, void *block, unsigned grade)
{
    *(void **)block = pool->free_lists[grade];
    pool->free_lists[grade] = block;
}

#endif
