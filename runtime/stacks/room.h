/* The part of the heap that holds known stacks and language frames, and how they are hashed. */
#ifndef PTAP_RUNTIME_STACKS_ROOM_H
#define PTAP_RUNTIME_STACKS_ROOM_H

#include "runtime/core/context.h"

#define PTAP_STACK_SPREAD 0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */

/* Every bit of the result depends on every bit of both. */
static inline uint64_t ptap_stack_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * PTAP_STACK_SPREAD;
    hash = (hash ^ hash >> 32) * PTAP_STACK_SPREAD;
    return hash ^ hash >> 32;
}

/* As ptap_host_allocate(), up to PTAP_KNOWN_STACKS_SIZE in all. */
void *ptap_stack_allocate(size_t size);
/* What `slot` points to. The first caller fills it, as above. */
void *ptap_stack_allocate_once(void **slot, size_t size);

#endif
