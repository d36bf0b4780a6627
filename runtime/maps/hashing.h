/* Hashing keys. A hash is the high half of the last mix, and its low bits choose the bucket. */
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
    unsigned __int128 product = (unsigned __int128)(hash ^ number) * PTAP_GOLDEN_RATIO;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * PTAP_GOLDEN_RATIO;
}

/* For a last key that is a number. Its bits 4 to 11 are added and not mixed in, so that addresses
   and ids which lie close together have their buckets in the same page, and often the same line. */
PTAP_INLINED uint32_t ptap_hash_last_number(uint64_t hash, int64_t number)
{
    return (uint32_t)(ptap_mix_number(hash, number | 0xff0) >> 32) + (uint32_t)(number >> 4);
}

#endif
