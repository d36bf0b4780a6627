/* Comparisons for qsort(). */
#ifndef PTAP_SUPPORT_ORDER_H
#define PTAP_SUPPORT_ORDER_H

#include <stdint.h>

/* Orders two numbers. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Orders items whose first member is a uint64_t. */
static inline int compare_first_address(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

#endif
