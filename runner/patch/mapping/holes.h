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
/* An address for `size` bytes of the mapping's stubs, within reach of `reached`; or 0. */
uint64_t holes_choose(const struct holes *holes, const struct mapping *mapping,
                      struct ptap_range reached, size_t size);

/* A loader leaves the *gaps* between a library's segments mapped, with no rights, and unmaps them
   with the library. Where jumps are short, they may be the only room within reach. */
bool holes_is_in_gap(const struct mapping *mapping, uint64_t start, uint64_t end);
/* Like holes_choose(), for the end of what is left of a gap. */
uint64_t holes_choose_gap(const struct holes *holes, const struct mapping *mapping,
                          struct ptap_range reached, size_t size);

#endif
