/* Making, resizing and emptying the leaves of packed arrays. */
#include "runtime/maps/leaves.h"

#define ROW_SIZE (sizeof(uint64_t) + PTAP_ROW_SLOTS * sizeof(int64_t))
#define ROW_ROOM 3        /* on average, so that few rows spill */
#define GREATEST_LEAP 8   /* by how much a leaf's room can be multiplied at once */
#define SPARSEST_SHARE 12 /* a leaf that uses less of its room shrinks */
#define STRIDED_SLOT_SIZE (sizeof(int64_t) + sizeof(bool))
#define STRIDED_SHARE 3 /* a leaf is made strided if its elements would fill that much of it */

/* The tags that a leaf must hold lie from `lowest` to `highest`, at multiples of `step` apart. */
struct extent {
    uint32_t lowest, highest, step;
};

/* `size` is what must follow the struct ptap_leaf, and becomes what can. */
static struct ptap_leaf *enter_leaf(struct ptap_map *map, const int64_t *keys, unsigned count,
                                    uint32_t hash, size_t *size)
{
    size_t head = sizeof(struct ptap_entry) + count * sizeof *keys + sizeof(struct ptap_leaf);
    unsigned grade = ptap_pool_grade(head + *size);
    struct ptap_entry *entry = ptap_map_enter(map, hash, grade);
    if (!entry)
        return NULL;
    for (unsigned key = 0; key < count; key++)
        entry->keys[key] = keys[key];
    *size = ptap_pool_grade_size(grade) - head;
    ptap_leaf_of(entry, count)->count = 0;
    return ptap_leaf_of(entry, count);
}

/* The leaf has room for at least `wanted` elements, and for as many more as its block holds. */
static struct ptap_leaf *make_hashed(struct ptap_map *map, const int64_t *keys, unsigned count,
                                     uint32_t hash, uint32_t wanted)
{
    bool is_one_row = wanted <= PTAP_ROW_SLOTS;
    size_t size =
        is_one_row ? (1 + wanted) * sizeof(int64_t) : (wanted + ROW_ROOM - 1) / ROW_ROOM * ROW_SIZE;
    struct ptap_leaf *leaf = enter_leaf(map, keys, count, hash, &size);
    if (leaf && is_one_row) {
        size_t values = size / sizeof(int64_t) - 1;
        leaf->rows = 1;
        leaf->room = values < PTAP_ROW_SLOTS ? values : PTAP_ROW_SLOTS;
        leaf->tags[0] = 0;
    } else if (leaf) {
        leaf->rows = size / ROW_SIZE;
        leaf->room = leaf->rows * ROW_ROOM;
        memset(leaf->tags, 0, leaf->rows * sizeof *leaf->tags);
    }
    return leaf;
}

static uint32_t least(uint32_t first, uint32_t second)
{
    return first < second ? first : second;
}

static uint32_t slots_in(struct extent extent)
{
    return (extent.highest - extent.lowest) / extent.step + 1;
}

/* Most of the spare slots go to the side on which `tag` lies, since keys often run up or down. */
static struct ptap_leaf *make_strided(struct ptap_map *map, struct ptap_entry *old, unsigned count,
                                      struct extent extent, uint32_t spare, uint16_t tag)
{
    uint32_t below = (extent.lowest - PTAP_TAG_IN_USE) / extent.step;
    uint32_t above = (UINT16_MAX - extent.highest) / extent.step;
    spare = least(spare, below + above);
    above = least(above, tag == extent.highest  ? spare - spare / 4
                         : tag == extent.lowest ? spare / 4
                                                : spare / 2);
    below = least(below, spare - above);
    uint32_t room = slots_in(extent) + spare;
    size_t size = sizeof(struct ptap_stride) + room * STRIDED_SLOT_SIZE;
    struct ptap_leaf *leaf = enter_leaf(map, old->keys, count, old->hash, &size);
    if (!leaf)
        return NULL;
    leaf->rows = 0;
    leaf->room = room;
    leaf->first_count = ptap_leaf_of(old, count)->count + 1;
    *ptap_stride_of(leaf) =
        (struct ptap_stride){((1U << PTAP_STRIDE_BITS) + extent.step - 1) / extent.step,
                             extent.lowest - below * extent.step, extent.step};
    memset(ptap_leaf_marks(leaf), false, room);
    return leaf;
}

static uint32_t common_divisor(uint32_t first, uint32_t second)
{
    while (second) {
        uint32_t rest = first % second;
        first = second;
        second = rest;
    }
    return first;
}

/* Of the leaf's elements and `tag`, which is not among them. */
static struct extent measure(struct ptap_leaf *leaf, uint16_t tag)
{
    struct extent extent = {tag, tag, leaf->rows ? 0 : ptap_stride_of(leaf)->step};
    bool needs_step = true;
    for (uint32_t slot = 0; slot < ptap_leaf_slots(leaf); slot++) {
        uint32_t other = ptap_leaf_tag(leaf, slot);
        if (!other)
            continue;
        extent.lowest = least(extent.lowest, other);
        extent.highest = other > extent.highest ? other : extent.highest;
        if (needs_step)
            extent.step = common_divisor(other > tag ? other - tag : tag - other, extent.step);
        needs_step = leaf->rows && extent.step != 1;
    }
    extent.step = extent.step ? extent.step : 1;
    return extent;
}

static int64_t *put(struct ptap_leaf *leaf, uint16_t tag)
{
    uint32_t slot = 0;
    ptap_leaf_search(leaf, tag, &slot);
    return ptap_leaf_fill(leaf, slot, tag);
}

/* Whether a strided leaf has about as many elements as it was made for. Its keys then come and go,
   and it could have to be remade for each, which a hashed leaf does not. */
