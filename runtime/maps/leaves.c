/* Making, resizing and emptying the leaves of packed arrays. */
#include "runtime/maps/leaves.h"

#define ROW_SIZE (sizeof(uint64_t) + PTAP_ROW_SLOTS * sizeof(int64_t))
#define ROW_ROOM 3        /* on average, so that few rows spill */
#define GREATEST_LEAP 8   /* by how much a leaf's room can be multiplied at once */
#define SPARSEST_SHARE 12 /* a leaf that uses less of its room shrinks */

/* The leaf has room for at least `wanted` elements, and for as many more as its block holds. */
static struct ptap_entry *make_leaf(struct ptap_map *map, const int64_t *keys, unsigned count,
                                    uint32_t hash, uint32_t wanted)
{
    size_t head = sizeof(struct ptap_entry) + count * sizeof *keys + sizeof(struct ptap_leaf);
    bool is_one_row = wanted <= PTAP_ROW_SLOTS;
    unsigned grade =
        ptap_pool_grade(head + (is_one_row ? (1 + wanted) * sizeof(int64_t)
                                           : (wanted + ROW_ROOM - 1) / ROW_ROOM * ROW_SIZE));
    struct ptap_entry *entry = ptap_map_enter(map, hash, grade);
    if (!entry)
        return NULL;
    for (unsigned key = 0; key < count; key++)
        entry->keys[key] = keys[key];
    struct ptap_leaf *leaf = ptap_leaf_of(entry, count);
    size_t size = ptap_pool_grade_size(grade) - head, values = size / sizeof(int64_t) - 1;
    leaf->count = 0;
    if (is_one_row) {
        leaf->rows = 1;
        leaf->room = values < PTAP_ROW_SLOTS ? values : PTAP_ROW_SLOTS;
        leaf->tags[0] = 0;
    } else {
        leaf->rows = size / ROW_SIZE;
        leaf->room = leaf->rows * ROW_ROOM;
        memset(leaf->tags, 0, leaf->rows * sizeof *leaf->tags);
    }
    return entry;
}

static int64_t *put(struct ptap_leaf *leaf, uint16_t tag)
{
    uint32_t slot = 0;
    ptap_leaf_search(leaf, tag, &slot);
    return ptap_leaf_fill(leaf, slot, tag);
}

/* NULL, with the leaf as it was, if there is no memory. */
static struct ptap_leaf *resize(struct ptap_map *map, struct ptap_entry *old, unsigned count,
                                uint32_t wanted)
{
    struct ptap_entry *entry = make_leaf(map, old->keys, count, old->hash, wanted);
    if (!entry)
        return NULL;
    struct ptap_leaf *from = ptap_leaf_of(old, count), *to = ptap_leaf_of(entry, count);
    for (uint32_t slot = 0; slot < from->rows * PTAP_ROW_SLOTS; slot++)
        if (ptap_leaf_tag(from, slot))
            *put(to, ptap_leaf_tag(from, slot)) = ptap_leaf_values(from)[slot];
    ptap_map_withdraw(map, old);
    return to;
}

/* Keys often run up or down through one leaf after another, so a leaf is likely to become as full
   as its neighbour. Heading straight for that size saves most of the moves, and leaves no slack. */
static uint32_t next_room(struct ptap_map *map, struct ptap_entry *entry, unsigned count)
{
    uint32_t room = ptap_leaf_of(entry, count)->room, wanted = 0, hash;
    for (int step = -1; step <= 1; step += 2) {
        struct ptap_entry *beside =
            ptap_leaf_find(map, entry->keys, count, entry->keys[count - 1] + step, &hash);
        if (beside && ptap_leaf_of(beside, count)->count > wanted)
            wanted = ptap_leaf_of(beside, count)->count;
    }
    while (wanted > GREATEST_LEAP * room)
        wanted /= GREATEST_LEAP;
    uint32_t usual = room < 64 ? 2 * room : room + room / 3;
    return wanted > usual ? wanted : usual;
}

int64_t *ptap_packed_insert(struct ptap_map *map, const int64_t *keys, unsigned count,
                            const struct ptap_spot *spot)
{
    uint16_t tag = ptap_tag_of(keys[count - 1]);
    if (!spot->entry) {
        struct ptap_entry *entry = make_leaf(map, keys, count, spot->hash, 1);
        if (!entry)
            return NULL;
        entry->keys[count - 1] = keys[count - 1] >> PTAP_LEAF_BITS;
        return ptap_leaf_fill(ptap_leaf_of(entry, count), 0, tag);
    }
    struct ptap_leaf *leaf = ptap_leaf_of(spot->entry, count);
    if (PTAP_LIKELY(leaf->count < leaf->room))
        return ptap_leaf_fill(leaf, spot->slot, tag);
    leaf = resize(map, spot->entry, count, next_room(map, spot->entry, count));
    return leaf ? put(leaf, tag) : NULL;
}

static uint32_t rows_between(const struct ptap_leaf *leaf, uint32_t from, uint32_t to)
{
    return to >= from ? to - from : to + leaf->rows - from;
}

/* Finds an element that has spilled past the row `gap`. */
static bool find_spilled(const struct ptap_leaf *leaf, uint32_t gap, uint32_t *slot)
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
    vacate(leaf, spot->slot);
    if (!leaf->count)
        keep_emptied(map, spot->entry, count);
    else if (PTAP_UNLIKELY(leaf->count * SPARSEST_SHARE < leaf->room))
        resize(map, spot->entry, count, 2 * leaf->count);
}
