/* Hashing keys and finding their entry. All of it is inline, so that a constant type leaves only
   the work for its own kind of key: generated code uses it where events are frequent. */
#ifndef PTAP_RUNTIME_MAPS_MAP_SEARCH_H
#define PTAP_RUNTIME_MAPS_MAP_SEARCH_H

#include "runtime/core/handler.h"
#include "runtime/core/words.h"
#include "runtime/maps/leaves.h"

#define PTAP_KEYS_MAX 9

/* A string key is taken, and stored, in blocks; the last is padded with zeros. Most keys have one,
   and then no branch depends on their length. */
struct ptap_key_block {
    uint64_t first, second;
};

/* Keys, with what has been worked out from them. */
struct ptap_query {
    const int64_t *keys;
    uint32_t hash;
    /* Of each string: how many blocks come before its last, and that one. */
    size_t whole_blocks[PTAP_KEYS_MAX];
    struct ptap_key_block last_blocks[PTAP_KEYS_MAX];
};

static inline bool ptap_has_room_for_block(const char *string)
{
    return PTAP_LIKELY((uintptr_t)string % PTAP_PAGE_SIZE <=
                       PTAP_PAGE_SIZE - sizeof(struct ptap_key_block));
}

PTAP_INLINED struct ptap_key_block ptap_block_at(const char *string)
{
    if (ptap_has_room_for_block(string))
        return (struct ptap_key_block){ptap_word_at(string), ptap_word_at(string + 8)};
    uint64_t first = ptap_string_word(string);
    return (struct ptap_key_block){first,
                                   ptap_zero_bytes(first) ? 0 : ptap_string_word(string + 8)};
}

static inline bool ptap_is_last_block(struct ptap_key_block block)
{
    return PTAP_LIKELY(ptap_zero_bytes(block.first) | ptap_zero_bytes(block.second));
}

PTAP_INLINED uint64_t ptap_mix_string(uint64_t hash, struct ptap_query *query, unsigned key)
{
    const char *string = PTAP_STRING(query->keys[key]);
    struct ptap_key_block block = ptap_block_at(string);
    size_t whole = 0;
    for (; !ptap_is_last_block(block); block = ptap_block_at(string + ++whole * sizeof block))
        hash = ptap_mix(hash, block.first, block.second);
    uint64_t early = ptap_zero_bytes(block.first), late = ptap_zero_bytes(block.second);
    block.first &= early ^ (early - 1);
    block.second &= (late ^ (late - 1)) & -(uint64_t)!early;
    query->whole_blocks[key] = whole;
    query->last_blocks[key] = block;
    return ptap_mix(hash, block.first, block.second);
}

/* If the stored string is the shorter, its last block differs, and nothing past it is read. */
PTAP_INLINED bool ptap_is_stored_as(const struct ptap_key_block *stored,
                                    const struct ptap_query *query, unsigned key)
{
    const char *string = PTAP_STRING(query->keys[key]);
    for (size_t left = query->whole_blocks[key]; PTAP_UNLIKELY(left); left--) {
        if (stored->first != ptap_word_at(string) || stored->second != ptap_word_at(string + 8))
            return false;
        stored++;
        string += sizeof *stored;
    }
    return PTAP_LIKELY(stored->first == query->last_blocks[key].first) &&
           PTAP_LIKELY(stored->second == query->last_blocks[key].second);
}

PTAP_INLINED bool ptap_has_keys(struct ptap_entry *entry, const struct ptap_map_type *type,
                                const struct ptap_query *query, unsigned count, unsigned strings)
{
    if (strings && count > 1 && PTAP_UNLIKELY(entry->hash != query->hash))
        return false;
    /* Where each string lies is known without waiting for a load of its address. */
    const struct ptap_key_block *stored =
        (const void *)(ptap_entry_links(entry, type) + type->index_count);
    for (unsigned key = 0; key < count; key++) {
        if (strings >> key & 1 ? !ptap_is_stored_as(stored, query, key)
                               : PTAP_UNLIKELY(entry->keys[key] != query->keys[key]))
            return false;
        stored += strings >> key & 1 ? query->whole_blocks[key] + 1 : 0;
    }
    return true;
}

/* `count` and `strings` are the type's `key_count` and `string_keys`. */
PTAP_INLINED void ptap_query_prepare(struct ptap_query *query, const int64_t *keys, unsigned count,
                                     unsigned strings)
{
    uint64_t hash = 0;
    query->keys = keys;
    unsigned last = count - 1;
    for (unsigned key = 0; key < last; key++)
        hash = strings >> key & 1 ? ptap_mix_string(hash, query, key)
                                  : ptap_mix_number(hash, keys[key]);
    query->hash = strings >> last & 1 ? ptap_mix_string(hash, query, last) >> 32
                                      : ptap_hash_last_number(hash, keys[last]);
}

