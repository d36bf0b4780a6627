/* The crossings into one stretch: those of the whole binary, its neighbours' short jumps, and those
   that threads have shown. */
#include "runner/patch/code/crossings.h"

#include "runner/patch/code/unit.h"

#include <string.h>

enum {
    /* Scanning a binary once for each query is cheaper than an index, up to this many. */
    DIRECT_QUERIES = 6,
    /* Decoding that starts in the middle of an instruction is in step after this many bytes. */
    RUN_UP = 64,
};

struct query {
    const struct crossings *crossings;
    const struct crossing_search *search;
};

/* Finds the instruction that has `source` in it. `is_known` says whether the decoding began
   where an instruction surely starts, and kept in step. */
static bool decode_source(struct binary *binary, uint64_t source, struct instruction *instruction,
                          bool *is_known)
{
    uint64_t at, end;
    size_t size;
    *is_known = unit_bounds(binary, source, &at, &end);
    if (!*is_known)
        at = binary_bytes(binary, source - RUN_UP, &size) && size > RUN_UP ? source - RUN_UP : at;
    const uint8_t *bytes = binary_bytes(binary, at, &size);
    while (bytes && at <= source) {
        bool is_valid = instruction_decode(bytes, size, at, instruction);
        if (is_valid && instruction_end(instruction) > source)
            return true;
        size_t length = is_valid ? instruction->length : INSTRUCTION_LEAST_SIZE;
        *is_known &= is_valid;
        at += length, bytes += length, size -= length;
    }
    return false;
}

bool crossings_confirm(const struct crossings *crossings, uint64_t source, uint64_t target)
{
    struct instruction instruction;
    bool is_known;
    return decode_source(crossings->binary, source, &instruction, &is_known) && is_known &&
           instruction.target == target && instruction_is_direct_jump(&instruction);
}

bool crossings_refute(const struct crossings *crossings, struct crossing crossing)
{
    struct instruction instruction;
    bool is_known;
    return crossing.kind <= CROSSING_ADDRESS &&
           (!decode_source(crossings->binary, crossing.source, &instruction, &is_known) ||
            instruction.target != crossing.target);
}

static bool crosses(const struct crossing_search *search, struct crossing crossing)
{
    return crossing.target > search->start &&
           (crossing.source < search->start || crossing.source >= search->end);
}

static void pass_on(void *data, struct crossing crossing)
{
    const struct query *query = data;
    if (crosses(query->search, crossing))
        query->search->found(query->search->data, crossing);
}

/* Other bytes look like a short jump too often for one to be believed without decoding. */
static void pass_on_if_real(void *data, struct crossing crossing)
{
    const struct query *query = data;
    if (crosses(query->search, crossing) && !crossings_refute(query->crossings, crossing))
        query->search->found(query->search->data, crossing);
}

static void scan_neighbour(struct query *query, uint64_t from)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(query->crossings->binary, from, &size);
    if (bytes)
        scan_short(bytes, size > SCAN_SHORT_REACH ? SCAN_SHORT_REACH : size, from,
                   &(struct crossing_search){query->search->start, query->search->end,
                                             pass_on_if_real, query});
}

static void find_crossings(const struct crossings *crossings, const struct crossing_search *search)
{
    struct query query = {crossings, search};
    struct crossing_search filtered = {search->start, search->end, pass_on, &query};
    if (crossing_index_is_made(&crossings->index))
        crossing_index_find(&crossings->index, &filtered);
    else
        crossings_scan(crossings->binary, &filtered);
    VECTOR_EACH (seen, &crossings->seen)
        if (seen->target < search->end)
            pass_on(&query, (struct crossing){0, seen->target, CROSSING_CERTAIN});
    scan_neighbour(&query, search->start - SCAN_SHORT_REACH);
    scan_neighbour(&query, search->end);
}

void crossings_find_all(struct crossings *crossings, const struct crossing_search *search)
{
    if (++crossings->queries == DIRECT_QUERIES + 1)
        crossing_index_make(&crossings->index, crossings->binary);
    find_crossings(crossings, search);
}

void crossings_find_with_calls(struct binary *binary, const struct crossing_search *search)
{
    find_crossings(&(struct crossings){.binary = binary}, search);
}

struct transfer_search {
    void (*found)(void *data, uint64_t source, uint64_t target);
    void *data;
};

static void pass_on_jump(void *data, struct crossing crossing)
{
    const struct transfer_search *search = data;
    if (crossing.kind == CROSSING_JUMP)
        search->found(search->data, crossing.source, crossing.target);
}

void crossings_find_jumps(struct crossings *crossings, uint64_t start, uint64_t end,
                          void (*found)(void *data, uint64_t source, uint64_t target), void *data)
{
    crossings_find_all(crossings,
                       &(struct crossing_search){start, end, pass_on_jump,
                                                 &(struct transfer_search){found, data}});
}

bool crossings_add_seen(struct crossings *crossings, uint64_t address, uint64_t time)
{
    size_t at = COUNT_BELOW(&crossings->seen, target, address);
    if (at < crossings->seen.count && crossings->seen.items[at].target == address)
        return false;
    VECTOR_PUSH(&crossings->seen, {0});
    struct seen_crossing *entry = crossings->seen.items + at;
    memmove(entry + 1, entry, (crossings->seen.count - 1 - at) * sizeof *entry);
    *entry = (struct seen_crossing){address, time};
    return true;
}

bool crossings_forget_seen(struct crossings *crossings, struct ptap_range range, uint64_t time)
{
    size_t kept = 0, count = crossings->seen.count;
    VECTOR_EACH (seen, &crossings->seen)
        if (seen->target < range.start || seen->target >= range.end || seen->time >= time)
            crossings->seen.items[kept++] = *seen;
    crossings->seen.count = kept;
    return kept < count;
}

void crossings_describe_seen(const struct crossings *crossings, struct ptap_range range,
                             struct text *key)
{
    size_t first = COUNT_BELOW(&crossings->seen, target, range.start);
    size_t count = COUNT_BELOW(&crossings->seen, target, range.end) - first;
    text_add_bytes(key, &count, sizeof count);
    for (size_t at = first; at < first + count; at++)
        text_add_bytes(key, &crossings->seen.items[at].target, sizeof(uint64_t));
}
