/* Finding, adding and removing the entries of an array. */
#include "runtime/core/map.h"

#include "runtime/core/handler.h"
#include "runtime/core/words.h"

#define KEYS_MAX 9
#define FIRST_SHIFT 26
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Keys, with what has been worked out from them. The functions that take `count` and `strings`
   are inlined, so that the usual kinds of key get code of their own. */
struct query {
    const int64_t *keys;
    uint32_t hash;
    /* Of each string: how many words come before its last, and that one, padded with zeros. */
    size_t whole_words[KEYS_MAX];
    uint64_t last_words[KEYS_MAX];
};

ALWAYS_INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

ALWAYS_INLINE void prepare(struct query *query, const int64_t *keys, unsigned count,
                           unsigned strings)
{
    uint64_t hash = 0;
    for (unsigned key = 0; key < count; key++) {
        if (!(strings >> key & 1)) {
            hash = mix(hash, keys[key]);
            continue;
        }
        const char *string = PTAP_STRING(keys[key]);
        size_t whole = 0;
        uint64_t word, zeros;
        for (; !(zeros = ptap_zero_bytes(word = ptap_string_word(string + 8 * whole))); whole++)
            hash = mix(hash, word);
        word &= (zeros ^ (zeros - 1)) >> 8;
        hash = mix(hash, word);
        query->whole_words[key] = whole;
        query->last_words[key] = word;
    }
    query->keys = keys;
    query->hash = hash * GOLDEN_RATIO >> 32;
}

/* A stored string is padded too. If it is the shorter, its last word differs. */
ALWAYS_INLINE bool same_string(const uint64_t *stored, const struct query *query, unsigned key)
{
    for (size_t i = 0; i < query->whole_words[key]; i++)
        if (stored[i] != ptap_word_at(PTAP_STRING(query->keys[key]) + 8 * i))
            return false;
    return stored[query->whole_words[key]] == query->last_words[key];
}

ALWAYS_INLINE bool same_keys(const struct ptap_entry *entry, const struct query *query,
                             unsigned count, unsigned strings)
{
    if (strings && entry->hash != query->hash)
        return false;
    for (unsigned key = 0; key < count; key++) {
        int64_t stored = entry->keys[key];
        if (strings >> key & 1 ? !same_string((const uint64_t *)(uintptr_t)stored, query, key)
                               : stored != query->keys[key])
            return false;
    }
    return true;
}

ALWAYS_INLINE struct ptap_entry *search(struct ptap_map *map, struct query *query,
                                        const int64_t *keys, unsigned count, unsigned strings)
{
    prepare(query, keys, count, strings);
    if (PTAP_UNLIKELY(!map->buckets))
        return NULL;
    struct ptap_entry *entry = map->buckets[query->hash >> map->shift];
    while (entry && !same_keys(entry, query, count, strings))
        entry = entry->chain;
    return entry;
}

static __attribute__((noinline)) struct ptap_entry *search_any(struct ptap_map *map,
                                                               const struct ptap_map_type *type,
                                                               struct query *query,
                                                               const int64_t *keys)
{
    if (!type->string_keys)
        return search(map, query, keys, type->key_count, 0);
    return search(map, query, keys, type->key_count, type->string_keys);
}

ALWAYS_INLINE struct ptap_entry *look_up(struct ptap_map *map, const struct ptap_map_type *type,
                                         struct query *query, const int64_t *keys)
{
    if (type->key_count > 1)
        return search_any(map, type, query, keys);
    return type->string_keys ? search(map, query, keys, 1, 1) : search(map, query, keys, 1, 0);
}

void *ptap_map_find(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys)
{
    struct query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    return entry ? ptap_entry_value(entry, type) : NULL;
}

static size_t bucket_count(unsigned shift)
{
    return (size_t)1 << (32 - shift);
}

static void chain(struct ptap_map *map, struct ptap_entry *entry)
{
    struct ptap_entry **bucket = &map->buckets[entry->hash >> map->shift];
    entry->chain = *bucket;
    *bucket = entry;
}

/* If there is no memory for more buckets, the chains just get longer. */
static void grow(struct ptap_map *map)
{
    unsigned shift = map->buckets ? map->shift - 1 : FIRST_SHIFT;
    struct ptap_entry **buckets = ptap_host_allocate(bucket_count(shift) * sizeof *buckets);
    if (!buckets)
        return;
    if (map->buckets)
        ptap_pool_donate(&map->pool, map->buckets, bucket_count(map->shift) * sizeof *buckets);
    map->buckets = buckets;
    map->shift = shift;
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next)
        chain(map, entry);
}

static size_t value_size(const struct ptap_map_type *type)
{
    return type->values == PTAP_STATISTICS ? ptap_statistic_size(type->shape) : sizeof(int64_t);
}

static size_t entry_size(const struct ptap_map_type *type, const struct query *query)
{
    size_t size = sizeof(struct ptap_entry) + type->key_count * sizeof(int64_t) + value_size(type);
    for (unsigned key = 0; key < type->key_count; key++)
        if (type->string_keys >> key & 1)
            size += 8 * (query->whole_words[key] + 1);
    return size;
}

