/* Looking an origin up. */
#include "runner/patch/plan/origin.h"

#include <stdlib.h>

static int compare_offset(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct origin *origin = item;
    return (offset > origin->offset) - (offset < origin->offset);
}

const struct origin *origins_find(const struct origins *origins, uint64_t offset)
{
    if (!origins->count)
        return NULL;
    return bsearch(&offset, origins->items, origins->count, sizeof(struct origin), compare_offset);
}
