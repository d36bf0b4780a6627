/* Finding free addresses within a jump's reach of an object, and out of the program's way. */
#include "runner/patch/mapping/holes.h"

#include <string.h>
#include <sys/resource.h>

#define LOWEST_ADDRESS 0x10000ULL
#define LEAST_STACK_ROOM (128ULL << 20)
#define MOST_STACK_ROOM (64ULL << 30)

static uint64_t stack_room(const struct holes *holes)
{
    struct rlimit limit = {0};
    prlimit(holes->owner, RLIMIT_STACK, NULL, &limit);
    return limit.rlim_cur < LEAST_STACK_ROOM  ? LEAST_STACK_ROOM
           : limit.rlim_cur > MOST_STACK_ROOM ? MOST_STACK_ROOM
                                              : limit.rlim_cur + LEAST_STACK_ROOM;
}

struct ptap_range holes_before(const struct holes *holes, size_t index)
{
    const struct loaded_region *regions = holes->map->regions.items;
    struct ptap_range hole = {index ? regions[index - 1].end : LOWEST_ADDRESS,
                              STUB_HIGHEST_ADDRESS};
    if (index < holes->map->regions.count && regions[index].start < hole.end)
        hole.end = regions[index].start;
    if (index < holes->map->regions.count && strcmp(regions[index].path, "[stack]") == 0)
        hole.end -= stack_room(holes);
    return hole;
}

bool holes_have(const struct holes *holes, uint64_t start, uint64_t size)
{
    struct ptap_range hole = holes_before(holes, COUNT_UP_TO(&holes->map->regions, start, start));
    return start >= hole.start && start < hole.end && size <= hole.end - start;
}

/* The highest address between the two from which `size` bytes are free; or 0. */
static uint64_t highest_free(const struct holes *holes, uint64_t lowest, uint64_t highest,
                             size_t size)
{
    for (size_t index = holes->map->regions.count + 1; index-- > 0;) {
        struct ptap_range hole = holes_before(holes, index);
        uint64_t top = (hole.end < highest ? hole.end : highest) & ~IN_PAGE;
        if (top > size && top - size >= hole.start && top - size >= lowest)
            return top - size;
    }
    return 0;
}

/* Stubs go below their object if they can. For a library they do not go just below, since the
   kernel puts the next library there, which should lie as it would untraced. Failing that they go
   far above, to leave the heap room to grow. Within half the reach of a library, they allow its
   shadows to lie on either side. */
uint64_t holes_choose(const struct holes *holes, const struct mapping *mapping,
                      struct ptap_range reached, size_t size)
{
    uint64_t start = reached.start, end = reached.end;
    uint64_t lowest = end > STUB_REACH ? end - STUB_REACH : 0, chosen = 0;
    if (!binary_is_executable(mapping->object->binary) && start > STUB_REACH) {
        chosen = highest_free(holes, end - STUB_REACH / 2, start - STUB_LIBRARY_ROOM, size);
        chosen = chosen ? chosen : highest_free(holes, end, start + STUB_REACH / 2, size);
    }
    chosen = chosen ? chosen : highest_free(holes, lowest, end, size);
    return chosen ? chosen : highest_free(holes, lowest, start + STUB_REACH, size);
}

bool holes_is_in_gap(const struct mapping *mapping, uint64_t start, uint64_t end)
{
    if (!STUB_USES_GAPS || mapping->is_piece)
        return false;
    const struct object *object = mapping->object;
    size_t count;
    start -= mapping->bias, end -= mapping->bias;
    if (start < object->start || start >= object->end || end > object->end)
        return false;
    const struct binary_segment *segments = binary_segments(object->binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++)
        if (start < segment->address + segment->memory_size && segment->address < end)
            return false;
    return true;
}

uint64_t holes_choose_gap(const struct holes *holes, const struct mapping *mapping,
                          struct ptap_range reached, size_t size)
{
    VECTOR_EACH (region, &holes->map->regions)
        if (!region->readable && !region->writable && !region->executable &&
            region->end - region->start >= size && region->end - size + STUB_REACH >= reached.end &&
            region->end <= reached.start + STUB_REACH &&
            holes_is_in_gap(mapping, region->start, region->end))
            return region->end - size;
    return 0;
}
