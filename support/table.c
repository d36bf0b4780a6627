/* A hash table: open addressing over indexes into a vector of entries. */
#include "support/table.h"

#include <string.h>
#include <xxhash.h>

static uint32_t *find_bucket(const struct table *table, const void *key, size_t size, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        uint32_t *bucket = &table->buckets[probe & (table->bucket_count - 1)];
        if (!*bucket)
            return bucket;
        const struct table_entry *entry = &table->entries.items[*bucket - 1];
        if (entry->hash == hash && entry->key_size == size && memcmp(entry->key, key, size) == 0)
            return bucket;
    }
}

static void grow(struct table *table)
{
    free(table->buckets);
    table->bucket_count = table->bucket_count ? 2 * table->bucket_count : 16;
    table->buckets = memory_allocate(table->bucket_count * sizeof *table->buckets);
    TABLE_EACH (entry, table)
        *find_bucket(table, entry->key, entry->key_size, entry->hash) =
            entry - table->entries.items + 1;
}

void *table_get_bytes(const struct table *table, const void *key, size_t size)
{
    if (!table->bucket_count)
        return NULL;
    uint32_t bucket = *find_bucket(table, key, size, XXH3_64bits(key, size));
    return bucket ? table->entries.items[bucket - 1].value : NULL;
}

void *table_get(const struct table *table, const char *key)
{
    return table_get_bytes(table, key, strlen(key));
}

void **table_slot_bytes(struct table *table, const void *key, size_t size)
{
    if (2 * table->entries.count >= table->bucket_count)
        grow(table);
    uint64_t hash = XXH3_64bits(key, size);
    uint32_t *bucket = find_bucket(table, key, size, hash);
    if (!*bucket) {
        VECTOR_PUSH(&table->entries, {arena_copy(&table->keys, key, size), size, hash, NULL});
        *bucket = table->entries.count;
    }
    return &table->entries.items[*bucket - 1].value;
}

void **table_slot(struct table *table, const char *key)
{
    return table_slot_bytes(table, key, strlen(key));
}

void table_release(struct table *table)
{
    VECTOR_RELEASE(&table->entries);
    free(table->buckets);
    arena_release(&table->keys);
    *table = (struct table){0};
}
