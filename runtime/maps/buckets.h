/* The buckets of a map, and its list. A table grows gradually, so that no one hit pays for all of
   it: each change moves a few chains from the old buckets to the new. */
#ifndef PTAP_RUNTIME_MAPS_BUCKETS_H
#define PTAP_RUNTIME_MAPS_BUCKETS_H

#include "runtime/maps/map.h"

/* The chain for a hash. While a chain is in the old buckets, both of its new ones are empty. */
PTAP_INLINED struct ptap_entry *ptap_map_chain(const struct ptap_map *map, uint32_t hash)
{
    if (PTAP_UNLIKELY(!map->buckets))
        return NULL;
    struct ptap_entry *entry = map->buckets[hash & map->mask];
    return PTAP_LIKELY(entry) || !map->old_buckets ? entry : map->old_buckets[hash & map->mask / 2];
}

/* While there are old buckets: moves the chain for `hash` to the new ones, and some others. */
void ptap_map_move_chains(struct ptap_map *map, uint32_t hash);

/* A block of that grade, chained under `hash` and last in the list; NULL if there is no memory. */
struct ptap_entry *ptap_map_enter(struct ptap_map *map, uint32_t hash, unsigned grade);
/* Undoes that. The entry keeps its `next`. */
void ptap_map_withdraw(struct ptap_map *map, struct ptap_entry *entry);
/* The same, when all entries are to go: the rest of its chain can no longer be found. */
void ptap_map_discard(struct ptap_map *map, struct ptap_entry *entry);

static inline void ptap_map_unlink(struct ptap_map *map, struct ptap_entry *entry)
{
    *(entry->previous ? &entry->previous->next : &map->first) = entry->next;
    *(entry->next ? &entry->next->previous : &map->last) = entry->previous;
}

/* Links `entry` after `previous`, or first if that is NULL. */
static inline void ptap_map_link(struct ptap_map *map, struct ptap_entry *entry,
                                 struct ptap_entry *previous)
{
    struct ptap_entry **link = previous ? &previous->next : &map->first;
    entry->previous = previous;
    entry->next = *link;
    *(entry->next ? &entry->next->previous : &map->last) = entry;
    *link = entry;
}

#endif
