/* Arrays: hash tables that grow, with their entries also in a list. The list is in the order of
   insertion until a sorted foreach reorders it, for good, as in SystemTap.

   Keys are given as cells: a number, or PTAP_CELL() of a string that fits MAXSTRINGLEN. */
#ifndef PTAP_RUNTIME_MAPS_MAP_H
#define PTAP_RUNTIME_MAPS_MAP_H

#include "runtime/maps/pool.h"
#include "runtime/maps/statistics.h"

enum ptap_values {
    PTAP_LONGS,
    PTAP_STRINGS,
    PTAP_STATISTICS,
};

struct ptap_map_type {
    uint8_t key_count, values;
    uint16_t string_keys; /* a bit for each key */
    bool wraps;
    bool is_packed; /* see leaves.h; it then has no slices, no foreach and no folds */
    bool is_sized;  /* the limit is its own, not MAXMAPENTRIES */
    uint8_t index_count;
    uint32_t limit; /* of entries */
    const struct ptap_shape *shape;
    uint64_t *serial; /* of a sharded map: numbers new entries, to keep their order in a fold */
    const struct ptap_index_type *indexes; /* see slices.h */
};

struct ptap_index_type {
    unsigned given;
    struct ptap_map_type type;
};

/* Within a slice. The first entry's `previous` is the last. */
struct ptap_links {
    struct ptap_entry *next, *previous;
};

/* The keys are followed by the value, the links for each index, and the bytes of each string key,
   padded. */
struct ptap_entry {
    struct ptap_entry *chain, *next;
    union {
        struct ptap_entry *previous;
        uint64_t rank; /* during a sort */
    };
    uint32_t hash;
    uint32_t grade : 8, serial : 24;
    int64_t keys[];
};

/* A zeroed map is empty. */
struct ptap_map {
    struct ptap_entry **buckets;
    uint32_t mask;  /* one less than the number of buckets */
    uint32_t count; /* of elements */
    struct ptap_entry *first, *last;
    struct ptap_entry **old_buckets; /* see buckets.h; the first `moved` of them are empty */
    uint32_t moved;
    uint32_t chained;           /* how many entries there are */
    struct ptap_entry *emptied; /* the last leaf that was left empty, or NULL */
    struct ptap_map *indexes;   /* made with the first entry */
    struct ptap_pool pool;
} __attribute__((aligned(64)));

static inline void *ptap_entry_value(struct ptap_entry *entry, const struct ptap_map_type *type)
{
    return entry->keys + type->key_count;
}

static inline size_t ptap_value_size(const struct ptap_map_type *type)
{
    return type->values == PTAP_STATISTICS ? ptap_statistic_size(type->shape) : sizeof(int64_t);
}

static inline struct ptap_entry *ptap_entry_of(void *value, const struct ptap_map_type *type)
{
    return (struct ptap_entry *)((int64_t *)value - type->key_count) - 1;
}

static inline struct ptap_links *ptap_entry_links(struct ptap_entry *entry,
                                                  const struct ptap_map_type *type)
{
    return (struct ptap_links *)((char *)ptap_entry_value(entry, type) + ptap_value_size(type));
}

/* Given a string's value, or NULL. The result is valid until the map changes. */
static inline const char *ptap_value_string(const void *value)
{
    const char *string = value ? *(const char *const *)value : NULL;
    return string ? string : "";
}

static inline int64_t ptap_value_long(const void *value)
{
    return value ? *(const int64_t *)value : 0;
}

/* Raises the error for a pool that the host has no more for, and returns NULL. */
void *ptap_out_of_memory(struct ptap_context *context);

/* The value, or NULL. */
void *ptap_map_find(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys);
/* The same inside a foreach that stands on `entry`, which is likely to be the one. */
void *ptap_map_find_at(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys,
                       struct ptap_entry *entry);
/* The value, which is zeroed if it is new; or NULL, after raising an error. */
void *ptap_map_add(struct ptap_context *context, struct ptap_map *map,
                   const struct ptap_map_type *type, const int64_t *keys);
void ptap_map_set_long(struct ptap_context *context, struct ptap_map *map,
                       const struct ptap_map_type *type, const int64_t *keys, int64_t number);
/* `string` must not lie in the map. */
void ptap_map_set_string(struct ptap_context *context, struct ptap_map *map,
                         const struct ptap_map_type *type, const int64_t *keys, const char *string);
void ptap_map_delete(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys);
void ptap_map_remove(struct ptap_map *map, const struct ptap_map_type *type,
                     struct ptap_entry *entry);
/* Leaves every entry with no `next`, so that a foreach that stands on one ends. */
void ptap_map_clear(struct ptap_context *context, struct ptap_map *map,
                    const struct ptap_map_type *type);

/* `given` has a bit for each key that is to be compared. */
bool ptap_entry_matches(const struct ptap_entry *entry, const struct ptap_map_type *type,
                        const int64_t *keys, unsigned given);

struct ptap_order {
    int8_t direction; /* 1 up, -1 down */
    uint8_t column;   /* a key, from 1; or 0 for the value */
    uint8_t extractor;
};

/* Puts at least the first `limit` entries in order. Equal entries keep their order. */
void ptap_map_sort(struct ptap_context *context, struct ptap_map *map,
                   const struct ptap_map_type *type, struct ptap_order order, int64_t limit);

/* Prepares a sort by PTAP_SORT_KEY, since a percentile is too slow to find for each comparison. */
void ptap_map_note_percentiles(struct ptap_context *context, struct ptap_map *map,
                               const struct ptap_map_type *type, int64_t part, int64_t whole);

/* Folds a sharded map. A map of strings has no key in two copies. It can raise an error. */
void ptap_fold_maps(struct ptap_context *context, struct ptap_map *copies,
                    const struct ptap_map_type *type);
/* The same in two steps, of which only the first needs the shards' locks, and is quick. `collected`
   is PTAP_SHARDS empty maps, and is so again at the end. */
void ptap_collect_maps(struct ptap_map *copies, struct ptap_map *collected,
                       const struct ptap_map_type *type);
void ptap_fold_collected(struct ptap_context *context, struct ptap_map *total,
                         struct ptap_map *collected, const struct ptap_map_type *type);

#endif
