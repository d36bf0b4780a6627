/* The time, for measuring how long things take. */
#ifndef PTAP_SUPPORT_CLOCK_H
#define PTAP_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECONDS(count) ((count)*1000000ULL)

static inline uint64_t clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* What to add to that time to get the time of day. */
static inline uint64_t clock_offset_of_day(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec - clock_nanoseconds();
}

#endif
