/* Memory for stubs, within a jump's reach of an object and out of the program's way.

   The shadow serves windows whose jump must consist of bytes that trap. All of an object's such
   jumps span the same distance, so they land in a sparse copy of its code's layout, where a second
   jump goes on to the stub. */
#include "runner/supervisor/parts.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define IN_PAGE ((uint64_t)PTAP_PAGE_SIZE - 1)
#define LOWEST_ADDRESS 0x10000ULL
#define HIGHEST_ADDRESS 0x7ffffffff000ULL
#define LIBRARY_ROOM (256ULL << 20)
#define LEAST_STACK_ROOM (128ULL << 20)
#define MOST_STACK_ROOM (64ULL << 30)

enum {
    STUB_ALIGNMENT = 16,
    SPARE_STUB_ROOM = 64 * 1024,
};

static uint64_t stack_room(const struct space *space)
{
    struct rlimit limit = {0};
    prlimit(space->owner, RLIMIT_STACK, NULL, &limit);
    return limit.rlim_cur < LEAST_STACK_ROOM  ? LEAST_STACK_ROOM
           : limit.rlim_cur > MOST_STACK_ROOM ? MOST_STACK_ROOM
                                              : limit.rlim_cur + LEAST_STACK_ROOM;
}

/* The free stretch before region `index`, or after the last. */
static struct ptap_range gap_before(const struct space *space, size_t index)
{
    const struct loaded_region *regions = space->map.regions.items;
    struct ptap_range gap = {index ? regions[index - 1].end : LOWEST_ADDRESS, HIGHEST_ADDRESS};
    if (index < space->map.regions.count && regions[index].start < gap.end)
        gap.end = regions[index].start;
    if (index < space->map.regions.count && strcmp(regions[index].path, "[stack]") == 0)
        gap.end -= stack_room(space);
    return gap;
}

static bool is_free(const struct space *space, uint64_t start, uint64_t size)
{
    struct ptap_range gap = gap_before(space, COUNT_UP_TO(&space->map.regions, start, start));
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

/* With no start, it goes where the kernel likes. */
static bool map_region(struct injection *injection, struct space *space, struct mapping *mapping,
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

static size_t aligned(size_t size)
{
    return (size + STUB_ALIGNMENT - 1) & -(size_t)STUB_ALIGNMENT;
}

static struct region *region_with_room(const struct mapping *mapping, size_t size)
{
    VECTOR_EACH (region, &mapping->regions)
        if (region->size - region->used >= size)
            return region;
    return NULL;
}

/* Of the free places between two addresses; or 0. */
static uint64_t highest_place(const struct space *space, uint64_t lowest, uint64_t highest,
                              size_t size)
{
    for (size_t index = space->map.regions.count + 1; index-- > 0;) {
        struct ptap_range gap = gap_before(space, index);
        uint64_t top = (gap.end < highest ? gap.end : highest) & ~IN_PAGE;
        if (top > size && top - size >= gap.start && top - size >= lowest)
            return top - size;
    }
    return 0;
}

/* As near below the object as can be; failing that as far above, to leave the heap room to grow.
   Just below a library is where the kernel puts the next, which should lie as it would untraced. */
static uint64_t choose_place(const struct space *space, const struct mapping *mapping, size_t size)
{
    uint64_t start = mapping->bias + mapping->object->start;
    uint64_t end = mapping->bias + mapping->object->end;
    uint64_t lowest = end > STUB_REACH ? end - STUB_REACH : 0, place = 0;
    if (!binary_is_executable(mapping->object->binary) && start > LIBRARY_ROOM)
        place = highest_place(space, lowest, start - LIBRARY_ROOM, size);
    place = place ? place : highest_place(space, lowest, end, size);
    return place ? place : highest_place(space, lowest, start + STUB_REACH, size);
}

bool regions_reserve(struct injection *injection, struct space *space, struct mapping *mapping,
                     size_t size, size_t count)
{
    size += count * STUB_ALIGNMENT;
    if (region_with_room(mapping, size))
        return true;
    size_t roomy = size + SPARE_STUB_ROOM;
    VECTOR_EACH (region, &mapping->regions)
        roomy += region->used < region->size ? region->size : 0;
    for (int attempt = 0; attempt < 2; attempt++) {
        struct region region = {.size = ((attempt ? size : roomy) + IN_PAGE) & ~IN_PAGE};
        region.start = choose_place(space, mapping, region.size);
        if ((region.start || mapping->is_far) && map_region(injection, space, mapping, region))
            return true;
    }
    return false;
}

uint64_t regions_take(struct mapping *mapping, size_t size)
{
    struct region *region = region_with_room(mapping, aligned(size));
    if (!region)
        return 0;
    region->used += aligned(size);
    return region->start + region->used - aligned(size);
}

static struct region shadow_at(const struct mapping *mapping, int32_t distance)
{
    uint64_t start = mapping->bias + mapping->object->code_start + distance;
    uint64_t end = mapping->bias + mapping->object->code_end + distance + 2 * JUMP_SIZE;
    struct region region = {.start = start & ~IN_PAGE};
    region.used = region.size = ((end + IN_PAGE) & ~IN_PAGE) - region.start;
    return region;
}

void regions_add_shadow(struct injection *injection, struct space *space, struct mapping *mapping)
{
    int32_t distance;
    for (unsigned index = 0; !mapping->shadow && !mapping->lacks_shadow; index++) {
        mapping->lacks_shadow = !(distance = stub_shadow_distance(index));
        struct region region = shadow_at(mapping, distance);
        if (distance && is_free(space, region.start, region.size)) {
            mapping->lacks_shadow = !map_region(injection, space, mapping, region);
            mapping->shadow = mapping->lacks_shadow ? 0 : distance;
        }
    }
}

void regions_add_both(struct injection *injection, struct space *space, struct mapping *mapping,
                      size_t size, size_t count)
{
    int32_t distance = stub_shadow_distance(0);
    struct region region = shadow_at(mapping, distance);
    region.size += (size + count * STUB_ALIGNMENT + SPARE_STUB_ROOM + IN_PAGE) & ~IN_PAGE;
    if (!mapping->regions.count &&
        mapping->bias + mapping->object->end - region.start < STUB_REACH &&
        is_free(space, region.start, region.size) && map_region(injection, space, mapping, region))
        mapping->shadow = distance;
}

void regions_drop_unused(struct injection *injection, struct space *space)
{
    VECTOR_EACH (region, &space->stub_memory.unused)
        INJECT(injection, SYS_munmap, region->start, region->size);
    space->stub_memory.unused.count = 0;
}

void regions_inherit(struct stub_memory *child, const struct stub_memory *parent)
{
    VECTOR_EACH (region, &parent->unused)
        VECTOR_PUSH(&child->unused, *region);
}

void regions_release(struct stub_memory *memory)
{
    VECTOR_RELEASE(&memory->unused);
}
