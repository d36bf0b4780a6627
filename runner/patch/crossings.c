/* Finding transfers by their bytes. */
#include "runner/patch/crossings.h"

#include "runner/patch/unit.h"

enum {
    /* Scanning a binary once for each query is cheaper than an index, up to this many. */
    DIRECT_QUERIES = 6,
};

struct query {
    const struct crossings *crossings;
    uint64_t start, end;
    instruction_found *found;
    void *data;
};

bool crossings_confirm(const struct crossings *crossings, uint64_t source, uint64_t target)
{
    struct unit unit;
    bool confirmed = false;
    unit_decode(crossings->binary, source, &unit);
    VECTOR_EACH (instruction, &unit.instructions)
        confirmed |= unit.known && instruction->target == target &&
                     instruction_is_direct_jump(instruction) &&
                     source - instruction->address < instruction->length;
    unit_release(&unit);
    return confirmed;
}

static bool crosses(const struct query *query, uint64_t source, uint64_t target)
{
    return target > query->start && (source < query->start || source >= query->end);
}

static void pass_on(void *data, uint64_t source, uint64_t target)
{
    const struct query *query = data;
    if (crosses(query, source, target))
        query->found(query->data, source, target);
}

/* Two bytes look like a short jump too often to be believed without decoding. */
static void pass_on_if_real(void *data, uint64_t source, uint64_t target)
{
    const struct query *query = data;
    if (crosses(query, source, target) && crossings_confirm(query->crossings, source, target))
        query->found(query->data, source, target);
}

static void remember(void *data, uint64_t source, uint64_t target)
{
    struct crossings *crossings = data;
    VECTOR_PUSH(&crossings->transfers, {source, target});
}

static int compare_targets(const void *left, const void *right)
{
    const struct transfer *first = left, *second = right;
    return (first->target > second->target) - (first->target < second->target);
}

/* Scans all code for transfers into [start, end), or with `end` 0 into the same segment. */
static void scan_code(struct binary *binary, uint64_t start, uint64_t end, instruction_found *found,
                      void *data)
{
    size_t count, size;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *bytes = binary_bytes(binary, segment->address, &size);
        if (segment->executable && bytes)
            instruction_scan_long(bytes, size, segment->address, end ? start : segment->address,
                                  end ? end : segment->address + size, found, data);
    }
}

static void look_up(struct crossings *crossings, struct query *query)
{
    if (!crossings->indexed) {
        scan_code(crossings->binary, 0, 0, remember, crossings);
        VECTOR_SORT(&crossings->transfers, compare_targets);
        crossings->indexed = true;
    }
    const struct transfer *transfers = crossings->transfers.items;
    for (size_t low = COUNT_UP_TO(&crossings->transfers, target, query->start);
         low < crossings->transfers.count && transfers[low].target < query->end; low++)
        pass_on(query, transfers[low].source, transfers[low].target);
}

static void scan_neighbour(struct query *query, uint64_t from)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(query->crossings->binary, from, &size);
    if (bytes)
        instruction_scan_short(bytes, size < HOP_REACH + HOP_SIZE ? size : HOP_REACH + HOP_SIZE,
                               from, query->start, query->end, pass_on_if_real, query);
}

void crossings_find(struct crossings *crossings, uint64_t start, uint64_t end,
                    instruction_found *found, void *data)
{
    struct query query = {crossings, start, end, found, data};
    if (++crossings->queries <= DIRECT_QUERIES)
        scan_code(crossings->binary, start, end, pass_on, &query);
    else
        look_up(crossings, &query);
    scan_neighbour(&query, start - HOP_REACH - HOP_SIZE);
    scan_neighbour(&query, end);
}
