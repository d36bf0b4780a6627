/* Packed arrays. If a script never asks for an array's order and its keys are numbers, elements
   whose keys differ only in the low bits of the last one share an entry, called a leaf. Addresses,
   ids and indexes lie close together, so such an element takes 10 to 30 bytes, and its neighbours
   have usually brought its leaf into the processor's cache. A leaf is of one of two kinds.

   A hashed leaf is a small hash table of its own. An element's tag is its low bits and a bit that
   no free slot has. Four tags make a row, which is searched as one word; a full row spills into the
   next.

       entry   keys, less those bits   struct ptap_leaf   a word for each row   the values

   A strided leaf has a slot for each of some evenly spaced keys, so nothing is searched for.

       entry   keys, less those bits   struct ptap_leaf   the stride   the values   a mark for each
 */
#ifndef PTAP_RUNTIME_MAPS_LEAVES_H
#define PTAP_RUNTIME_MAPS_LEAVES_H

#include "runtime/maps/hashing.h"

#define PTAP_LEAF_BITS 15
#define PTAP_ROW_SLOTS 4
#define PTAP_EACH_TAG 0x0001000100010001ULL
#define PTAP_TAG_IN_USE (1U << PTAP_LEAF_BITS)

#define PTAP_STRIDE_BITS 31

struct ptap_leaf {
    uint16_t rows; /* 0 if it is strided */
    uint16_t count;
    uint16_t room;        /* for elements; with one row or none, also how many values it has */
    uint16_t first_count; /* of a strided leaf: how many elements it was made for */
    uint64_t tags[];
};

/* Slot n is for the tag `first` + n * `step`. */
struct ptap_stride {
    uint32_t reciprocal; /* 2^PTAP_STRIDE_BITS / `step`, rounded up */
    uint16_t first, step;
};

/* Where an element is, or would go. */
struct ptap_spot {
    struct ptap_entry *entry; /* NULL if it has no leaf */
    uint32_t hash;
    uint32_t slot; /* if the leaf has room */
};

static inline struct ptap_leaf *ptap_leaf_of(struct ptap_entry *entry, unsigned key_count)
{
    return (struct ptap_leaf *)(entry->keys + key_count);
}

static inline int64_t *ptap_leaf_values(struct ptap_leaf *leaf)
{
    return (int64_t *)(leaf->tags + (leaf->rows ? leaf->rows : 1));
}

static inline struct ptap_stride *ptap_stride_of(struct ptap_leaf *leaf)
{
    return (struct ptap_stride *)leaf->tags;
}

/* Of a strided leaf: which slots are in use. */
static inline bool *ptap_leaf_marks(struct ptap_leaf *leaf)
{
    return (bool *)(leaf->tags + 1 + leaf->room);
}

static inline uint16_t ptap_tag_of(int64_t key)
{
    return (uint16_t)key | PTAP_TAG_IN_USE;
}

static inline uint32_t ptap_first_row(const struct ptap_leaf *leaf, uint16_t tag)
{
    if (leaf->rows == 1)
        return 0;
    uint32_t mixed = tag * (uint32_t)(PTAP_GOLDEN_RATIO >> 32);
    mixed = (mixed ^ mixed >> 15) * (uint32_t)(PTAP_ROOT_OF_TWO >> 32);
    return (uint64_t)mixed * leaf->rows >> 32;
}

static inline uint32_t ptap_next_row(const struct ptap_leaf *leaf, uint32_t row)
{
    return row + 1 < leaf->rows ? row + 1 : 0;
}

/* The top bit of each free slot's tag. */
static inline uint64_t ptap_free_slots(uint64_t row)
{
    return ~row & PTAP_EACH_TAG * PTAP_TAG_IN_USE;
}

static inline uint32_t ptap_first_slot(uint32_t row, uint64_t marks)
{
    return row * PTAP_ROW_SLOTS + (uint32_t)__builtin_ctzll(marks) / 16;
}

/* The leaf's `room` or more, if it has no slot for the tag. The product's fraction stays below
   2^PTAP_LEAF_BITS for a multiple of the step, and is at least twice that for any other. */
static inline uint64_t ptap_strided_slot(struct ptap_leaf *leaf, uint16_t tag)
{
    const struct ptap_stride *stride = ptap_stride_of(leaf);
    uint64_t product = (uint64_t)(uint32_t)(tag - stride->first) * stride->reciprocal;
    return PTAP_UNLIKELY(product & ((1U << PTAP_STRIDE_BITS) - (1U << PTAP_LEAF_BITS)))
               ? UINT32_MAX
               : product >> PTAP_STRIDE_BITS;
}

