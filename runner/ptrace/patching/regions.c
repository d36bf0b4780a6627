/* Mapping memory for stubs and shadows into a paused space, and unmapping it. */
#include "runner/ptrace/patching/regions.h"

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/audience.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The region is added to the space's map by hand, since reading the whole map again would lengthen
   the pause. */
static void add_to_map(struct space *space, const struct region *region)
{
    size_t at = COUNT_BELOW(&space->map.regions, start, region->start);
    VECTOR_PUSH(&space->map.regions, {0});
    struct loaded_region *added = space->map.regions.items + at;
    memmove(added + 1, added, (space->map.regions.count - 1 - at) * sizeof *added);
    *added = (struct loaded_region){.start = region->start,
                                    .end = region->start + region->size,
                                    .readable = true,
                                    .executable = true,
                                    .path = ""};
}

bool regions_map(struct injection *injection, struct space *space, struct mapping *mapping,
                 struct region region)
{
    long start = INJECT(injection, SYS_mmap, region.start, region.size, PROT_READ | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
                            (region.start ? MAP_FIXED_NOREPLACE : 0),
                        -1, 0);
    if (start < 0)
        return false;
    region.start = start;
    VECTOR_PUSH(&mapping->regions, region);
    add_to_map(space, &region);
    say_detail(logging_run(injection->supervisor),
               "process %d: region %#" PRIx64 "-%#" PRIx64 " is mapped for %s", space->owner,
               region.start, region.start + region.size, binary_path(mapping->object->binary));
    return true;
}

void regions_drop_unused(struct injection *injection, struct space *space)
{
    VECTOR_EACH (region, &space->stub_memory.unused) {
        INJECT(injection, SYS_munmap, region->start, region->size);
        say_detail(logging_run(injection->supervisor),
                   "process %d: region %#" PRIx64 "-%#" PRIx64
                   " is unmapped, since nothing leads there any more",
                   space->owner, region->start, region->start + region->size);
    }
    space->stub_memory.unused.count = 0;
}