PTAP_INLINED struct ptap_entry *ptap_chain_search(struct ptap_entry *entry,
                                                  const struct ptap_map_type *type,
                                                  const struct ptap_query *query, unsigned count,
                                                  unsigned strings)
{
    while (PTAP_LIKELY(entry) && !ptap_has_keys(entry, type, query, count, strings))
        entry = entry->chain;
    return entry;
}

PTAP_INLINED struct ptap_entry *ptap_map_search(struct ptap_map *map,
                                                const struct ptap_map_type *type,
                                                struct ptap_query *query, const int64_t *keys,
                                                unsigned count, unsigned strings)
{
    ptap_query_prepare(query, keys, count, strings);
    return ptap_chain_search(ptap_map_chain(map, query->hash), type, query, count, strings);
}

/* Longer strings are left to the functions of map.c, and so the compiler drops their loops here. */
PTAP_INLINED bool ptap_are_short(const struct ptap_map_type *type, const int64_t *keys)
{
    for (unsigned key = 0; key < type->key_count; key++)
        if (type->string_keys >> key & 1 &&
            !(ptap_has_room_for_block(PTAP_STRING(keys[key])) &&
              ptap_is_last_block(ptap_block_at(PTAP_STRING(keys[key])))))
            return false;
    return true;
}

PTAP_INLINED void *ptap_map_find_inline(struct ptap_map *map, const struct ptap_map_type *type,
                                        const int64_t *keys)
{
    struct ptap_spot spot;
    if (type->is_packed)
        return ptap_packed_search(map, keys, type->key_count, &spot);
    if (!ptap_are_short(type, keys))
        return ptap_map_find(map, type, keys);
    struct ptap_query query;
    struct ptap_entry *entry =
        ptap_map_search(map, type, &query, keys, type->key_count, type->string_keys);
    return entry ? ptap_entry_value(entry, type) : NULL;
}

/* ptap_map_add(), for a call that is to lie out of the way. */
void *ptap_map_add_seldom(struct ptap_context *context, struct ptap_map *map,
                          const struct ptap_map_type *type, const int64_t *keys) PTAP_COLD;
void *ptap_map_add_at(struct ptap_context *context, struct ptap_map *map,
                      const struct ptap_map_type *type, const int64_t *keys, struct ptap_spot spot);

/* The rest of ptap_map_add(), for an element that a search of a packed array has not found. */
PTAP_INLINED void *ptap_map_fill_spot(struct ptap_context *context, struct ptap_map *map,
                                      const struct ptap_map_type *type, const int64_t *keys,
                                      const struct ptap_spot *spot)
{
    if (PTAP_UNLIKELY(!spot->entry || map->count >= type->limit ||
                      !ptap_leaf_has_room(ptap_leaf_of(spot->entry, type->key_count), spot->slot)))
        return ptap_map_add_at(context, map, type, keys, *spot);
    map->count++;
    return ptap_leaf_fill(ptap_leaf_of(spot->entry, type->key_count), spot->slot,
                          ptap_tag_of(keys[type->key_count - 1]));
}

PTAP_INLINED void *ptap_map_add_inline(struct ptap_context *context, struct ptap_map *map,
                                       const struct ptap_map_type *type, const int64_t *keys)
{
    if (type->is_packed) {
        struct ptap_spot spot;
        void *value = ptap_packed_search(map, keys, type->key_count, &spot);
        return value ? value : ptap_map_fill_spot(context, map, type, keys, &spot);
    }
    if (!ptap_are_short(type, keys))
        return ptap_map_add_seldom(context, map, type, keys);
    /* Each register that is used here is one more for a hit to save. So the old buckets are not
       looked at, and the map's address is hidden from the compiler, which would keep its parts. */
    struct ptap_query query;
    ptap_query_prepare(&query, keys, type->key_count, type->string_keys);
    __asm__("" : "+r"(map));
    struct ptap_entry *entry = map->buckets
                                   ? ptap_chain_search(map->buckets[query.hash & map->mask], type,
                                                       &query, type->key_count, type->string_keys)
                                   : NULL;
    return entry ? ptap_entry_value(entry, type) : ptap_map_add_seldom(context, map, type, keys);
}

#endif
