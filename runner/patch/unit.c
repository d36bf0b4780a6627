/* Decoding a unit, and finding the ways into it that cannot be redirected. */
#include "runner/patch/unit.h"

#include "runner/patch/padding.h"

#include <string.h>

enum {
    MOST_TABLE_ENTRIES = 4096,
};

/* A symbol may span code that has a frame description and code that has none, as clone's does.
   Units must not overlap. */
static void leave_out_described_code(struct binary *binary, uint64_t address, uint64_t *start,
                                     uint64_t *end)
{
    uint64_t inner_start, inner_end;
    for (uint64_t at = *start; at < *end; at = binary_next_code(binary, at + 1)) {
        if (!binary_code_around(binary, at, &inner_start, &inner_end))
            continue;
        if (inner_end <= address)
            *start = inner_end;
        else if (inner_start > address)
            *end = inner_start;
    }
}

bool unit_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    if (binary_code_around(binary, address, start, end)) {
        if (binary_frame_at(binary, address) == BINARY_FRAME_UNKNOWN)
            leave_out_described_code(binary, address, start, end);
        return true;
    }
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
    size_t count = COUNT_UP_TO(&unit->instructions, address, address);
    return count && unit->instructions.items[count - 1].address == address ? count - 1
                                                                           : UNIT_NOWHERE;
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

static void mark_crossing(void *data, uint64_t source, uint64_t target)
{
    const struct search *search = data;
    if (is_outside(search->unit, source))
        mark(search, target);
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

void unit_find_entrances(const struct unit *unit, struct crossings *crossings, bool *entered)
{
    struct search search = {unit, crossings->binary, entered};
    entered[0] = true;
    for (size_t index = 1; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        entered[index] =
            instruction_is_call(instruction - 1) || instruction->flags & INSTRUCTION_LANDING;
    }
    if (!unit->known)
        return;
    crossings_find(crossings, unit->start, unit->end, mark_crossing, &search);
    mark_mentions(&search);
    mark_orphans(&search);
}