static bool is_restless(const struct ptap_leaf *leaf)
{
    return !leaf->rows && leaf->count <= leaf->first_count + leaf->first_count / 8 &&
           leaf->count >= leaf->first_count / 2;
}

/* Remakes a leaf with room for `wanted` elements, and a slot for `tag`, which it lacks. NULL, with
   the leaf as it was, if there is no memory. */
static struct ptap_leaf *resize(struct ptap_map *map, struct ptap_entry *old, unsigned count,
                                uint32_t wanted, uint16_t tag)
{
    struct ptap_leaf *from = ptap_leaf_of(old, count), *to;
    struct extent extent = measure(from, tag);
    uint32_t slots = slots_in(extent), elements = from->count + 1;
    if (slots <= STRIDED_SHARE * elements && wanted > PTAP_ROW_SLOTS && !is_restless(from))
        to = make_strided(map, old, count, extent, (wanted - elements) * slots / elements, tag);
    else
        to = make_hashed(map, old->keys, count, old->hash, wanted);
    if (!to)
        return NULL;
    for (uint32_t slot = 0, end = ptap_leaf_slots(from); slot < end; slot++)
        if (ptap_leaf_tag(from, slot))
            *put(to, ptap_leaf_tag(from, slot)) = ptap_leaf_values(from)[slot];
    ptap_map_withdraw(map, old);
    return to;
}

/* Keys often run up or down through one leaf after another, so a leaf is likely to become as full
   as its neighbour. Heading straight for that size saves most of the moves, and leaves no slack. */
static uint32_t next_room(struct ptap_map *map, struct ptap_entry *entry, unsigned count)
{
    uint32_t held = ptap_leaf_of(entry, count)->count, wanted = 0, hash;
    for (int step = -1; step <= 1; step += 2) {
        struct ptap_entry *beside =
            ptap_leaf_find(map, entry->keys, count, entry->keys[count - 1] + step, &hash);
        if (beside && ptap_leaf_of(beside, count)->count > wanted)
            wanted = ptap_leaf_of(beside, count)->count;
    }
    while (wanted > GREATEST_LEAP * held)
        wanted /= GREATEST_LEAP;
    uint32_t usual = held < 64 ? 2 * held : held + held / 3;
    return wanted > usual ? wanted : usual;
}

int64_t *ptap_packed_insert(struct ptap_map *map, const int64_t *keys, unsigned count,
                            const struct ptap_spot *spot)
{
    uint16_t tag = ptap_tag_of(keys[count - 1]);
    struct ptap_leaf *leaf;
    if (spot->entry && ptap_leaf_of(spot->entry, count)->count) {
        leaf = resize(map, spot->entry, count, next_room(map, spot->entry, count), tag);
    } else if ((leaf = make_hashed(map, keys, count, spot->hash, 1))) {
        map->last->keys[count - 1] = keys[count - 1] >> PTAP_LEAF_BITS;
        if (spot->entry)
            ptap_map_withdraw(map, spot->entry);
    }
    return leaf ? put(leaf, tag) : NULL;
}

static uint32_t rows_between(const struct ptap_leaf *leaf, uint32_t from, uint32_t to)
{
    return to >= from ? to - from : to + leaf->rows - from;
}

/* Finds an element that has spilled past the row `gap`. */
static bool find_spilled(struct ptap_leaf *leaf, uint32_t gap, uint32_t *slot)
{
    for (uint32_t row = ptap_next_row(leaf, gap); row != gap; row = ptap_next_row(leaf, row)) {
        for (*slot = row * PTAP_ROW_SLOTS; *slot < (row + 1) * PTAP_ROW_SLOTS; ++*slot) {
            uint16_t tag = ptap_leaf_tag(leaf, *slot);
            if (tag &&
                rows_between(leaf, ptap_first_row(leaf, tag), row) >= rows_between(leaf, gap, row))
                return true;
        }
        if (ptap_free_slots(leaf->tags[row]))
            break;
    }
    return false;
}

/* A search ends at a row with a free slot, so what has spilled past a full row moves back. */
static void vacate(struct ptap_leaf *leaf, uint32_t slot)
{
    for (uint32_t spilled;; slot = spilled) {
        uint32_t row = slot / PTAP_ROW_SLOTS;
        bool was_full = !ptap_free_slots(leaf->tags[row]);
        leaf->tags[row] &= ~(0xffffULL << slot % PTAP_ROW_SLOTS * 16);
        leaf->count--;
        if (!was_full || !find_spilled(leaf, row, &spilled))
            return;
        *ptap_leaf_fill(leaf, slot, ptap_leaf_tag(leaf, spilled)) = ptap_leaf_values(leaf)[spilled];
    }
}

/* An element that comes and goes, as under tid(), then finds its leaf waiting. */
static void keep_emptied(struct ptap_map *map, struct ptap_entry *entry, unsigned count)
{
    if (map->emptied && map->emptied != entry && !ptap_leaf_of(map->emptied, count)->count)
        ptap_map_withdraw(map, map->emptied);
    map->emptied = entry;
}

void ptap_packed_remove(struct ptap_map *map, unsigned count, const struct ptap_spot *spot)
{
    struct ptap_leaf *leaf = ptap_leaf_of(spot->entry, count);
    uint16_t tag = ptap_leaf_tag(leaf, spot->slot);
    if (leaf->rows) {
        vacate(leaf, spot->slot);
    } else {
        ptap_leaf_marks(leaf)[spot->slot] = false;
        leaf->count--;
    }
    if (!leaf->count)
        keep_emptied(map, spot->entry, count);
    else if (PTAP_UNLIKELY(leaf->count * SPARSEST_SHARE < leaf->room))
        resize(map, spot->entry, count, 2 * leaf->count, tag);
}
