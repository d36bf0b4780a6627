/* Hashing keys and finding their entry. All of it is inline, so that a constant type leaves only
   the work for its own kind of key: generated code uses it where events are frequent. */
#ifndef PTAP_RUNTIME_CORE_MAP_SEARCH_H
#define PTAP_RUNTIME_CORE_MAP_SEARCH_H

#include "runtime/core/handler.h"
#include "runtime/core/map.h"
#include "runtime/core/words.h"

#define PTAP_KEYS_MAX 9
#define PTAP_GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Keys, with what has been worked out from them. */
struct ptap_query {
    const int64_t *keys;
    uint32_t hash;
    /* Of each string: how many words come before its last, and that one, padded with zeros. */
    size_t whole_words[PTAP_KEYS_MAX];
    uint64_t last_words[PTAP_KEYS_MAX];
};

PTAP_INLINED uint64_t ptap_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * PTAP_GOLDEN_RATIO;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

PTAP_INLINED uint64_t ptap_mix_string(uint64_t hash, struct ptap_query *query, unsigned key)
{
    const char *string = PTAP_STRING(query->keys[key]);
    size_t whole = 0;
    uint64_t word, zeros;
    for (; !(zeros = ptap_zero_bytes(word = ptap_string_word(string + 8 * whole))); whole++)
        hash = ptap_mix(hash, word);
    query->whole_words[key] = whole;
    query->last_words[key] = word & (zeros ^ (zeros - 1));
    return ptap_mix(hash, query->last_words[key]);
}

/* A stored string is padded too. If it is the shorter, its last word differs. */
PTAP_INLINED bool ptap_is_stored_as(const uint64_t *stored, const struct ptap_query *query,
                                    unsigned key)
{
    for (size_t i = 0; i < query->whole_words[key]; i++)
        if (stored[i] != ptap_word_at(PTAP_STRING(query->keys[key]) + 8 * i))
            return false;
    return stored[query->whole_words[key]] == query->last_words[key];
}

PTAP_INLINED bool ptap_has_keys(struct ptap_entry *entry, const struct ptap_map_type *type,
                                const struct ptap_query *query, unsigned count, unsigned strings)
{
    if (strings && count > 1 && entry->hash != query->hash)
        return false;
    /* Where each string lies is known without waiting for a load of its address. */
    const uint64_t *stored = (const uint64_t *)(entry->keys + count) + ptap_value_size(type) / 8;
    for (unsigned key = 0; key < count; key++) {
        if (strings >> key & 1 ? !ptap_is_stored_as(stored, query, key)
                               : entry->keys[key] != query->keys[key])
            return false;
        stored += strings >> key & 1 ? query->whole_words[key] + 1 : 0;
    }
    return true;
}

/* `count` and `strings` are the type's `key_count` and `string_keys`. */
PTAP_INLINED struct ptap_entry *ptap_map_search(struct ptap_map *map,
                                                const struct ptap_map_type *type,
                                                struct ptap_query *query, const int64_t *keys,
                                                unsigned count, unsigned strings)
{
    uint64_t hash = 0;
    query->keys = keys;
    /* Numbers are often evenly spaced, and one multiplication leaves some spacings in clumps. */
    for (unsigned key = 0; key < count; key++)
        hash = strings >> key & 1 ? ptap_mix_string(hash, query, key)
                                  : ptap_mix(hash, keys[key]) * PTAP_GOLDEN_RATIO;
    query->hash = hash >> 32;
    if (PTAP_UNLIKELY(!map->buckets))
        return NULL;
    struct ptap_entry *entry = map->buckets[hash >> (32 + map->shift)];
    while (entry && PTAP_UNLIKELY(!ptap_has_keys(entry, type, query, count, strings)))
        entry = entry->chain;
    return entry;
}

PTAP_INLINED void *ptap_map_find_inline(struct ptap_map *map, const struct ptap_map_type *type,
                                        const int64_t *keys)
{
    struct ptap_query query;
    struct ptap_entry *entry =
        ptap_map_search(map, type, &query, keys, type->key_count, type->string_keys);
    return entry ? ptap_entry_value(entry, type) : NULL;
}

PTAP_INLINED void *ptap_map_add_inline(struct ptap_context *context, struct ptap_map *map,
                                       const struct ptap_map_type *type, const int64_t *keys)
{
    void *value = ptap_map_find_inline(map, type, keys);
    return PTAP_LIKELY(value) ? value : ptap_map_add(context, map, type, keys);
}

#endif
