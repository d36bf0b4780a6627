/* An index from addresses to numbers, sorted by address. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_ADDRESS_INDEX_H
#define PTAP_RUNNER_PATCH_OBJECT_ADDRESS_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct address_entry {
    uint64_t address;
    uint32_t number;
};

struct address_index {
    struct address_entry *items;
    size_t count, capacity;
};

void address_index_add(struct address_index *index, uint64_t address, uint32_t number);

#endif
