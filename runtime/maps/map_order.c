/* The order of an array's entries: sorting, and folding the shards in the order of insertion. */
#include "runtime/core/handler.h"
#include "runtime/core/locks.h"
#include "runtime/core/words.h"
#include "runtime/maps/buckets.h"
#include "runtime/maps/slices.h"

/* Up to this limit only the leading entries are sorted. It is SystemTap's, since the order of the
   rest shows in a later foreach. */
#define SELECTION_MAX 30

/* How many runs are merged at once. The next entry of each is fetched meanwhile, so a list that is
   far larger than the processor's cache is passed over only a few times, and seldom waited for. */
#define WAYS 16

struct sorter {
    struct ptap_context *context;
    const struct ptap_map_type *type;
    struct ptap_order order;
    bool by_string;
    size_t shared;               /* bytes with which all the strings start */
    struct ptap_entry *unsorted; /* the rest of the list */
};

/* The head of a run, in a tournament among the runs. A run that has ended has the last rank, and a
   `way` of WAYS. */
struct contender {
    uint64_t rank, way;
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

static const char *sort_string(const struct sorter *sorter, struct ptap_entry *entry)
{
    return PTAP_STRING(sort_cell(sorter, entry)) + sorter->shared;
}

/* A lower rank goes first. A string's is made of its first bytes, so only strings of the same rank
   have to be compared. */
static uint64_t rank_of(const struct sorter *sorter, struct ptap_entry *entry)
{
    uint64_t rank;
    if (sorter->by_string) {
        uint64_t word = ptap_string_word(sort_string(sorter, entry)), zeros = ptap_zero_bytes(word);
        rank = __builtin_bswap64(word & (zeros ^ (zeros - 1)));
    } else {
        rank = (uint64_t)sort_cell(sorter, entry) ^ 1ULL << 63;
    }
    return sorter->order.direction > 0 ? rank : ~rank;
}

/* For entries of the same rank: negative if the first goes first, or 0 for a tie. */
static int compare_rest(const struct sorter *sorter, struct ptap_entry *entry,
                        struct ptap_entry *other)
{
    if (!sorter->by_string)
        return 0;
    return sorter->order.direction *
           ptap_string_compare(sort_string(sorter, entry), sort_string(sorter, other));
}

static size_t shared_length(const struct sorter *sorter, struct ptap_entry *first)
{
    size_t shared = ptap_limits.string_size;
    for (struct ptap_entry *entry = first; entry && shared; entry = entry->next) {
        size_t same = ptap_common_length(sort_string(sorter, first), sort_string(sorter, entry));
        shared = same < shared ? same : shared;
        ptap_host_yield(sorter->context);
    }
    return shared;
}

static inline struct contender contender_for(struct ptap_entry *const *heads, uint64_t way)
{
    if (!heads[way])
        return (struct contender){UINT64_MAX, WAYS};
    __builtin_prefetch(heads[way]->next);
    __builtin_prefetch((void *)((uintptr_t)heads[way]->next + offsetof(struct ptap_entry, rank)));
    return (struct contender){heads[way]->rank, way};
}

/* The choice is made with a mask, since a branch on it could not be predicted. */
PTAP_INLINED struct contender winner_of(const struct sorter *sorter,
                                        struct ptap_entry *const *heads, struct contender one,
                                        struct contender other)
{
    bool wins_tie = other.way < one.way;
    if (sorter->by_string && PTAP_UNLIKELY(one.rank == other.rank) &&
        (one.way | other.way) < WAYS) {
        int order = compare_rest(sorter, heads[other.way], heads[one.way]);
        wins_tie = order ? order < 0 : wins_tie;
    }
    uint64_t mask = -(uint64_t)((other.rank < one.rank) | ((other.rank == one.rank) & wins_tie));
    return (struct contender){one.rank ^ ((one.rank ^ other.rank) & mask),
                              one.way ^ ((one.way ^ other.way) & mask)};
}

/* Node n of the tournament holds the winner of nodes 2n and 2n + 1. The last merge is given
   the map as `finished`, and puts each `previous` back in the place of the rank. */
static __attribute__((noinline)) struct ptap_entry *merge(const struct sorter *sorter,
                                                          struct ptap_entry **heads, size_t ways,
                                                          struct ptap_map *finished)
{
    struct contender nodes[2 * WAYS];
    for (size_t way = 0; way < ways; way++)
        nodes[ways + way] = contender_for(heads, way);
    for (size_t node = ways; --node;)
        nodes[node] = winner_of(sorter, heads, nodes[2 * node], nodes[2 * node + 1]);
    struct ptap_entry *first = NULL, *last = NULL, **tail = &first;
    for (struct contender winner = nodes[1]; winner.way < WAYS; ptap_host_yield(sorter->context)) {
        uint64_t way = winner.way;
        if (finished)
            heads[way]->previous = last;
        *tail = last = heads[way];
        tail = &last->next;
        heads[way] = last->next;
        winner = contender_for(heads, way);
        for (size_t node = ways + way; node > 1; node /= 2) {
            nodes[node] = winner;
            winner = winner_of(sorter, heads, winner, nodes[node ^ 1]);
        }
    }
    if (finished) {
        finished->first = first;
        finished->last = last;
    }
    return first;
}

static struct ptap_entry *take_one(struct sorter *sorter)
{
    struct ptap_entry *entry = sorter->unsorted;
    sorter->unsorted = entry->next;
    entry->next = NULL;
    entry->rank = rank_of(sorter, entry);
    return entry;
}

/* Sorts the next `count` entries, which are at least 2. */
static struct ptap_entry *sort_run(struct sorter *sorter, size_t count, struct ptap_map *finished)
{
    struct ptap_entry *heads[WAYS];
    size_t part = 1, ways = 0;
    while (part * WAYS < count)
        part *= WAYS;
    for (; count; count -= part) {
        part = part < count ? part : count;
        heads[ways++] = part == 1 ? take_one(sorter) : sort_run(sorter, part, NULL);
    }
    return merge(sorter, heads, ways, finished);
}

/* An insertion sort into a sorted head of `limit` entries. */
static void sort_leaders(const struct sorter *sorter, struct ptap_map *map, size_t limit)
{
    struct leader {
        uint64_t rank;
        struct ptap_entry *entry;
    } leaders[SELECTION_MAX + 1];
    size_t count = 0;
    for (struct ptap_entry *entry = map->first, *next; entry; entry = next) {
        next = entry->next;
        uint64_t rank = rank_of(sorter, entry);
        size_t place = count;
        for (; place && (rank < leaders[place - 1].rank ||
                         (rank == leaders[place - 1].rank &&
                          compare_rest(sorter, entry, leaders[place - 1].entry) < 0));
             place--)
            leaders[place] = leaders[place - 1];
        leaders[place] = (struct leader){rank, entry};
        if (place < count) {
            ptap_map_unlink(map, entry);
            ptap_map_link(map, entry, place ? leaders[place - 1].entry : NULL);
        }
        count += count < limit;
        ptap_host_yield(sorter->context);
    }
}

void ptap_map_sort(struct ptap_context *context, struct ptap_map *map,
                   const struct ptap_map_type *type, struct ptap_order order, int64_t limit)
{
    if (limit <= 0 || map->count < 2)
        return;
    bool by_string =
        order.column ? type->string_keys >> (order.column - 1) & 1 : type->values == PTAP_STRINGS;
    struct sorter sorter = {context, type, order, by_string, .unsorted = map->first};
    if (limit <= SELECTION_MAX) {
        sort_leaders(&sorter, map, limit);
    } else {
        sorter.shared = by_string ? shared_length(&sorter, map->first) : 0;
        sort_run(&sorter, map->count, map);
    }
    ptap_indexes_reorder(context, map, type);
}

void ptap_map_note_percentiles(struct ptap_context *context, struct ptap_map *map,
                               const struct ptap_map_type *type, int64_t part, int64_t whole)
{
    for (struct ptap_entry *entry = map->first; entry; entry = entry->next) {
        struct ptap_statistic *statistic = ptap_entry_value(entry, type);
        if (statistic->count)
            ptap_distribution_of(statistic, type->shape)->sort_key =
                ptap_percentile(statistic, type->shape, part, whole);
        ptap_host_yield(context);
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

static void swap_maps(struct ptap_map *one, struct ptap_map *other)
{
    struct ptap_map kept = *one;
    *one = *other;
    *other = kept;
}

void ptap_collect_maps(struct ptap_map *copies, struct ptap_map *collected,
                       const struct ptap_map_type *type)
{
    for (unsigned shard = 1; shard <= PTAP_SHARDS; shard++)
        if (copies[shard].first)
            swap_maps(&collected[shard - 1], &copies[shard]);
    *type->serial = 0;
}

void ptap_fold_collected(struct ptap_context *context, struct ptap_map *total,
                         struct ptap_map *collected, const struct ptap_map_type *type)
{
    struct ptap_entry *pending[PTAP_SHARDS];
    struct ptap_map *shard = NULL;
    unsigned count = 0;
    for (unsigned index = 0; index < PTAP_SHARDS; index++)
        if (collected[index].first)
            pending[count++] = (shard = &collected[index])->first;
    /* A larger pool stays where it is, or each shard could come to hold one of that size. */
    if (count == 1 && !total->first && total->pool.taken <= shard->pool.taken) {
        swap_maps(total, shard);
        return;
    }
    for (; count; ptap_host_yield(context)) {
        unsigned oldest = 0;
        for (unsigned i = 1; i < count; i++)
            if (pending[i]->serial < pending[oldest]->serial)
                oldest = i;
        fold_entry(context, total, type, pending[oldest]);
        if (!(pending[oldest] = pending[oldest]->next))
            pending[oldest] = pending[--count];
    }
    for (unsigned index = 0; index < PTAP_SHARDS; index++)
        if (collected[index].first)
            ptap_map_clear(context, &collected[index], type);
}

void ptap_fold_maps(struct ptap_context *context, struct ptap_map *copies,
                    const struct ptap_map_type *type)
{
    ptap_fold_collected(context, copies, copies + 1, type);
    if (type->serial)
        *type->serial = 0;
}
