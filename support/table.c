/* A hash table: open addressing over indexes into a vector of entries. */
#include "support/table.h"

#include <string.h>
#include <xxhash.h>

static uint32_t *find_slot(const struct table *table, const void *key, size_t size, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        uint32_t *slot = &table->slots[probe & (table->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct table_entry *entry = &table->entries.items[*slot - 1];
        if (entry->hash == hash && entry->key_size == size && memcmp(entry->key, key, size) == 0)
            return slot;
    }
}

static void grow(struct table *table)
{
    free(table->slots);
    table->slot_count = table->slot_count ? 2 * table->slot_count : 16;
    table->slots = memory_allocate(table->slot_count * sizeof *table->slots);
    TABLE_EACH (entry, table)
        *find_slot(table, entry->key, entry->key_size, entry->hash) =
            entry - table->entries.items + 1;
}

void *table_get_bytes(const struct table *table, const void *key, size_t size)
{
    if (!table->slot_count)
        return NULL;
    uint32_t slot = *find_slot(table, key, size, XXH3_64bits(key, size));
    return slot ? table->entries.items[slot - 1].value : NULL;
}

void *table_get(const struct table *table, const char *key)
{
    return table_get_bytes(table, key, strlen(key));
}

void **table_place_bytes(struct table *table, const void *key, size_t size)
{
    if (2 * table->entries.count >= table->slot_count)
        grow(table);
    uint64_t hash = XXH3_64bits(key, size);
    uint32_t *slot = find_slot(table, key, size, hash);
    if (!*slot) {
        VECTOR_PUSH(&table->entries, {arena_copy(&table->keys, key, size), size, hash, NULL});
        *slot = table->entries.count;
    }
    return &table->entries.items[*slot - 1].value;
}

void **table_place(struct table *table, const char *key)
{
    return table_place_bytes(table, key, strlen(key));
}

void table_release(struct table *table)
{
    VECTOR_RELEASE(&table->entries);
    free(table->slots);
    arena_release(&table->keys);
    *table = (struct table){0};
}
