/* Decoding a unit, and finding the ways into it that cannot be redirected. */
#include "runner/patch/unit.h"

#include "runner/patch/padding.h"

#include <string.h>

enum {
    /* Scanning a binary once for each unit is cheaper than an index, up to this many. */
    DIRECT_QUERIES = 6,
    MOST_TABLE_ENTRIES = 4096,
};

bool unit_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    if (binary_code_around(binary, address, start, end))
        return true;
    size_t size;
    struct instruction only;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    *start = address;
    *end =
        bytes && instruction_decode(bytes, size, address, &only) ? instruction_end(&only) : address;
    return false;
}

static uint64_t decode_code(struct unit *unit)
{
    struct instruction instruction;
    uint64_t address = unit->start;
    for (; address < unit->end && instruction_decode(unit->bytes + (address - unit->start),
                                                     unit->end - address, address, &instruction);
         address += instruction.length)
        VECTOR_PUSH(&unit->instructions, instruction);
    return address;
}

static uint64_t least(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

bool unit_decode(struct binary *binary, uint64_t address, struct unit *unit)
{
    size_t size;
    *unit = (struct unit){0};
    unit->known = unit_bounds(binary, address, &unit->start, &unit->end);
    unit->bytes = binary_bytes(binary, unit->start, &size);
    if (!unit->bytes)
        return false;
    unit->end = least(unit->end, unit->start + size);
    uint64_t reached = decode_code(unit);
    unit->code_count = unit->instructions.count;
    if (!unit->code_count)
        return false;
    if (unit->known && reached == unit->end &&
        instruction_ends_flow(&VECTOR_LAST(&unit->instructions)))
        for (size_t left = padding_length(binary, reached); left > 0; left--)
            VECTOR_PUSH(&unit->instructions,
                        {.address = reached++, .length = 1, .flags = INSTRUCTION_FILLER});
    return true;
}

void unit_release(struct unit *unit)
{
    VECTOR_RELEASE(&unit->instructions);
}

size_t unit_find(const struct unit *unit, uint64_t address)
{
    size_t low = 0, high = unit->instructions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (unit->instructions.items[middle].address == address)
            return middle;
        if (unit->instructions.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return UNIT_NOWHERE;
}

size_t unit_jump_target(const struct unit *unit, const struct instruction *instruction)
{
    return instruction_is_direct_jump(instruction) ? unit_find(unit, instruction->target)
                                                   : UNIT_NOWHERE;
}

bool *unit_jump_targets(const struct unit *unit)
{
    bool *targeted = memory_allocate(unit->instructions.count);
    VECTOR_EACH (instruction, &unit->instructions) {
        size_t index = unit_jump_target(unit, instruction);
        if (index != UNIT_NOWHERE)
            targeted[index] = true;
    }
    return targeted;
}

struct search {
    const struct unit *unit;
    struct binary *binary;
    bool *entered;
};

static bool mark(const struct search *search, uint64_t address)
{
    size_t index = unit_find(search->unit, address);
    if (index != UNIT_NOWHERE)
        search->entered[index] = true;
    return index != UNIT_NOWHERE;
}

static bool is_outside(const struct unit *unit, uint64_t address)
{
    return address < unit->start || address >= unit->end;
}

static void mark_long_transfer(void *data, uint64_t source, uint64_t target)
{
    const struct search *search = data;
    if (is_outside(search->unit, source))
        mark(search, target);
}

/* Two bytes look like a short jump too often to be believed without decoding. */
static void mark_short_transfer(void *data, uint64_t source, uint64_t target)
{
    const struct search *search = data;
    size_t index = unit_find(search->unit, target);
    struct unit other;
    if (index == UNIT_NOWHERE || search->entered[index] || !is_outside(search->unit, source))
        return;
    if (unit_decode(search->binary, source, &other) && other.known &&
        unit_find(&other, source) != UNIT_NOWHERE)
        search->entered[index] = true;
    unit_release(&other);
}

static void remember_transfer(void *data, uint64_t source, uint64_t target)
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

static void mark_crossings(struct search *search, struct crossings *crossings, uint64_t end)
{
    uint64_t start = search->unit->start;
    if (++crossings->queries <= DIRECT_QUERIES) {
        scan_code(search->binary, start, end, mark_long_transfer, search);
        return;
    }
    if (!crossings->indexed) {
        scan_code(search->binary, 0, 0, remember_transfer, crossings);
        VECTOR_SORT(&crossings->transfers, compare_targets);
        crossings->indexed = true;
    }
    const struct transfer *transfers = crossings->transfers.items;
    size_t low = 0, high = crossings->transfers.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (transfers[middle].target <= start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < crossings->transfers.count && transfers[low].target < end; low++)
        mark_long_transfer(search, transfers[low].source, transfers[low].target);
}

static void mark_neighbours(struct search *search, uint64_t from, uint64_t end)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(search->binary, from, &size);
    if (bytes)
        instruction_scan_short(bytes, least(size, HOP_REACH + HOP_SIZE), from, search->unit->start,
                               end, mark_short_transfer, search);
}

static bool is_code(struct binary *binary, uint64_t address)
{
    uint64_t start, end;
    return binary_code_around(binary, address, &start, &end);
}

/* Reads `table` both ways that compilers write jump tables, for as long as it names code. */
static void mark_table(const struct search *search, uint64_t table)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes(search->binary, table, &size);
    for (size_t index = 0; bytes && index < least(size / 4, MOST_TABLE_ENTRIES); index++) {
        int32_t distance;
        memcpy(&distance, bytes + 4 * index, sizeof distance);
        if (!mark(search, table + distance) && !is_code(search->binary, table + distance))
            break;
    }
    for (size_t index = 0; bytes && index < least(size / 8, MOST_TABLE_ENTRIES); index++) {
        uint64_t address;
        memcpy(&address, bytes + 8 * index, sizeof address);
        if (!mark(search, address) && !is_code(search->binary, address))
            break;
    }
}

static void mark_mentions(const struct search *search)
{
    bool dispatches = false;
    VECTOR_EACH (instruction, &search->unit->instructions)
        dispatches |= instruction->flow == FLOW_INDIRECT_JUMP;
    VECTOR_EACH (instruction, &search->unit->instructions)
        if (instruction->target && !instruction_is_direct_jump(instruction) &&
            !mark(search, instruction->target) && dispatches && instruction->flow != FLOW_CALL)
            mark_table(search, instruction->target);
}

/* Code that nothing falls or jumps into is there for some other reason: a landing pad, say. */
static void mark_orphans(const struct search *search)
{
    const struct unit *unit = search->unit;
    bool *targeted = unit_jump_targets(unit);
    bool reached = true;
    for (size_t index = 0; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        reached |= targeted[index] || search->entered[index];
        if (!reached && !(instruction->flags & INSTRUCTION_FILLER))
            reached = search->entered[index] = true;
        reached &= !instruction_ends_flow(instruction);
    }
    free(targeted);
}

void unit_find_entrances(const struct unit *unit, struct binary *binary,
                         struct crossings *crossings, bool *entered)
{
    struct search search = {unit, binary, entered};
    entered[0] = true;
    for (size_t index = 1; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        entered[index] =
            instruction_is_call(instruction - 1) || instruction->flags & INSTRUCTION_LANDING;
    }
    if (!unit->known)
        return;
    uint64_t end = unit->end;
    mark_crossings(&search, crossings, end);
    mark_neighbours(&search, unit->start - HOP_REACH - HOP_SIZE, end);
    mark_neighbours(&search, unit->end, end);
    mark_mentions(&search);
    mark_orphans(&search);
}
