/* Finding transfers and addresses by their bytes, pointers in data, and landing pads. */
#include "runner/patch/code/crossing_index.h"

#include "binary/unwind/resumptions.h"
#include "support/order.h"

#include <string.h>

enum {
    LARGE_FILE = 16 << 20,
};

struct indexer {
    struct crossing_index *index;
    struct binary *binary;
    uint8_t *starts; /* a bit for each byte of the code */
    /* Constant data may follow in the same segment, and small numbers there are no cases. */
    uint64_t functions_end;
};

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

void crossings_scan(struct binary *binary, const struct crossing_search *search)
{
    size_t count, size;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *bytes = binary_bytes(binary, segment->address, &size);
        if (bytes && segment->executable)
            scan_long(bytes, size, segment->address, segments->address != 0, search);
        else if (bytes)
            scan_data(bytes, size, segment->address, search);
    }
    binary_each_landing_pad(binary, on_landing_pad, (void *)search);
}

static bool has_bit(const uint8_t *bits, uint64_t number)
{
    return bits[number / 8] >> number % 8 & 1;
}

static void set_bit(uint8_t *bits, uint64_t number)
{
    bits[number / 8] |= 1 << number % 8;
}

static bool is_in(struct ptap_range range, uint64_t address)
{
    return address - range.start < range.end - range.start;
}

/* Any address that code takes may be that of a table of distances from itself. */
static void mark_cases(const struct indexer *indexer, uint64_t table)
{
    const struct ptap_range code = indexer->index->code;
    size_t size = 0;
    int32_t distance;
    const uint8_t *bytes = binary_bytes(indexer->binary, table, &size);
    for (size_t index = 0; index < size / sizeof distance && index < MOST_TABLE_ENTRIES; index++) {
        memcpy(&distance, bytes + index * sizeof distance, sizeof distance);
        if (!is_in((struct ptap_range){code.start, indexer->functions_end}, table + distance))
            break;
        set_bit(indexer->index->cases, table + distance - code.start);
    }
}

static void remember(void *data, struct crossing crossing)
{
    const struct indexer *indexer = data;
    const struct ptap_range code = indexer->index->code;
    if (crossing.kind == CROSSING_ADDRESS)
        mark_cases(indexer, crossing.target);
    if (is_in(code, crossing.target) &&
        !((crossing.kind == CROSSING_CALL || crossing.kind == CROSSING_POINTER) &&
          has_bit(indexer->starts, crossing.target - code.start)))
        VECTOR_PUSH(&indexer->index->crossings, {crossing.target, crossing.source, crossing.kind});
}

static void take_in(struct ptap_range *range, const struct binary_segment *segment)
{
    uint64_t end = segment->address + segment->file_size;
    range->start = segment->address < range->start ? segment->address : range->start;
    range->end = end > range->end ? end : range->end;
}

void crossing_index_make(struct crossing_index *index, struct binary *binary)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(binary, &count);
    struct ptap_range *code = &index->code, file = {UINT64_MAX, 0};
    *code = file;
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        take_in(&file, segment);
        if (segment->executable)
            take_in(code, segment);
    }
    if (code->start >= code->end || code->end - code->start > UINT32_MAX)
        return;
    size_t size = (code->end - code->start) / 8 + 1;
    struct indexer indexer = {index, binary, .starts = memory_allocate(size)};
    index->cases = memory_allocate(size);
    uint64_t last = code->start;
    for (uint64_t at = binary_next_code(binary, code->start); at < code->end;
         at = binary_next_code(binary, at + 1))
        set_bit(indexer.starts, (last = at) - code->start);
    if (!binary_code_around(binary, last, &last, &indexer.functions_end) ||
        indexer.functions_end > code->end)
        indexer.functions_end = code->end;
    crossings_scan(binary, &(struct crossing_search){file.start, file.end, remember, &indexer});
    free(indexer.starts);
    /* No scan will need the whole file again. */
    if (file.end - file.start >= LARGE_FILE)
        binary_drop_pages(binary);
    VECTOR_SORT_BY_ADDRESS(&index->crossings);
}

void crossing_index_find(const struct crossing_index *index, const struct crossing_search *search)
{
    const struct indexed_crossing *items = index->crossings.items;
    for (size_t at = COUNT_BELOW(&index->crossings, target, search->start);
         at < index->crossings.count && items[at].target < search->end; at++)
        search->found(search->data,
                      (struct crossing){items[at].source, items[at].target, items[at].kind});
}

bool crossing_index_may_have_case(const struct crossing_index *index, struct ptap_range range)
{
    for (uint64_t at = range.start; at < range.end; at++)
        if (!is_in(index->code, at) || has_bit(index->cases, at - index->code.start))
            return true;
    return false;
}

void crossing_index_release(struct crossing_index *index)
{
    VECTOR_RELEASE(&index->crossings);
    free(index->cases);
}
