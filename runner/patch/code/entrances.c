/* Finding the ways into a unit that cannot be redirected. No entrance may lie within a window. */
#include "runner/patch/code/entrances.h"

#include "binary/unwind/resumptions.h"

#include <string.h>

enum {
    MOST_RELATIVES = 8,
    MOST_LABELS = 4,
    MOST_STRANGERS = 16,
};

struct search {
    const struct unit *unit;
    struct crossings *crossings;
    struct binary *binary;
    bool *entered;
    bool weeds;
    bool is_computed; /* some code works out addresses from one of the unit's */
    /* Units that this unit jumps to or from. One may be its cold code, and share its jump tables.
     */
    uint64_t relatives[MOST_RELATIVES];
    size_t relative_count;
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

static bool dispatches(const struct unit *unit)
{
    VECTOR_EACH (instruction, &unit->instructions)
        if (instruction->flow == FLOW_INDIRECT_JUMP)
            return true;
    return false;
}

static bool is_relative(const struct search *search, uint64_t start)
{
    for (size_t index = 0; index < search->relative_count; index++)
        if (search->relatives[index] == start)
            return true;
    return false;
}

static void add_relative(struct search *search, uint64_t address)
{
    uint64_t start, end;
    if (search->relative_count < MOST_RELATIVES &&
        binary_code_around(search->binary, address, &start, &end) && !is_relative(search, start))
        search->relatives[search->relative_count++] = start;
}

/* A pointer to the middle of a function is of use only if the function jumps through pointers. */
static bool is_chance(const struct search *search, struct crossing crossing)
{
    return crossing.kind == CROSSING_POINTER ? search->unit->known && !dispatches(search->unit)
                                             : crossings_refute(search->crossings, crossing);
}

static void note_address_taken(struct search *search, uint64_t source)
{
    search->is_computed |= scan_computes_from(search->binary, source);
}

static void mark_crossing(void *data, struct crossing crossing)
{
    struct search *search = data;
    size_t index = unit_find(search->unit, crossing.target);
    if (index == UNIT_NOWHERE ||
        (search->weeds && !search->entered[index] && is_chance(search, crossing)))
        return;
    search->entered[index] = true;
    if (crossing.kind == CROSSING_ADDRESS)
        note_address_taken(search, crossing.source);
    if (crossing.kind == CROSSING_JUMP)
        add_relative(search, crossing.source);
}

/* Nothing says where a table ends, but its entries are in a function's own code. */
struct table_reader {
    const struct search *search;
    const struct unit *owner;
    uint64_t last_stranger;
    unsigned strangers; /* different targets in a row that are in neither unit */
};

/* False if the table must have ended before an entry with this target. */
static bool mark_entry(struct table_reader *reader, uint64_t target)
{
    const struct search *search = reader->search;
    uint64_t start, end;
    const struct unit *unit = is_outside(search->unit, target) ? reader->owner : search->unit;
    if (!is_outside(unit, target)) {
        reader->strangers = 0;
        return unit == search->unit ? mark(search, target)
                                    : unit_find(unit, target) != UNIT_NOWHERE;
    }
    if (target == reader->last_stranger)
        return true;
    reader->last_stranger = target;
    if (!binary_is_code(search->binary, target) ||
        !binary_code_around(search->binary, target, &start, &end))
        return false;
    reader->strangers += !is_relative(search, start);
    return reader->strangers <= MOST_STRANGERS;
}

static void mark_distances(struct table_reader reader, uint64_t table, uint64_t base)
{
    size_t size = 0;
    int32_t distance;
    const uint8_t *bytes = binary_bytes(reader.search->binary, table, &size);
    for (size_t index = 0; bytes && index < size / 4 && index < MOST_TABLE_ENTRIES; index++) {
        memcpy(&distance, bytes + 4 * index, sizeof distance);
        if (!mark_entry(&reader, base + distance))
            break;
    }
}

/* Returns the address of the first word that is not part of the table. */
static uint64_t mark_addresses(struct table_reader reader, uint64_t table)
{
    size_t size = 0, index = 0;
    uint64_t address;
    const uint8_t *bytes = binary_bytes(reader.search->binary, table, &size);
    for (; bytes && index < size / 8 && index < MOST_TABLE_ENTRIES; index++) {
        memcpy(&address, bytes + 8 * index, sizeof address);
        if (!mark_entry(&reader, address))
            break;
    }
    return table + 8 * index;
}

static bool mentions(const struct instruction *instruction)
{
    return instruction->target && !instruction_is_direct_jump(instruction) &&
           instruction->flow != FLOW_CALL;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* Reads whatever `owner` mentions in each way that jump tables are written: as addresses, as
   distances from the table, and as distances from a label whose address is taken. */
static void mark_tables(const struct search *search, const struct unit *owner)
{
    struct table_reader reader = {search, owner, UINT64_MAX, 0};
    uint64_t labels[MOST_LABELS];
    size_t count = 0;
    VECTOR_EACH (instruction, &owner->instructions) {
        bool is_new = instruction->flags & INSTRUCTION_ADDRESS && count < MOST_LABELS &&
                      unit_find(owner, instruction->target) != UNIT_NOWHERE;
        for (size_t index = 0; index < count; index++)
            is_new &= labels[index] != instruction->target;
        if (is_new)
            labels[count++] = instruction->target;
    }
    VECTOR(uint64_t) tables = {0};
    VECTOR_EACH (instruction, &owner->instructions)
        if (mentions(instruction))
            VECTOR_PUSH(&tables, instruction->target);
    VECTOR_SORT(&tables, compare_addresses);
    uint64_t read_until = 0;
    VECTOR_EACH (table, &tables) {
        if (table > tables.items && table[-1] == *table)
            continue;
        mark_distances(reader, *table, *table);
        for (size_t index = 0; index < count; index++)
            mark_distances(reader, *table, labels[index]);
        if (*table >= read_until)
            read_until = mark_addresses(reader, *table);
    }
    VECTOR_RELEASE(&tables);
}

static void mark_shared_tables(const struct search *search)
{
    struct unit relatives[MOST_RELATIVES];
    bool any_dispatches = dispatches(search->unit);
    for (size_t index = 0; index < search->relative_count; index++) {
        unit_decode(search->binary, search->relatives[index], &relatives[index]);
        any_dispatches |= dispatches(&relatives[index]);
    }
    if (any_dispatches)
        mark_tables(search, search->unit);
    for (size_t index = 0; index < search->relative_count; index++) {
        if (any_dispatches)
            mark_tables(search, &relatives[index]);
        unit_release(&relatives[index]);
    }
}

/* Code that nothing falls or jumps into is there for some other reason. */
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

/* A function that is planted on a new stack as a return address, as Go's goexit is, begins with a
   nop so that the byte before that address is its own. */
static bool is_planted(const struct instruction *instruction)
{
    return instruction[-1].flags & INSTRUCTION_FIRST &&
           instruction[-1].flags & INSTRUCTION_FILLER &&
           instruction[-1].length == INSTRUCTION_LEAST_SIZE && instruction_is_call(instruction);
}

static bool is_returned_to(const struct crossings *crossings, const struct instruction *instruction)
{
    return instruction_is_call(instruction - 1) || is_planted(instruction) ||
           (instruction->flow == FLOW_CALL && instruction->target == crossings->recovery);
}

bool entrances_find(const struct unit *unit, struct crossings *crossings, bool weeds, bool *entered)
{
    struct binary *binary = crossings->binary;
    struct search search = {
        .unit = unit, .crossings = crossings, .binary = binary, .entered = entered, .weeds = weeds};
    if (!crossings->knows_recovery)
        crossings->recovery = binary_recovery_callee(binary);
    crossings->knows_recovery = entered[0] = true;
    for (size_t index = 1; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        entered[index] =
            is_returned_to(crossings, instruction) || instruction->flags & INSTRUCTION_LANDING;
    }
    VECTOR_EACH (instruction, &unit->instructions)
        if (!instruction_is_direct_jump(instruction) && mark(&search, instruction->target) &&
            instruction->flags & INSTRUCTION_ADDRESS)
            note_address_taken(&search, scan_source_of(instruction));
    for (uint64_t symbol = unit->start; symbol < unit->end;
         symbol = binary_next_code(binary, symbol + 1))
        mark(&search, symbol);
    crossings_find_all(crossings,
                       &(struct crossing_search){unit->start - 1,
                                                 instruction_end(&VECTOR_LAST(&unit->instructions)),
                                                 mark_crossing, &search});
    VECTOR_EACH (instruction, &unit->instructions)
        if (instruction->flags & INSTRUCTION_LEAVES)
            add_relative(&search, instruction->target);
    mark_shared_tables(&search);
    mark_orphans(&search);
    return unit->known && !search.is_computed;
}

/* What is known so far of the ways into a function's head. */
struct head_search {
    struct binary *binary;
    struct unit_part function;
    bool is_clear;
};

/* A jump from the function's own code to its start is no call, and would have to be moved. */
static void note_way_into_head(void *data, struct crossing crossing)
{
    struct head_search *search = data;
    search->is_clear &= crossing.target == search->function.start &&
                        !(crossing.kind == CROSSING_JUMP && crossing.source >= crossing.target &&
                          crossing.source < search->function.end);
}

/* Tables may hold distances from a label, and code may compute with the function's address. */
static void note_address_in_function(void *data, struct crossing crossing)
{
    struct head_search *search = data;
    if (crossing.kind == CROSSING_ADDRESS)
        search->is_clear &= crossing.target == search->function.start &&
                            !scan_computes_from(search->binary, crossing.source);
}

bool entrances_spare_head(const struct unit *head, struct unit_part function,
                          struct crossings *crossings)
{
    struct head_search search = {crossings->binary, function, true};
    if (!crossing_index_is_made(&crossings->index) ||
        binary_next_code(crossings->binary, head->start + 1) < function.end ||
        crossing_index_may_have_case(&crossings->index,
                                     (struct ptap_range){head->start + 1, head->end}))
        return false;
    crossing_index_find(
        &crossings->index,
        &(struct crossing_search){function.start, function.end, note_address_in_function, &search});
    crossings_find_all(crossings, &(struct crossing_search){head->start - 1, head->end,
                                                            note_way_into_head, &search});
    return search.is_clear;
}