static void fill_entry(struct ptap_entry *entry, const struct ptap_map_type *type,
                       const struct query *query)
{
    char *value = ptap_entry_value(entry, type);
    if (type->values == PTAP_STATISTICS)
        memset(value, 0, value_size(type));
    else
        *(int64_t *)value = 0;
    uint64_t *room = (uint64_t *)(value + value_size(type));
    for (unsigned key = 0; key < type->key_count; key++) {
        entry->keys[key] = query->keys[key];
        if (!(type->string_keys >> key & 1))
            continue;
        entry->keys[key] = PTAP_CELL(room);
        for (size_t i = 0; i < query->whole_words[key]; i++)
            *room++ = ptap_word_at(PTAP_STRING(query->keys[key]) + 8 * i);
        *room++ = query->last_words[key];
    }
    entry->hash = query->hash;
    if (type->serial)
        entry->serial = __atomic_fetch_add(type->serial, 1, __ATOMIC_RELAXED);
}

static void *out_of_memory(struct ptap_context *context)
{
    ptap_error(context, "out of memory for arrays, check STP_MAXMEMORY");
    return NULL;
}

static __attribute__((noinline)) void *insert(struct ptap_context *context, struct ptap_map *map,
                                              const struct ptap_map_type *type,
                                              const struct query *query)
{
    if (map->count >= type->limit && !type->wraps) {
        if (type->is_sized)
            ptap_error(context, "Array overflow, check size limit (%u)", type->limit);
        else
            ptap_error(context, "Array overflow, check MAXMAPENTRIES");
        return NULL;
    }
    if (!map->buckets || (map->count >= bucket_count(map->shift) / 2 && map->shift))
        grow(map);
    unsigned grade = ptap_pool_grade(entry_size(type, query));
    struct ptap_entry *entry = map->buckets ? ptap_pool_take(&map->pool, grade) : NULL;
    if (!entry)
        return out_of_memory(context);
    entry->grade = grade;
    fill_entry(entry, type, query);
    /* Only now, since a key may lie in the entry that makes way. */
    if (map->count >= type->limit)
        ptap_map_remove(map, type, map->first);
    chain(map, entry);
    ptap_map_link(map, entry, map->last);
    map->count++;
    return ptap_entry_value(entry, type);
}

void *ptap_map_add(struct ptap_context *context, struct ptap_map *map,
                   const struct ptap_map_type *type, const int64_t *keys)
{
    struct query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    return PTAP_LIKELY(entry) ? ptap_entry_value(entry, type) : insert(context, map, type, &query);
}

void ptap_map_set_long(struct ptap_context *context, struct ptap_map *map,
                       const struct ptap_map_type *type, const int64_t *keys, int64_t number)
{
    int64_t *value = ptap_map_add(context, map, type, keys);
    if (value)
        *value = number;
}

/* A string value lies in a block of its own, after a byte that holds the block's grade. */
static void release_string(struct ptap_map *map, char **value)
{
    if (*value)
        ptap_pool_give_back(&map->pool, *value - 1, (*value)[-1]);
    *value = NULL;
}

void ptap_map_set_string(struct ptap_context *context, struct ptap_map *map,
                         const struct ptap_map_type *type, const int64_t *keys, const char *string)
{
    char **value = ptap_map_add(context, map, type, keys);
    if (!value)
        return;
    release_string(map, value);
    size_t length = ptap_measure(string);
    if (length >= ptap_limits.string_size)
        length = ptap_limits.string_size - 1;
    unsigned grade = ptap_pool_grade(length + 2);
    char *block = ptap_pool_take(&map->pool, grade);
    if (!block) {
        out_of_memory(context);
        return;
    }
    block[0] = (char)grade;
    ptap_copy(block + 1, string, length);
    block[length + 1] = '\0';
    *value = block + 1;
}

void ptap_map_remove(struct ptap_map *map, const struct ptap_map_type *type,
                     struct ptap_entry *entry)
{
    struct ptap_entry **link = &map->buckets[entry->hash >> map->shift];
    while (*link != entry)
        link = &(*link)->chain;
    *link = entry->chain;
    ptap_map_unlink(map, entry);
    map->count--;
    if (type->values == PTAP_STRINGS)
        release_string(map, ptap_entry_value(entry, type));
    ptap_pool_give_back(&map->pool, entry, entry->grade);
}

void ptap_map_delete(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys)
{
    struct query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    if (entry)
        ptap_map_remove(map, type, entry);
}

void ptap_map_clear(struct ptap_map *map, const struct ptap_map_type *type)
{
    while (map->last)
        ptap_map_remove(map, type, map->last);
}

bool ptap_entry_matches(const struct ptap_entry *entry, const struct ptap_map_type *type,
                        const int64_t *keys, unsigned given)
{
    for (unsigned key = 0; key < type->key_count; key++) {
        if (!(given >> key & 1))
            continue;
        if (type->string_keys >> key & 1
                ? ptap_string_compare(PTAP_STRING(entry->keys[key]), PTAP_STRING(keys[key])) != 0
                : entry->keys[key] != keys[key])
            return false;
    }
    return true;
}

bool ptap_map_has_slice(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys,
                        unsigned given)
{
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next)
        if (ptap_entry_matches(entry, type, keys, given))
            return true;
    return false;
}

void ptap_map_delete_slice(struct ptap_map *map, const struct ptap_map_type *type,
                           const int64_t *keys, unsigned given)
{
    for (struct ptap_entry *entry = map->first, *next; entry; entry = next) {
        next = entry->next;
        if (ptap_entry_matches(entry, type, keys, given))
            ptap_map_remove(map, type, entry);
    }
}
