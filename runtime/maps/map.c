/* Finding, adding and removing the entries of an array. */
#include "runtime/maps/map_search.h"
#include "runtime/maps/slices.h"

static __attribute__((noinline)) struct ptap_entry *search_any(struct ptap_map *map,
                                                               const struct ptap_map_type *type,
                                                               struct ptap_query *query,
                                                               const int64_t *keys)
{
    if (!type->string_keys)
        return ptap_map_search(map, type, query, keys, type->key_count, 0);
    return ptap_map_search(map, type, query, keys, type->key_count, type->string_keys);
}

PTAP_INLINED struct ptap_entry *look_up(struct ptap_map *map, const struct ptap_map_type *type,
                                        struct ptap_query *query, const int64_t *keys)
{
    if (type->key_count > 1)
        return search_any(map, type, query, keys);
    return type->string_keys ? ptap_map_search(map, type, query, keys, 1, 1)
                             : ptap_map_search(map, type, query, keys, 1, 0);
}

static int64_t *look_up_packed(struct ptap_map *map, const struct ptap_map_type *type,
                               const int64_t *keys, struct ptap_spot *spot)
{
    if (type->key_count == 1)
        return ptap_packed_search(map, keys, 1, spot);
    return type->key_count == 2 ? ptap_packed_search(map, keys, 2, spot)
                                : ptap_packed_search(map, keys, type->key_count, spot);
}

void *ptap_map_find(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys)
{
    struct ptap_spot spot;
    if (type->is_packed)
        return look_up_packed(map, type, keys, &spot);
    struct ptap_query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    return entry ? ptap_entry_value(entry, type) : NULL;
}

/* Inside a foreach an array can be emptied, but not changed in any other way. */
void *ptap_map_find_at(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys,
                       struct ptap_entry *entry)
{
    return map->first && ptap_entry_matches(entry, type, keys, ~0U)
               ? ptap_entry_value(entry, type)
               : ptap_map_find(map, type, keys);
}

static size_t entry_size(const struct ptap_map_type *type, const struct ptap_query *query)
{
    size_t size = sizeof(struct ptap_entry) + type->key_count * sizeof(int64_t) +
                  ptap_value_size(type) + type->index_count * sizeof(struct ptap_links);
    for (unsigned key = 0; key < type->key_count; key++)
        if (type->string_keys >> key & 1)
            size += (query->whole_blocks[key] + 1) * sizeof(struct ptap_key_block);
    return size;
}

static void fill_entry(struct ptap_entry *entry, const struct ptap_map_type *type,
                       const struct ptap_query *query)
{
    char *value = ptap_entry_value(entry, type);
    if (type->values == PTAP_STATISTICS)
        memset(value, 0, ptap_value_size(type));
    else
        *(int64_t *)value = 0;
    struct ptap_key_block *room =
        (struct ptap_key_block *)(ptap_entry_links(entry, type) + type->index_count);
    for (unsigned key = 0; key < type->key_count; key++) {
        entry->keys[key] = query->keys[key];
        if (!(type->string_keys >> key & 1))
            continue;
        entry->keys[key] = PTAP_CELL(room);
        for (size_t i = 0; i < query->whole_blocks[key]; i++)
            *room++ = ptap_block_at(PTAP_STRING(query->keys[key]) + i * sizeof *room);
        *room++ = query->last_blocks[key];
    }
    if (type->serial)
        entry->serial = __atomic_fetch_add(type->serial, 1, __ATOMIC_RELAXED);
}

static PTAP_COLD void *refuse(struct ptap_context *context, const char *message)
{
    if (!ptap_failed(context)) {
        ptap_error(context, "%s", message);
        context->is_overflow = !ptap_host_has_drained_machine();
    }
    return NULL;
}

void *ptap_out_of_memory(struct ptap_context *context)
{
    return refuse(context, "out of memory for arrays, check STP_MAXMEMORY");
}

static PTAP_COLD void *overflow(struct ptap_context *context, const struct ptap_map_type *type)
{
    if (!type->is_sized)
        return refuse(context, "Array overflow, check MAXMAPENTRIES");
    char message[64];
    ptap_format(message, sizeof message, "Array overflow, check size limit (%u)", type->limit);
    return refuse(context, message);
}

