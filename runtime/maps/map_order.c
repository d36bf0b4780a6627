/* The order of an array's entries: sorting, and folding the shards in the order of insertion. */
#include "runtime/core/handler.h"
#include "runtime/core/locks.h"
#include "runtime/maps/buckets.h"

/* Up to this limit only the leading entries are sorted. It is SystemTap's, since the order of the
   rest shows in a later foreach. */
#define SELECTION_MAX 30

struct sorter {
    const struct ptap_map_type *type;
    struct ptap_order order;
    bool by_string;
};

static int64_t sort_cell(const struct sorter *sorter, struct ptap_entry *entry)
{
    if (sorter->order.column)
        return entry->keys[sorter->order.column - 1];
    void *value = ptap_entry_value(entry, sorter->type);
    if (sorter->type->values == PTAP_STATISTICS)
        return ptap_extract(value, sorter->type->shape, sorter->order.extractor);
    return sorter->by_string ? PTAP_CELL(ptap_value_string(value)) : ptap_value_long(value);
}

static bool goes_before(const struct sorter *sorter, struct ptap_entry *entry,
                        struct ptap_entry *other)
{
    int64_t left = sort_cell(sorter, entry), right = sort_cell(sorter, other);
    if (sorter->by_string) {
        left = ptap_string_compare(PTAP_STRING(left), PTAP_STRING(right));
        right = 0;
    }
    return sorter->order.direction > 0 ? left < right : left > right;
}

static struct ptap_entry *merge(const struct sorter *sorter, struct ptap_entry *earlier,
                                struct ptap_entry *later)
{
    struct ptap_entry *first = NULL, **tail = &first;
    while (earlier && later) {
        struct ptap_entry **source = goes_before(sorter, later, earlier) ? &later : &earlier;
        *tail = *source;
        tail = &(*source)->next;
        *source = *tail;
    }
    *tail = earlier ? earlier : later;
    return first;
}

/* A merge sort in which runs[n] is empty or holds 2^n entries. */
static void sort_all(const struct sorter *sorter, struct ptap_map *map)
{
    struct ptap_entry *runs[33] = {0};
    for (struct ptap_entry *run = map->first, *next; run; run = next) {
        next = run->next;
        run->next = NULL;
        unsigned level = 0;
        for (; runs[level]; level++) {
            run = merge(sorter, runs[level], run);
            runs[level] = NULL;
        }
        runs[level] = run;
    }
    map->first = map->last = NULL;
    for (unsigned level = 0; level < sizeof runs / sizeof *runs; level++)
        map->first = merge(sorter, runs[level], map->first);
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next) {
        entry->previous = map->last;
        map->last = entry;
    }
}

/* An insertion sort into a sorted head of `limit` entries, the last of which is `boundary`. */
static void sort_leaders(const struct sorter *sorter, struct ptap_map *map, int64_t limit)
{
    struct ptap_entry *boundary = map->first;
    int64_t sorted = 1;
    for (struct ptap_entry *entry = boundary->next, *next; entry; entry = next, sorted++) {
        next = entry->next;
        struct ptap_entry *previous = boundary;
        while (previous && goes_before(sorter, entry, previous))
            previous = previous->previous;
        if (previous == boundary) {
            boundary = sorted < limit ? entry : boundary;
            continue;
        }
        ptap_map_unlink(map, entry);
        ptap_map_link(map, entry, previous);
        if (sorted >= limit)
            boundary = boundary->previous;
    }
}

void ptap_map_sort(struct ptap_map *map, const struct ptap_map_type *type, struct ptap_order order,
                   int64_t limit)
{
    if (limit <= 0 || !map->first)
        return;
    bool by_string =
        order.column ? type->string_keys >> (order.column - 1) & 1 : type->values == PTAP_STRINGS;
    struct sorter sorter = {type, order, by_string};
    if (limit <= SELECTION_MAX)
        sort_leaders(&sorter, map, limit);
    else
        sort_all(&sorter, map);
}

void ptap_map_note_percentiles(struct ptap_map *map, const struct ptap_map_type *type, int64_t part,
                               int64_t whole)
{
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next) {
        struct ptap_statistic *statistic = ptap_entry_value(entry, type);
        if (statistic->count)
            ptap_distribution_of(statistic, type->shape)->sort_key =
                ptap_percentile(statistic, type->shape, part, whole);
    }
}

static void fold_entry(struct ptap_context *context, struct ptap_map *total,
                       const struct ptap_map_type *type, struct ptap_entry *entry)
{
    if (type->values == PTAP_STRINGS) {
        ptap_map_set_string(context, total, type, entry->keys,
                            ptap_value_string(ptap_entry_value(entry, type)));
        return;
    }
    void *value = ptap_map_add(context, total, type, entry->keys);
    if (value && type->values == PTAP_STATISTICS)
        ptap_statistic_merge(context, value, &total->pool, ptap_entry_value(entry, type),
                             type->shape);
    else if (value)
        *(int64_t *)value += ptap_value_long(ptap_entry_value(entry, type));
}

void ptap_collect_maps(struct ptap_map *copies, struct ptap_map *collected,
                       const struct ptap_map_type *type)
{
    for (unsigned shard = 1; shard <= PTAP_SHARDS; shard++) {
        if (!copies[shard].first)
            continue;
        struct ptap_map empty = collected[shard - 1];
        collected[shard - 1] = copies[shard];
        copies[shard] = empty;
    }
    *type->serial = 0;
}

void ptap_fold_collected(struct ptap_context *context, struct ptap_map *total,
                         struct ptap_map *collected, const struct ptap_map_type *type)
{
    struct ptap_map *pending[PTAP_SHARDS];
    unsigned count = 0;
    for (unsigned index = 0; index < PTAP_SHARDS; index++)
        if (collected[index].first)
            pending[count++] = &collected[index];
    while (count) {
        unsigned oldest = 0;
        for (unsigned i = 1; i < count; i++)
            if (pending[i]->first->serial < pending[oldest]->first->serial)
                oldest = i;
        struct ptap_map *shard = pending[oldest];
        fold_entry(context, total, type, shard->first);
        ptap_map_remove(shard, type, shard->first);
        if (!shard->first)
            pending[oldest] = pending[--count];
    }
}

void ptap_fold_maps(struct ptap_context *context, struct ptap_map *copies,
                    const struct ptap_map_type *type)
{
    ptap_fold_collected(context, copies, copies + 1, type);
    if (type->serial)
        *type->serial = 0;
}
