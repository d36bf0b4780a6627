/* Finding transfers and addresses by their bytes, pointers in data, and landing pads. */
#include "runner/patch/code/crossings.h"

#include "binary/unwind/resumptions.h"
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

static void remember(void *data, struct crossing crossing)
{
    struct crossings *crossings = data;
    VECTOR_PUSH(&crossings->transfers, crossing);
}

static int compare_targets(const void *left, const void *right)
{
    const struct crossing *first = left, *second = right;
    return (first->target > second->target) - (first->target < second->target);
}

/* The relocations are among the data, so a pointer is found whichever of them holds its value. */
static void scan_data(const uint8_t *bytes, size_t size, uint64_t address,
                      const struct crossing_search *search)
{
    uint64_t word, start = search->start, length = search->end - start;
    for (size_t at = -address % sizeof word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word - start < length)
            search->found(search->data, (struct crossing){address + at, word, CROSSING_POINTER});
    }
}

static void on_landing_pad(void *data, uint64_t address)
{
    const struct crossing_search *search = data;
    if (address >= search->start && address < search->end)
        search->found(search->data, (struct crossing){0, address, CROSSING_CERTAIN});
}

static void scan_binary(struct binary *binary, struct crossing_search search)
{
    size_t count, size;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *bytes = binary_bytes(binary, segment->address, &size);
        if (bytes && segment->executable)
            scan_long(bytes, size, segment->address, segments->address != 0, &search);
        else if (bytes)
            scan_data(bytes, size, segment->address, &search);
    }
    binary_each_landing_pad(binary, on_landing_pad, &search);
}

static void make_index(struct crossings *crossings)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(crossings->binary, &count);
    struct crossing_search search = {UINT64_MAX, 0, remember, crossings};
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++)
        if (segment->executable) {
            search.start = segment->address < search.start ? segment->address : search.start;
            search.end = segment->address + segment->file_size;
        }
    if (search.start < search.end)
        scan_binary(crossings->binary, search);
    VECTOR_SORT(&crossings->transfers, compare_targets);
    crossings->indexed = true;
}

static void look_up(const struct crossing *sorted, size_t count, struct query *query)
{
    for (size_t at = COUNT_WHILE(index, count, sorted[index].target <= query->search->start);
         at < count && sorted[at].target < query->search->end; at++)
        pass_on(query, sorted[at]);
}

static void scan_neighbour(struct query *query, uint64_t from)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(query->crossings->binary, from, &size);
    if (bytes)
        scan_short(bytes, size < SCAN_SHORT_REACH ? size : SCAN_SHORT_REACH, from,
                   &(struct crossing_search){query->search->start, query->search->end,
                                             pass_on_if_real, query});
}

void crossings_find_all(struct crossings *crossings, const struct crossing_search *search)
{
    struct query query = {crossings, search};
    if (++crossings->queries <= DIRECT_QUERIES)
        scan_binary(crossings->binary,
                    (struct crossing_search){search->start, search->end, pass_on, &query});
    else if (!crossings->indexed)
        make_index(crossings);
    look_up(crossings->transfers.items, crossings->transfers.count, &query);
    VECTOR_EACH (seen, &crossings->seen)
        if (seen->target < search->end)
            pass_on(&query, (struct crossing){0, seen->target, CROSSING_CERTAIN});
    scan_neighbour(&query, search->start - SCAN_SHORT_REACH);
    scan_neighbour(&query, search->end);
}

struct transfer_search {
    void (*found)(void *data, uint64_t source, uint64_t target);
    void *data;
};

static void pass_on_transfer(void *data, struct crossing crossing)
{
    const struct transfer_search *search = data;
    if (crossing.kind <= CROSSING_CALL)
        search->found(search->data, crossing.source, crossing.target);
}

void crossings_find(struct crossings *crossings, uint64_t start, uint64_t end,
                    void (*found)(void *data, uint64_t source, uint64_t target), void *data)
{
    crossings_find_all(crossings,
                       &(struct crossing_search){start, end, pass_on_transfer,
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
