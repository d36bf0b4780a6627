/* Hashing keys. A hash is the high half of the last mix. */
#ifndef PTAP_RUNTIME_MAPS_HASHING_H
#define PTAP_RUNTIME_MAPS_HASHING_H

#include "runtime/maps/buckets.h"

#define PTAP_ROOT_OF_TWO 0xb504f333f9de6484ULL
#define PTAP_GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

PTAP_INLINED uint64_t ptap_mix(uint64_t hash, uint64_t first, uint64_t second)
{
    unsigned __int128 product =
        (unsigned __int128)(hash ^ first ^ PTAP_ROOT_OF_TWO) * (second ^ PTAP_GOLDEN_RATIO);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Numbers are often evenly spaced, and one multiplication leaves some spacings in clumps. */
PTAP_INLINED uint64_t ptap_mix_number(uint64_t hash, int64_t number)
{
    return ptap_mix(hash, number, 0) * PTAP_GOLDEN_RATIO;
}

#endif
