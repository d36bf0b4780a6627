/* Adding to an index by address. */
#include "runner/patch/object/address_index.h"

#include "support/vector.h"

#include <string.h>

void address_index_add(struct address_index *index, uint64_t address, uint32_t number)
{
    size_t at = COUNT_UP_TO(index, address, address);
    VECTOR_PUSH(index, {0});
    struct address_entry *entry = index->items + at;
    memmove(entry + 1, entry, (index->count - 1 - at) * sizeof *entry);
    *entry = (struct address_entry){address, number};
}
