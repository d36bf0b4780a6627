/* Finding the bounds of a unit, and decoding it. */
#include "runner/patch/code/unit.h"

#include "runner/patch/code/padding.h"

enum {
    LONGEST_RUN = 160, /* enough for a window and the bytes that it may borrow */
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
        uint64_t own_start = *start, own_end = *end;
        leave_out_described_code(binary, address, &own_start, &own_end);
        /* The frame is asked for last, because inferring frames is slow. */
        if ((own_start != *start || own_end != *end) &&
            binary_frame_at(binary, address) == BINARY_FRAME_UNKNOWN) {
            *start = own_start;
            *end = own_end;
        }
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

uint64_t unit_run_end(struct binary *binary, uint64_t address, uint64_t limit)
{
    size_t size = 0;
    struct instruction last;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    uint64_t end = address;
    size = least(size, least(limit, binary_next_code(binary, address + 1)) - address);
    while (bytes && end - address < LONGEST_RUN &&
           instruction_decode(bytes + (end - address), size - (end - address), end, &last)) {
        end = instruction_end(&last);
        if (instruction_ends_flow(&last) || instruction_is_call(&last))
            break;
    }
    return end;
}

/* A jump may lead into the middle of an instruction, as glibc's do to skip the locking in a program
   with one thread. That instruction has to stay where it is. */
static void fix_if_entered_midway(struct unit *unit, uint64_t target)
{
    struct instruction *entered =
        &unit->instructions.items[COUNT_UP_TO(&unit->instructions, address, target) - 1];
    if (entered->address != target)
        entered->flags |= INSTRUCTION_FIXED;
}

/* Describes bytes that are not decoded as instructions of the least size. Returns their end. */
static uint64_t add_filling(struct unit *unit, uint64_t start, uint64_t end, uint16_t flags)
{
    for (; start + INSTRUCTION_LEAST_SIZE <= end; start += INSTRUCTION_LEAST_SIZE)
        VECTOR_PUSH(&unit->instructions,
                    {.address = start, .length = INSTRUCTION_LEAST_SIZE, .flags = flags});
    return start;
}

bool unit_decode_part(struct binary *binary, struct unit_part part, struct unit *unit)
{
    size_t size;
    *unit = (struct unit){.start = part.start, .end = part.end, .known = part.known};
    unit->bytes = binary_bytes(binary, unit->start, &size);
    if (!unit->bytes)
        return false;
    unit->end = least(unit->end, unit->start + size);
    uint64_t reached = decode_code(unit);
    unit->code_count = unit->instructions.count;
    if (!unit->code_count)
        return false;
    if (reached == unit->end && instruction_ends_flow(&VECTOR_LAST(&unit->instructions)))
        reached = add_filling(unit, reached, reached + padding_length(binary, reached),
                              INSTRUCTION_FILLER);
    unit->instructions.items[0].flags |= INSTRUCTION_FIRST;
    VECTOR_EACH (instruction, &unit->instructions) {
        if (!instruction_is_direct_jump(instruction))
            continue;
        if (instruction->target < unit->start || instruction->target >= reached)
            instruction->flags |= INSTRUCTION_LEAVES;
        else
            fix_if_entered_midway(unit, instruction->target);
    }
    return true;
}

bool unit_decode_head(struct binary *binary, struct unit_part function, size_t least_size,
                      struct unit *head)
{
    size_t size = 0;
    struct instruction each;
    const uint8_t *bytes = binary_bytes(binary, function.start, &size);
    uint64_t end = function.start, limit = least(function.end, function.start + size);
    for (; end - function.start < least_size; end += each.length)
        if (end >= limit ||
            !instruction_decode(bytes + (end - function.start), limit - end, end, &each) ||
            each.flow != FLOW_NEXT ||
            each.flags & ~(INSTRUCTION_ADDRESS | INSTRUCTION_RELATIVE |
                           (end == function.start ? INSTRUCTION_LANDING : 0)) ||
            each.target - function.start < function.end - function.start)
            return false;
    return end < limit &&
           unit_decode_part(binary, (struct unit_part){function.start, end, true}, head);
}

bool unit_decode(struct binary *binary, uint64_t address, struct unit *unit)
{
    struct unit_part part;
    part.known = unit_bounds(binary, address, &part.start, &part.end);
    return unit_decode_part(binary, part, unit);
}

void unit_append(struct unit *unit, const struct unit *next)
{
    add_filling(unit, instruction_end(&VECTOR_LAST(&unit->instructions)), next->start,
                INSTRUCTION_FIXED);
    unit->code_count = unit->instructions.count + next->code_count;
    unit->end = next->end;
    VECTOR_EACH (instruction, &next->instructions)
        VECTOR_PUSH(&unit->instructions, *instruction);
}

/* Data that lies among the code is not likely to decode to its very end. */
static bool is_whole_code(struct binary *binary, struct unit_part part)
{
    struct unit unit;
    bool is_whole = unit_decode_part(binary, part, &unit) &&
                    instruction_end(&unit.instructions.items[unit.code_count - 1]) == part.end;
    unit_release(&unit);
    return is_whole;
}

static bool is_followed_by(struct binary *binary, struct unit_part first, struct unit_part second)
{
    size_t size = 0;
    binary_bytes(binary, first.start, &size);
    return first.end + padding_length(binary, first.end) == second.start &&
           second.end - first.start <= size && is_whole_code(binary, first) &&
           is_whole_code(binary, second);
}

static bool runs_on(struct binary *binary, struct unit_part part)
{
    struct unit unit;
    const struct instruction *last =
        unit_decode_part(binary, part, &unit) ? &VECTOR_LAST(&unit.instructions) : NULL;
    bool does = last && instruction_end(last) == part.end && last->flow == FLOW_NEXT &&
                !(last->flags & (INSTRUCTION_FILLER | INSTRUCTION_SYSTEM_CALL));
    unit_release(&unit);
    return does;
}

/* A function that is put together from sections, as _fini is, may be longer than its symbol. */
bool unit_find_part(struct binary *binary, uint64_t address, struct unit_part *part)
{
    part->known = unit_bounds(binary, address, &part->start, &part->end);
    if (part->known && binary_next_code(binary, part->end) > part->end &&
        !padding_length(binary, part->end) && runs_on(binary, *part))
        part->end = unit_run_end(binary, part->end, UINT64_MAX);
    return part->known;
}

bool unit_next_part(struct binary *binary, struct unit_part part, struct unit_part *next)
{
    return part.known && unit_find_part(binary, binary_next_code(binary, part.end), next) &&
           is_followed_by(binary, part, *next);
}

bool unit_previous_part(struct binary *binary, struct unit_part part, struct unit_part *previous)
{
    for (uint64_t back = 1; part.known && back <= MOST_PADDING + 1 && back <= part.start; back++)
        if (unit_find_part(binary, part.start - back, previous))
            return is_followed_by(binary, *previous, part);
    return false;
}

void unit_release(struct unit *unit)
{
    VECTOR_RELEASE(&unit->instructions);
}

size_t unit_find(const struct unit *unit, uint64_t address)
{
    if (!unit->instructions.count || address < unit->start ||
        address > VECTOR_LAST(&unit->instructions).address)
        return UNIT_NOWHERE;
    size_t count = COUNT_UP_TO(&unit->instructions, address, address);
    return count && unit->instructions.items[count - 1].address == address ? count - 1
                                                                           : UNIT_NOWHERE;
}

size_t unit_jump_target(const struct unit *unit, const struct instruction *instruction)
{
    return instruction_is_direct_jump(instruction) && !(instruction->flags & INSTRUCTION_LEAVES)
               ? unit_find(unit, instruction->target)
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
