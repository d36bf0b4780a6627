/* The growth of a vector, on the heap or in an arena. */
#include "support/vector.h"

#include <string.h>

void *vector_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    if (!arena)
        return memory_resize(items, *capacity, size);
    void *larger = arena_allocate(arena, *capacity * size);
    return count ? memcpy(larger, items, count * size) : larger;
}
