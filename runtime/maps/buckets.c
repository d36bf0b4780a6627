/* Chaining a map's entries, and growing its buckets. */
#include "runtime/maps/buckets.h"

#define FIRST_BUCKETS 256 /* so that keys which differ only in the added bits never share one */
#define SPARSE_BUCKETS 16384
#define MOVED_AT_ONCE 32

static void chain(struct ptap_map *map, struct ptap_entry *entry)
{
    struct ptap_entry **bucket = &map->buckets[entry->hash & map->mask];
    entry->chain = *bucket;
    *bucket = entry;
}

static void move_chain(struct ptap_map *map, size_t index)
{
    for (struct ptap_entry *entry = map->old_buckets[index], *next; entry; entry = next) {
        next = entry->chain;
        chain(map, entry);
    }
    map->old_buckets[index] = NULL;
}

void ptap_map_move_chains(struct ptap_map *map, uint32_t hash)
{
    move_chain(map, hash & map->mask / 2);
    for (unsigned i = 0; i < MOVED_AT_ONCE; i++)
        __builtin_prefetch(map->old_buckets[map->moved + i]);
    for (unsigned i = 0; i < MOVED_AT_ONCE; i++)
        move_chain(map, map->moved++);
    if (map->moved <= map->mask / 2)
        return;
    ptap_pool_donate(&map->pool, map->old_buckets, map->moved * sizeof *map->old_buckets);
    map->old_buckets = NULL;
    map->moved = 0;
}

/* A second entry in a chain costs a mispredicted branch. Spare buckets cost less than that for as
   long as they fit in the processor's cache. */
static bool is_crowded(const struct ptap_map *map)
{
    size_t buckets = (size_t)map->mask + 1;
    return map->chained >= buckets / (buckets < SPARSE_BUCKETS ? 8 : 2) && map->mask < UINT32_MAX &&
           !map->old_buckets;
}

/* If there is no memory for more buckets, the chains just get longer. */
static void grow(struct ptap_map *map)
{
    size_t count = map->buckets ? 2 * ((size_t)map->mask + 1) : FIRST_BUCKETS;
    struct ptap_entry **buckets = ptap_host_allocate(count * sizeof *buckets);
    if (!buckets)
        return;
    map->old_buckets = map->buckets;
    map->buckets = buckets;
    map->mask = count - 1;
}

struct ptap_entry *ptap_map_enter(struct ptap_map *map, uint32_t hash, unsigned grade)
{
    if (PTAP_UNLIKELY(!map->buckets || is_crowded(map)))
        grow(map);
    if (PTAP_UNLIKELY(map->old_buckets))
        ptap_map_move_chains(map, hash);
    struct ptap_entry *entry = map->buckets ? ptap_pool_take(&map->pool, grade) : NULL;
    if (!entry)
        return NULL;
    entry->hash = hash;
    entry->grade = grade;
    chain(map, entry);
    ptap_map_link(map, entry, map->last);
    map->chained++;
    return entry;
}

static void free_entry(struct ptap_map *map, struct ptap_entry *entry)
{
    ptap_map_unlink(map, entry);
    map->chained--;
    if (map->emptied == entry)
        map->emptied = NULL;
    ptap_pool_give_back(&map->pool, entry, entry->grade);
}

void ptap_map_withdraw(struct ptap_map *map, struct ptap_entry *entry)
{
    if (PTAP_UNLIKELY(map->old_buckets))
        ptap_map_move_chains(map, entry->hash);
    struct ptap_entry **link = &map->buckets[entry->hash & map->mask];
    while (*link != entry)
        link = &(*link)->chain;
    *link = entry->chain;
    free_entry(map, entry);
}

void ptap_map_discard(struct ptap_map *map, struct ptap_entry *entry)
{
    map->buckets[entry->hash & map->mask] = NULL;
    if (map->old_buckets)
        map->old_buckets[entry->hash & map->mask / 2] = NULL;
    free_entry(map, entry);
}