static __attribute__((noinline)) void *insert(struct ptap_context *context, struct ptap_map *map,
                                              const struct ptap_map_type *type,
                                              const struct ptap_query *query)
{
    if (map->count >= type->limit && !type->wraps)
        return overflow(context, type);
    struct ptap_entry *entry =
        ptap_map_enter(map, query->hash, ptap_pool_grade(entry_size(type, query)));
    if (!entry)
        return ptap_out_of_memory(context);
    fill_entry(entry, type, query);
    if (type->index_count && !ptap_indexes_add(context, map, type, entry)) {
        ptap_map_withdraw(map, entry);
        return NULL;
    }
    /* Only now, since a key may lie in the entry that makes way. */
    if (++map->count > type->limit)
        ptap_map_remove(map, type, map->first);
    return ptap_entry_value(entry, type);
}

void *ptap_map_add_at(struct ptap_context *context, struct ptap_map *map,
                      const struct ptap_map_type *type, const int64_t *keys, struct ptap_spot spot)
{
    if (map->count >= type->limit)
        return overflow(context, type);
    int64_t *value = ptap_packed_insert(map, keys, type->key_count, &spot);
    if (!value)
        return ptap_out_of_memory(context);
    map->count++;
    return value;
}

void *ptap_map_add(struct ptap_context *context, struct ptap_map *map,
                   const struct ptap_map_type *type, const int64_t *keys)
{
    if (type->is_packed) {
        struct ptap_spot spot;
        void *value = look_up_packed(map, type, keys, &spot);
        return value ? value : ptap_map_fill_spot(context, map, type, keys, &spot);
    }
    struct ptap_query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    if (PTAP_UNLIKELY(!entry))
        return insert(context, map, type, &query);
    if (PTAP_UNLIKELY(map->old_buckets))
        ptap_map_move_chains(map, query.hash);
    return ptap_entry_value(entry, type);
}

void *ptap_map_add_seldom(struct ptap_context *context, struct ptap_map *map,
                          const struct ptap_map_type *type, const int64_t *keys)
{
    return ptap_map_add(context, map, type, keys);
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
        ptap_out_of_memory(context);
        return;
    }
    block[0] = (char)grade;
    ptap_copy(block + 1, string, length);
    block[length + 1] = '\0';
    *value = block + 1;
}

static void release_value(struct ptap_map *map, const struct ptap_map_type *type, void *value)
{
    if (type->values == PTAP_STRINGS)
        release_string(map, value);
    else if (type->values == PTAP_STATISTICS && type->shape->has_distribution)
        ptap_distribution_release(ptap_distribution_of(value, type->shape), &map->pool);
}

void ptap_map_remove(struct ptap_map *map, const struct ptap_map_type *type,
                     struct ptap_entry *entry)
{
    map->count--;
    release_value(map, type, ptap_entry_value(entry, type));
    if (type->index_count)
        ptap_indexes_remove(map, type, entry);
    ptap_map_withdraw(map, entry);
}

static void delete_packed(struct ptap_map *map, const struct ptap_map_type *type,
                          const int64_t *keys)
{
    struct ptap_spot spot;
    void *value = look_up_packed(map, type, keys, &spot);
    if (!value)
        return;
    map->count--;
    if (type->values == PTAP_STRINGS)
        release_string(map, value);
    ptap_packed_remove(map, type->key_count, &spot);
}

void ptap_map_delete(struct ptap_map *map, const struct ptap_map_type *type, const int64_t *keys)
{
    if (type->is_packed) {
        delete_packed(map, type, keys);
        return;
    }
    struct ptap_query query;
    struct ptap_entry *entry = look_up(map, type, &query, keys);
    if (entry)
        ptap_map_remove(map, type, entry);
}

static void release_leaf(struct ptap_map *map, struct ptap_leaf *leaf)
{
    for (uint32_t slot = 0; slot < ptap_leaf_slots(leaf); slot++)
        if (ptap_leaf_tag(leaf, slot))
            release_string(map, (char **)(ptap_leaf_values(leaf) + slot));
}

void ptap_map_clear(struct ptap_context *context, struct ptap_map *map,
                    const struct ptap_map_type *type)
{
    for (unsigned index = 0; map->first && index < type->index_count; index++)
        ptap_map_clear(context, &map->indexes[index], &type->indexes[index].type);
    for (struct ptap_entry *entry; (entry = map->last); ptap_host_yield(context)) {
        if (!type->is_packed)
            release_value(map, type, ptap_entry_value(entry, type));
        else if (type->values == PTAP_STRINGS)
            release_leaf(map, ptap_leaf_of(entry, type->key_count));
        for (unsigned index = 0; index < type->index_count; index++)
            ptap_entry_links(entry, type)[index].next = NULL;
        ptap_map_discard(map, entry);
    }
    map->count = 0;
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
