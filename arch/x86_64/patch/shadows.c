/* Shadows for x86-64. As a rule one shadow serves a whole object, and all four bytes of its
   distance trap. In a crowded address space there are several, each as large as some hole, and with
   only the trapping bytes that some window needs. */
#include "runner/patch/mapping/shadows.h"

#include "arch/x86_64/patch/assembly.h"
#include "runner/patch/plan/jumps.h"

#include <string.h>

/* int3, then the one-byte opcodes that 64-bit mode rejects. As the top byte of a distance, they
   lead downward, and then upward, the farthest first. */
static const uint8_t traps[] = {TRAP, 0xce, 0x61, 0x60, 0x3f, 0x37, 0x2f, 0x27,
                                0x1f, 0x1e, 0x17, 0x16, 0x0e, 0x07, 0x06};

/* The distances that a jump can span with bytes that all trap, best first; 0 after the last. */
static int32_t trapping_distance(unsigned index)
{
    unsigned count = COUNT_OF(traps);
    if (index >= count * count)
        return 0;
    return (int32_t)((uint32_t)traps[index / count] << 24 | traps[index % count] << 16 | TRAP << 8 |
                     TRAP);
}

/* The bytes of a distance that trap, as a window's `guards`. */
static uint8_t guards_of(int32_t distance)
{
    uint8_t guards = 0;
    for (unsigned byte = 0; byte < sizeof distance; byte++)
        guards |= (memchr(traps, (uint8_t)(distance >> 8 * byte), sizeof traps) != NULL) << byte;
    return guards;
}

/* The least distance from `least` on in which those bytes trap. It may be more than 32 bits. */
static int64_t guarded_distance(int64_t least, uint8_t guards)
{
    for (unsigned wrong; (wrong = guards & ~guards_of((int32_t)least));) {
        int highest = 31 - __builtin_clz(wrong);
        least = (least | ((1LL << 8 * highest) - 1)) + 1;
    }
    return least;
}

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

/* A shadow for all of the mapping's code, wherever that would lie. */
static struct shadow whole_at(const struct mapping *mapping, int32_t distance)
{
    uint64_t start = mapping->bias + mapping->code.start + distance;
    uint64_t end = mapping->bias + mapping->code.end + distance + 2 * JUMP_SIZE;
    return (struct shadow){start & ~IN_PAGE, (end + IN_PAGE) & ~IN_PAGE, distance,
                           guards_of(distance)};
}

static bool find_whole(const struct holes *holes, const struct mapping *mapping,
                       const struct shadow_need *need, struct shadow *shadow)
{
    int32_t distance;
    for (unsigned index = 0; (distance = trapping_distance(index)); index++) {
        *shadow = whole_at(mapping, distance);
        if (serves(shadow, need) && holes_have(holes, shadow->start, shadow->end - shadow->start))
            return true;
    }
    return false;
}

static int64_t greatest(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

/* Windows are served in order of address, so the shadow starts with this one and runs upward. */
static bool find_in_hole(const struct mapping *mapping, const struct shadow_need *need,
                         struct ptap_range hole, uint8_t guards, struct shadow *shadow)
{
    int64_t from = (int64_t)need->jump + JUMP_SIZE;
    int64_t lowest = greatest((int64_t)hole.start, (int64_t)need->goal - STUB_REACH);
    int64_t distance = guarded_distance(greatest(lowest - from, INT32_MIN), guards);
    if (distance > INT32_MAX)
        return false;
    *shadow = whole_at(mapping, (int32_t)distance);
    shadow->start = (from + distance) & ~IN_PAGE;
    shadow->end = shadow->end < hole.end ? shadow->end : hole.end & ~IN_PAGE;
    return serves(shadow, need);
}

static bool find_partial(const struct holes *holes, const struct mapping *mapping,
                         const struct shadow_need *need, struct shadow *shadow)
{
    const uint64_t reach = 1ULL << 31;
    size_t first =
        need->jump > reach ? COUNT_UP_TO(&holes->map->regions, end, need->jump - reach) : 0;
    size_t last = COUNT_UP_TO(&holes->map->regions, start, need->jump + reach);
    for (uint8_t extra = WINDOW_ALL_GUARDS;; extra >>= 1) {
        for (size_t index = last + 1; index-- > first;) {
            struct ptap_range hole = holes_before(holes, index);
            if (hole.start < hole.end &&
                find_in_hole(mapping, need, hole, need->guards | extra, shadow))
                return true;
        }
        if (!extra)
            return false;
    }
}

struct shadow shadows_best(const struct mapping *mapping)
{
    return whole_at(mapping, trapping_distance(0));
}

bool shadows_find(const struct holes *holes, const struct mapping *mapping,
                  const struct shadow_need *need, struct shadow *shadow)
{
    return find_whole(holes, mapping, need, shadow) || find_partial(holes, mapping, need, shadow);
}

uint64_t shadows_jump_to(const struct shadow *shadow, uint64_t landing)
{
    return landing - shadow->distance - JUMP_SIZE;
}
