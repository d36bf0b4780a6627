/* What the runner tells a module of the objects that a process has loaded. */
#ifndef PTAP_ABI_IMAGE_H
#define PTAP_ABI_IMAGE_H

#include "abi/types.h"

/* One loaded object's code, with the tables that the module needs (NULL if there is none). */
struct ptap_mapping {
    uint64_t start, end, bias;
    const char *path;
    const char *identity;
    const struct ptap_unwind_table *unwind;
    const struct ptap_symbol_table *symbols;
    const struct ptap_line_table *lines;
};

/* What a process has loaded at one time, sorted by address. An image never changes: loading or
   unloading makes a new one with a new `id`, which is never 0. */
struct ptap_image {
    uint32_t id, mapping_count;
    struct ptap_mapping mappings[];
};

#endif
