/* Memory for stubs, within a jump's reach of an object and out of the program's way. */
#include "runner/ptrace/patching/regions.h"

#include "runner/ptrace/space/inject.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LOWEST_ADDRESS 0x10000ULL
#define HIGHEST_ADDRESS 0x7ffffffff000ULL
#define LIBRARY_ROOM (256ULL << 20)
#define LEAST_STACK_ROOM (128ULL << 20)
#define MOST_STACK_ROOM (64ULL << 30)

static uint64_t stack_room(const struct space *space)
{
    struct rlimit limit = {0};
    prlimit(space->owner, RLIMIT_STACK, NULL, &limit);
    return limit.rlim_cur < LEAST_STACK_ROOM  ? LEAST_STACK_ROOM
           : limit.rlim_cur > MOST_STACK_ROOM ? MOST_STACK_ROOM
                                              : limit.rlim_cur + LEAST_STACK_ROOM;
}

struct ptap_range regions_gap_before(const struct space *space, size_t index)
{
    const struct loaded_region *regions = space->map.regions.items;
    struct ptap_range gap = {index ? regions[index - 1].end : LOWEST_ADDRESS, HIGHEST_ADDRESS};
    if (index < space->map.regions.count && regions[index].start < gap.end)
        gap.end = regions[index].start;
    if (index < space->map.regions.count && strcmp(regions[index].path, "[stack]") == 0)
        gap.end -= stack_room(space);
    return gap;
}

bool regions_is_free(const struct space *space, uint64_t start, uint64_t size)
{
    struct ptap_range gap =
        regions_gap_before(space, COUNT_UP_TO(&space->map.regions, start, start));
    return start >= gap.start && start < gap.end && size <= gap.end - start;
}

/* Reading the whole map again would lengthen the pause. */
static void add_to_map(struct space *space, const struct region *region)
{
    size_t at = COUNT_BELOW(&space->map.regions, start, region->start);
    VECTOR_PUSH(&space->map.regions, {0});
    struct loaded_region *place = space->map.regions.items + at;
    memmove(place + 1, place, (space->map.regions.count - 1 - at) * sizeof *place);
    *place = (struct loaded_region){.start = region->start,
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
    return true;
}

/* Of the free places between two addresses; or 0. */
static uint64_t highest_place(const struct space *space, uint64_t lowest, uint64_t highest,
                              size_t size)
{
    for (size_t index = space->map.regions.count + 1; index-- > 0;) {
        struct ptap_range gap = regions_gap_before(space, index);
        uint64_t top = (gap.end < highest ? gap.end : highest) & ~IN_PAGE;
        if (top > size && top - size >= gap.start && top - size >= lowest)
            return top - size;
    }
    return 0;
}

/* Below the object if can be, and for a library not just below, where the kernel puts the next,
   which should lie as it would untraced. Failing that, far above, to leave the heap room to grow.
   From within half the reach of a library, its shadows can lie on either side. */
uint64_t regions_choose_place(const struct space *space, const struct mapping *mapping, size_t size)
{
    uint64_t start = mapping->bias + mapping->object->start;
    uint64_t end = mapping->bias + mapping->object->end;
    uint64_t lowest = end > STUB_REACH ? end - STUB_REACH : 0, place = 0;
    if (!binary_is_executable(mapping->object->binary) && start > STUB_REACH) {
        place = highest_place(space, end - STUB_REACH / 2, start - LIBRARY_ROOM, size);
        place = place ? place : highest_place(space, end, start + STUB_REACH / 2, size);
    }
    place = place ? place : highest_place(space, lowest, end, size);
    return place ? place : highest_place(space, lowest, start + STUB_REACH, size);
}

void regions_drop_unused(struct injection *injection, struct space *space)
{
    VECTOR_EACH (region, &space->stub_memory.unused)
        INJECT(injection, SYS_munmap, region->start, region->size);
    space->stub_memory.unused.count = 0;
}