/* A leaf of several rows always has a free slot. */
PTAP_INLINED int64_t *ptap_leaf_search(struct ptap_leaf *leaf, uint16_t tag, uint32_t *slot)
{
    if (!leaf->rows) {
        uint64_t strided = ptap_strided_slot(leaf, tag);
        *slot = (uint32_t)strided;
        return PTAP_LIKELY(strided < leaf->room) && ptap_leaf_marks(leaf)[strided]
                   ? ptap_leaf_values(leaf) + strided
                   : NULL;
    }
    for (uint32_t row = ptap_first_row(leaf, tag);; row = ptap_next_row(leaf, row)) {
        uint64_t differences = leaf->tags[row] ^ tag * PTAP_EACH_TAG;
        uint64_t matches = (differences - PTAP_EACH_TAG) & ptap_free_slots(differences);
        if (matches) {
            *slot = ptap_first_slot(row, matches);
            return ptap_leaf_values(leaf) + *slot;
        }
        uint64_t vacant = ptap_free_slots(leaf->tags[row]);
        if (PTAP_LIKELY(vacant)) {
            *slot = ptap_first_slot(row, vacant);
            return NULL;
        }
        if (leaf->rows == 1)
            return NULL;
    }
}

/* `high` stands for the last key. */
PTAP_INLINED struct ptap_entry *ptap_leaf_find(struct ptap_map *map, const int64_t *keys,
                                               unsigned count, int64_t high, uint32_t *hash)
{
    uint64_t mixed = 0;
    for (unsigned key = 0; key + 2 < count; key++)
        mixed = ptap_mix_number(mixed, keys[key]);
    *hash = ptap_mix(mixed, count > 1 ? keys[count - 2] : 0, high) * PTAP_GOLDEN_RATIO >> 32;
    struct ptap_entry *entry = ptap_map_chain(map, *hash);
    for (; entry; entry = entry->chain) {
        int64_t difference = entry->keys[count - 1] ^ high;
        for (unsigned key = 0; key + 1 < count; key++)
            difference |= entry->keys[key] ^ keys[key];
        if (PTAP_LIKELY(!difference))
            break;
    }
    return entry;
}

/* The value, or NULL. */
PTAP_INLINED int64_t *ptap_packed_search(struct ptap_map *map, const int64_t *keys, unsigned count,
                                         struct ptap_spot *spot)
{
    int64_t last = keys[count - 1];
    spot->entry = ptap_leaf_find(map, keys, count, last >> PTAP_LEAF_BITS, &spot->hash);
    spot->slot = 0;
    if (!spot->entry)
        return NULL;
    return ptap_leaf_search(ptap_leaf_of(spot->entry, count), ptap_tag_of(last), &spot->slot);
}

/* Whether the slot that a search has left for a missing element can be filled. */
static inline bool ptap_leaf_has_room(const struct ptap_leaf *leaf, uint32_t slot)
{
    return (leaf->rows ? leaf->count : slot) < leaf->room;
}

/* Fills a free slot, and returns its value, which is 0. */
static inline int64_t *ptap_leaf_fill(struct ptap_leaf *leaf, uint32_t slot, uint16_t tag)
{
    int64_t *value = ptap_leaf_values(leaf) + slot;
    if (leaf->rows)
        leaf->tags[slot / PTAP_ROW_SLOTS] |= (uint64_t)tag << slot % PTAP_ROW_SLOTS * 16;
    else
        ptap_leaf_marks(leaf)[slot] = true;
    leaf->count++;
    *value = 0;
    return value;
}

/* These are given what a search has just left in `spot`. The first is for an element that has no
   leaf, or no room in it, and returns NULL if there is no memory. */
int64_t *ptap_packed_insert(struct ptap_map *map, const int64_t *keys, unsigned count,
                            const struct ptap_spot *spot);
void ptap_packed_remove(struct ptap_map *map, unsigned count, const struct ptap_spot *spot);

static inline uint32_t ptap_leaf_slots(const struct ptap_leaf *leaf)
{
    return leaf->rows ? leaf->rows * PTAP_ROW_SLOTS : leaf->room;
}

/* 0 for a free slot. */
static inline uint16_t ptap_leaf_tag(struct ptap_leaf *leaf, uint32_t slot)
{
    if (leaf->rows)
        return leaf->tags[slot / PTAP_ROW_SLOTS] >> slot % PTAP_ROW_SLOTS * 16;
    const struct ptap_stride *stride = ptap_stride_of(leaf);
    return ptap_leaf_marks(leaf)[slot] ? stride->first + slot * stride->step : 0;
}

#endif
