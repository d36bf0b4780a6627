/* The free addresses of an address space, less the room that its stack may grow into. */
#ifndef PTAP_RUNNER_PATCH_MAPPING_HOLES_H
#define PTAP_RUNNER_PATCH_MAPPING_HOLES_H

#include "binary/elf/loaded.h"
#include "runner/patch/mapping/mapping.h"

struct holes {
    const struct loaded_map *map;
    pid_t owner; /* the process whose stack limit counts */
};

/* The free stretch before the map's region with that index, or after the last. It may be empty. */
struct ptap_range holes_before(const struct holes *holes, size_t index);
/* Whether all those bytes are free. */
bool holes_have(const struct holes *holes, uint64_t start, uint64_t size);
/* An address for `size` bytes of the mapping's stubs, within reach of its code; or 0. */
uint64_t holes_choose(const struct holes *holes, const struct mapping *mapping, size_t size);

#endif
