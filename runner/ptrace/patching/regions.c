/* Mapping memory for stubs and shadows into a paused space, and unmapping it. */
#include "runner/ptrace/patching/regions.h"

#include "runner/patch/mapping/holes.h"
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
    bool fills_gap = region->is_in_gap && at < space->map.regions.count &&
                     space->map.regions.items[at].start == region->start;
    if (region->is_in_gap && !fills_gap)
        space->map.regions.items[at - 1].end = region->start;
    if (!fills_gap) {
        VECTOR_PUSH(&space->map.regions, {0});
        struct loaded_region *next = space->map.regions.items + at;
        memmove(next + 1, next, (space->map.regions.count - 1 - at) * sizeof *next);
    }
    space->map.regions.items[at] = (struct loaded_region){.start = region->start,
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
                            (region.is_in_gap ? MAP_FIXED
                             : region.start   ? MAP_FIXED_NOREPLACE
                                              : 0),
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

/* Whatever the program mapped in a hole within a library would be unmapped with that library. */
void regions_unmap(struct injection *injection, const struct space *space, uint64_t start,
                   uint64_t end)
{
    bool is_in_gap = false;
    VECTOR_EACH (mapping, &space->mappings)
        is_in_gap |=
            holes_is_in_gap(mapping, start, end) && !binary_is_executable(mapping->object->binary);
    if (is_in_gap)
        INJECT(injection, SYS_mmap, start, end - start, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    else
        INJECT(injection, SYS_munmap, start, end - start);
}

void regions_drop_unused(struct injection *injection, struct space *space)
{
    VECTOR_EACH (region, &space->stub_memory.unused) {
        regions_unmap(injection, space, region->start, region->start + region->size);
        say_detail(logging_run(injection->supervisor),
                   "process %d: region %#" PRIx64 "-%#" PRIx64
                   " is unmapped, since nothing leads there any more",
                   space->owner, region->start, region->start + region->size);
    }
    space->stub_memory.unused.count = 0;
}
