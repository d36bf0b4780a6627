/* Putting things in order. */
#ifndef PTAP_SUPPORT_ORDER_H
#define PTAP_SUPPORT_ORDER_H

#include <stddef.h>
#include <stdint.h>

/* Orders two numbers. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Sorts items whose first member is a uint64_t. Those that have the same keep their order. */
void sort_by_first_address(void *items, size_t count, size_t size);

#define VECTOR_SORT_BY_ADDRESS(vector)                                                             \
    sort_by_first_address((vector)->items, (vector)->count, sizeof *(vector)->items)

#endif
