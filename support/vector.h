/* A growing array of any type. A zeroed vector is empty. A vector lives either on the heap
   (VECTOR_PUSH, VECTOR_RELEASE) or in an arena (VECTOR_PUSH_IN), never both. Growing moves the
   items. The macros evaluate `vector`, which is a pointer, more than once. */
#ifndef PTAP_SUPPORT_VECTOR_H
#define PTAP_SUPPORT_VECTOR_H

#include "support/arena.h"

#include <stdlib.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define VECTOR_PUSH_IN(arena, vector, ...)                                                         \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        if ((vector)->count >= (vector)->capacity)                                                 \
            (vector)->items = vector_make_room(arena, (vector)->items, (vector)->count,            \
                                               &(vector)->capacity, sizeof pushed_);               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

#define VECTOR_PUSH(vector, ...) VECTOR_PUSH_IN(NULL, vector, __VA_ARGS__)

/* Declares `item`, a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                   \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

/* Puts the last item in the place of the one that `item` points to. */
#define VECTOR_DROP(vector, item) (*(item) = (vector)->items[--(vector)->count])

#define VECTOR_SORT(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

/* A binary search: for how many values of `index` below `count` the condition holds, given that it
   holds for those first. */
#define COUNT_WHILE(index, count, condition)                                                       \
    ({                                                                                             \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            size_t(index) = low_ + (high_ - low_) / 2;                                             \
            if (condition)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

/* How many items of a vector that is sorted by `field` have it at or below `key`; or below. */
#define COUNT_UP_TO(vector, field, key)                                                            \
    COUNT_WHILE(at_, (vector)->count, (vector)->items[at_].field <= (key))
#define COUNT_BELOW(vector, field, key)                                                            \
    COUNT_WHILE(at_, (vector)->count, (vector)->items[at_].field < (key))

/* Moves the items of a vector on the heap to a block of just their size, for keeping. */
#define VECTOR_TRIM(vector)                                                                        \
    ((vector)->items = memory_trim((vector)->items, (vector)->count * sizeof *(vector)->items),    \
     (vector)->capacity = (vector)->count)

#define VECTOR_RELEASE(vector)                                                                     \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

void *vector_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                       size_t size) __attribute__((returns_nonnull));

#endif
