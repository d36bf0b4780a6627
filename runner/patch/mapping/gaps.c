/* Finding free addresses within a jump's reach of an object, and out of the program's way. */
#include "runner/patch/mapping/gaps.h"

#include <string.h>
#include <sys/resource.h>

#define LOWEST_ADDRESS 0x10000ULL
#define LEAST_STACK_ROOM (128ULL << 20)
#define MOST_STACK_ROOM (64ULL << 30)

static uint64_t stack_room(const struct gaps *gaps)
{
    struct rlimit limit = {0};
    prlimit(gaps->owner, RLIMIT_STACK, NULL, &limit);
    return limit.rlim_cur < LEAST_STACK_ROOM  ? LEAST_STACK_ROOM
           : limit.rlim_cur > MOST_STACK_ROOM ? MOST_STACK_ROOM
                                              : limit.rlim_cur + LEAST_STACK_ROOM;
}

struct ptap_range gaps_before(const struct gaps *gaps, size_t index)
{
    const struct loaded_region *regions = gaps->map->regions.items;
    struct ptap_range gap = {index ? regions[index - 1].end : LOWEST_ADDRESS, STUB_HIGHEST_ADDRESS};
    if (index < gaps->map->regions.count && regions[index].start < gap.end)
        gap.end = regions[index].start;
    if (index < gaps->map->regions.count && strcmp(regions[index].path, "[stack]") == 0)
        gap.end -= stack_room(gaps);
    return gap;
}

bool gaps_have(const struct gaps *gaps, uint64_t start, uint64_t size)
{
    struct ptap_range gap = gaps_before(gaps, COUNT_UP_TO(&gaps->map->regions, start, start));
    return start >= gap.start && start < gap.end && size <= gap.end - start;
}

/* The highest address between the two from which `size` bytes are free; or 0. */
static uint64_t highest_free(const struct gaps *gaps, uint64_t lowest, uint64_t highest,
                             size_t size)
{
    for (size_t index = gaps->map->regions.count + 1; index-- > 0;) {
        struct ptap_range gap = gaps_before(gaps, index);
        uint64_t top = (gap.end < highest ? gap.end : highest) & ~IN_PAGE;
        if (top > size && top - size >= gap.start && top - size >= lowest)
            return top - size;
    }
    return 0;
}

/* Stubs go below their object if they can. For a library they do not go just below, since the
   kernel puts the next library there, which should lie as it would untraced. Failing that they go
   far above, to leave the heap room to grow. Within half the reach of a library, they allow its
   shadows to lie on either side. */
uint64_t gaps_choose(const struct gaps *gaps, const struct mapping *mapping, size_t size)
{
    uint64_t start = mapping->bias + mapping->object->start;
    uint64_t end = mapping->bias + mapping->object->end;
    uint64_t lowest = end > STUB_REACH ? end - STUB_REACH : 0, chosen = 0;
    if (!binary_is_executable(mapping->object->binary) && start > STUB_REACH) {
        chosen = highest_free(gaps, end - STUB_REACH / 2, start - STUB_LIBRARY_ROOM, size);
        chosen = chosen ? chosen : highest_free(gaps, end, start + STUB_REACH / 2, size);
    }
    chosen = chosen ? chosen : highest_free(gaps, lowest, end, size);
    return chosen ? chosen : highest_free(gaps, lowest, start + STUB_REACH, size);
}
