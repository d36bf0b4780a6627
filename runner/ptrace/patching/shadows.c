/* Shadows: where a jump lands whose distance must have some bytes that trap. All jumps that use one
   shadow span the same distance, so they land in a sparse copy of the code's layout, where a second
   jump goes on to the stub. As a rule one shadow serves a whole object, and all four of its bytes
   trap. In a crowded address space there are several, each as large as some gap, and with only the
   trapping bytes that some window needs. */
#include "runner/ptrace/patching/shadows.h"

#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/space/inject.h"

static uint64_t landing_in(const struct shadow *shadow, uint64_t jump)
{
    return jump + JUMP_SIZE + shadow->distance;
}

static bool serves(const struct shadow *shadow, const struct shadow_need *need)
{
    uint64_t landing = landing_in(shadow, need->jump);
    return !(need->guards & ~shadow->guards) && landing >= shadow->start && landing < shadow->end &&
           shadow->end - landing >= JUMP_SIZE && jump_reaches(landing, need->goal);
}

uint64_t shadows_landing(const struct mapping *mapping, size_t count,
                         const struct shadow_need *need)
{
    for (size_t index = 0; index < count; index++)
        if (serves(&mapping->shadows.items[index], need))
            return landing_in(&mapping->shadows.items[index], need->jump);
    return 0;
}

struct shadow shadows_whole(const struct mapping *mapping, int32_t distance)
{
    uint64_t start = mapping->bias + mapping->code.start + distance;
    uint64_t end = mapping->bias + mapping->code.end + distance + 2 * JUMP_SIZE;
    return (struct shadow){start & ~IN_PAGE, (end + IN_PAGE) & ~IN_PAGE, distance,
                           stub_guards_of(distance)};
}

static bool find_whole(const struct space *space, const struct mapping *mapping,
                       const struct shadow_need *need, struct shadow *shadow)
{
    int32_t distance;
    for (unsigned index = 0; (distance = stub_shadow_distance(index)); index++) {
        *shadow = shadows_whole(mapping, distance);
        if (serves(shadow, need) &&
            regions_is_free(space, shadow->start, shadow->end - shadow->start))
            return true;
    }
    return false;
}

static int64_t greatest(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

/* Windows are served in order of address, so the shadow starts with this one and runs upward. */
static bool find_in_gap(const struct mapping *mapping, const struct shadow_need *need,
                        struct ptap_range gap, uint8_t guards, struct shadow *shadow)
{
    int64_t from = (int64_t)need->jump + JUMP_SIZE;
    int64_t lowest = greatest((int64_t)gap.start, (int64_t)need->goal - STUB_REACH);
    int64_t distance = stub_guarded_distance(greatest(lowest - from, INT32_MIN), guards);
    if (distance > INT32_MAX)
        return false;
    *shadow = shadows_whole(mapping, (int32_t)distance);
    shadow->start = (from + distance) & ~IN_PAGE;
    shadow->end = shadow->end < gap.end ? shadow->end : gap.end & ~IN_PAGE;
    return serves(shadow, need);
}

static bool find_partial(const struct space *space, const struct mapping *mapping,
                         const struct shadow_need *need, struct shadow *shadow)
{
    const uint64_t reach = 1ULL << 31;
    size_t first =
        need->jump > reach ? COUNT_UP_TO(&space->map.regions, end, need->jump - reach) : 0;
    size_t last = COUNT_UP_TO(&space->map.regions, start, need->jump + reach);
    for (uint8_t extra = STUB_ALL_GUARDS;; extra >>= 1) {
        for (size_t index = last + 1; index-- > first;) {
            struct ptap_range gap = regions_gap_before(space, index);
            if (gap.start < gap.end &&
                find_in_gap(mapping, need, gap, need->guards | extra, shadow))
                return true;
        }
        if (!extra)
            return false;
    }
}

bool shadows_add(struct injection *injection, struct space *space, struct mapping *mapping,
                 const struct shadow_need *need)
{
    struct shadow shadow;
    if (!find_whole(space, mapping, need, &shadow) && !find_partial(space, mapping, need, &shadow))
        return false;
    uint64_t size = shadow.end - shadow.start;
    if (!regions_map(injection, space, mapping, (struct region){shadow.start, size, size}))
        return false;
    VECTOR_PUSH(&mapping->shadows, shadow);
    return true;
}
