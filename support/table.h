/* A hash table from strings or runs of bytes to pointers. It copies its keys, and keeps its
   entries in the order of their insertion. A zeroed table is empty. */
#ifndef PTAP_SUPPORT_TABLE_H
#define PTAP_SUPPORT_TABLE_H

#include "support/vector.h"

#include <stdint.h>

struct table_entry {
    const char *key;
    size_t key_size;
    uint64_t hash;
    void *value;
};

struct table {
    VECTOR(struct table_entry) entries;
    uint32_t *buckets; /* an entry's index plus one, or 0 */
    size_t bucket_count;
    struct arena keys;
};

#define TABLE_EACH(entry, table) VECTOR_EACH (entry, &(table)->entries)

/* NULL if the key is absent. */
void *table_get(const struct table *table, const char *key);
void *table_get_bytes(const struct table *table, const void *key, size_t size);
/* Where the key's value is, after adding it as NULL if absent. Valid until the next addition. */
void **table_slot(struct table *table, const char *key);
void **table_slot_bytes(struct table *table, const void *key, size_t size);
void table_release(struct table *table);

#endif
