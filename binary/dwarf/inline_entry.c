/* Finds the starts of an inlined copy by following the flow of control through it. Unrolling and
   jump threading duplicate a copy, and scheduling mixes its code with its caller's, so coming back
   into its ranges does not show a new call. A new call starts where no path has yet been in the
   copy, or at the position in the source of an earlier start once every path has jumped out of the
   copy, or passed its last line and then its caller's code. What is in doubt is left out. */
#include "binary/dwarf/inline_entry.h"

#include "binary/dwarf/flow.h"
#include "binary/dwarf/lines.h"
#include "support/order.h"

#include <dwarf.h>

/* How far a call has come. Where paths join, an instruction has several of these. */
enum progress {
    NOT_BEGUN = 1,
    BEGUN = 2,
    AT_LAST_LINE = 4,
    OVER = 8,
};

struct source_position {
    unsigned line, column;
    uint32_t inner; /* the copy within this one that the code is part of, or 0 */
};

struct note {
    bool is_inside;
    uint8_t progress;
    unsigned own_line; /* in the copy's function; 0 for code that the compiler moved or merged */
    struct source_position position;
};

struct reading {
    const struct flow_graph *graph;
    uint32_t first, end; /* the ranks between which the copy's code lies */
    struct note *notes;  /* for those */
    unsigned last_line;
    VECTOR(struct source_position) start_positions;
    bool is_in_doubt;
};

/* Goes through the steps in a copy's ranges. It starts zeroed. */
struct cursor {
    ptrdiff_t range;
    Dwarf_Addr base, end;
    uint32_t index;
};

static bool advance(struct cursor *cursor, const struct flow_graph *graph,
                    struct function_copy *copy)
{
    cursor->index++;
    while (cursor->index >= graph->steps.count ||
           graph->steps.items[cursor->index].address >= cursor->end) {
        Dwarf_Addr start;
        cursor->range =
            dwarf_ranges(&copy->die, cursor->range, &cursor->base, &start, &cursor->end);
        if (cursor->range <= 0)
            return false;
        cursor->index = flow_seek(graph, start);
    }
    return true;
}

static struct note *note_of(const struct reading *reading, uint32_t step)
{
    uint32_t rank = step == NO_STEP ? NO_STEP : reading->graph->steps.items[step].rank;
    return rank >= reading->first && rank < reading->end ? &reading->notes[rank - reading->first]
                                                         : NULL;
}

static struct source_position position_at(const struct line_reader *reader, uint64_t address)
{
    size_t after = line_reader_seek(reader, address + 1);
    struct line_row row = after ? line_reader_row(reader, after - 1) : (struct line_row){0};
    return (struct source_position){row.line, row.column, 0};
}

static void note_own_code(struct reading *reading, struct binary *binary,
                          struct function_copy *copy)
{
    struct line_reader reader;
    Dwarf_Die unit = binary->units.items[copy->unit];
    bool has_lines = line_reader_open(&reader, &unit);
    for (struct cursor at = {0}; advance(&at, reading->graph, copy);) {
        const struct flow_step *step = &reading->graph->steps.items[at.index];
        struct note *note = note_of(reading, at.index);
        if (!note)
            continue;
        note->is_inside = true;
        if (has_lines && !step->is_nop)
            note->position = position_at(&reader, step->address);
        note->own_line = note->position.line;
    }
}

static void note_inner_code(struct reading *reading, struct binary *binary,
                            struct function_copy *copy)
{
    struct function_index *index = binary->functions;
    uint32_t number = copy - index->copies.items;
    for (struct function_copy *inner = copy + 1;
         inner <= &VECTOR_LAST(&index->copies) && inner->parent != NO_COPY &&
         inner->parent >= number;
         inner++) {
        if (inner->parent != number)
            continue;
        unsigned line = die_number(&inner->die, DW_AT_call_line);
        for (struct cursor at = {0}; advance(&at, reading->graph, inner);) {
            struct note *note = note_of(reading, at.index);
            if (note && note->own_line) {
                note->own_line = line;
                note->position.inner = inner - copy;
            }
        }
    }
}

static bool read_copy(struct reading *reading, struct binary *binary, struct function_copy *copy)
{
    for (struct cursor at = {0}; advance(&at, reading->graph, copy);) {
        const struct flow_step *step = &reading->graph->steps.items[at.index];
        if (step->rank != NO_STEP && step->rank < reading->first)
            reading->first = step->rank;
        if (step->rank != NO_STEP && step->rank >= reading->end)
            reading->end = step->rank + 1;
    }
    if (!reading->end)
        return false;
    size_t count = reading->end - reading->first;
    reading->notes = memory_allocate(count * sizeof *reading->notes);
    note_own_code(reading, binary, copy);
    note_inner_code(reading, binary, copy);
    for (size_t i = 0; i < count; i++)
        if (reading->notes[i].own_line > reading->last_line)
            reading->last_line = reading->notes[i].own_line;
    return true;
}

static uint8_t progress_after(const struct reading *reading, uint32_t from, uint32_t to)
{
    const struct flow_step *steps = reading->graph->steps.items;
    if (from == NO_STEP || steps[from].rank >= steps[to].rank)
        return 0;
    const struct note *note = note_of(reading, from);
    bool returns_early = note && note->is_inside && steps[from].target != NO_STEP &&
                         !steps[to].is_nop && !note_of(reading, to)->is_inside;
    return returns_early ? OVER : note ? note->progress : NOT_BEGUN;
}

static uint8_t progress_before(const struct reading *reading, uint32_t number)
{
    const struct flow_step *steps = reading->graph->steps.items, *step = &steps[number];
    uint8_t progress = progress_after(reading, flow_faller(reading->graph, number), number);
    for (uint32_t from = step->first_jumper; from != NO_STEP; from = steps[from].next_jumper)
        progress |= progress_after(reading, from, number);
    return progress ?: step->is_orphan ? OVER : NOT_BEGUN;
}

static bool is_start_position(const struct reading *reading, struct source_position position)
{
    VECTOR_EACH (known, &reading->start_positions)
        if (known->line == position.line && known->column == position.column &&
            known->inner == position.inner)
            return true;
    return false;
}

/* Notes the progress after one step. True if a call starts there. */
static bool pass_step(struct reading *reading, uint32_t number)
{
    struct note *note = note_of(reading, number);
    uint8_t progress = progress_before(reading, number);
    if (!note->is_inside && !reading->graph->steps.items[number].is_nop && progress & AT_LAST_LINE)
        progress = (progress & ~AT_LAST_LINE) | OVER;
    note->progress = progress;
    if (!note->is_inside || (reading->last_line && !note->own_line))
        return false;
    bool is_idle = !(progress & (BEGUN | AT_LAST_LINE));
    bool is_known = is_start_position(reading, note->position);
    bool starts = is_idle && (progress == NOT_BEGUN || is_known);
    reading->is_in_doubt |= is_known && !starts && note->own_line != reading->last_line &&
                            progress & (AT_LAST_LINE | OVER);
    if (starts && !is_known)
        VECTOR_PUSH(&reading->start_positions, note->position);
    if (note->own_line == reading->last_line && (starts || !is_idle))
        note->progress = AT_LAST_LINE;
    else if (starts)
        note->progress = BEGUN;
    else if (progress & NOT_BEGUN)
        note->progress = (progress & ~NOT_BEGUN) | (is_idle ? OVER : 0);
    return starts;
}

bool inline_starts(struct binary *binary, struct function_copy *copy, address_list *starts)
{
    struct function_copy *machine = &binary->functions->copies.items[copy->machine];
    struct reading reading = {.graph = flow_of_machine(binary, machine), .first = NO_STEP};
    if (!read_copy(&reading, binary, copy))
        return true;
    for (uint32_t rank = reading.first; rank < reading.end; rank++) {
        uint32_t number = reading.graph->order.items[rank];
        if (pass_step(&reading, number))
            VECTOR_PUSH(starts, reading.graph->steps.items[number].address);
    }
    VECTOR_SORT_BY_ADDRESS(starts);
    VECTOR_RELEASE(&reading.start_positions);
    free(reading.notes);
    return !reading.is_in_doubt;
}

/* Whether the loop that `last` closes is the copy's own: its caller has no code in it. */
static bool is_own_loop(const struct flow_graph *graph, struct function_copy *copy, uint32_t head,
                        uint32_t last)
{
    const struct flow_step *steps = graph->steps.items;
    VECTOR(uint32_t) pending = {0};
    struct table seen = {0};
    bool is_own = true;
    VECTOR_PUSH(&pending, last);
    while (is_own && pending.count) {
        uint32_t number = pending.items[--pending.count];
        if (number == NO_STEP || number == head || steps[number].rank == NO_STEP)
            continue;
        void **visited = table_slot_bytes(&seen, &number, sizeof number);
        if (*visited)
            continue;
        *visited = copy;
        is_own = steps[number].is_nop || dwarf_haspc(&copy->die, steps[number].address) > 0;
        VECTOR_PUSH(&pending, flow_faller(graph, number));
        for (uint32_t from = steps[number].first_jumper; from != NO_STEP;
             from = steps[from].next_jumper)
            VECTOR_PUSH(&pending, from);
    }
    VECTOR_RELEASE(&pending);
    table_release(&seen);
    return is_own;
}

bool inline_starts_with_loop(struct binary *binary, struct function_copy *copy, uint64_t start,
                             struct loop_ways *ways)
{
    struct function_copy *machine = &binary->functions->copies.items[copy->machine];
    const struct flow_graph *graph = flow_of_machine(binary, machine);
    const struct flow_step *steps = graph->steps.items;
    uint32_t head = flow_seek(graph, start);
    *ways = (struct loop_ways){0};
    if (head == graph->steps.count || steps[head].address != start)
        return false;
    bool loops = false, can_be_told = true;
    for (uint32_t from = steps[head].first_jumper; from != NO_STEP;
         from = steps[from].next_jumper) {
        if (steps[from].rank >= steps[head].rank && is_own_loop(graph, copy, head, from))
            loops = true;
        else if (steps[from].next == NO_STEP)
            VECTOR_PUSH(&ways->before, steps[from].address);
        else
            can_be_told = false;
    }
    uint32_t from = flow_faller(graph, head);
    if (from == NO_STEP)
        ways->falls_in = steps[head].rank == 0; /* from the function's caller */
    else if (steps[from].rank >= steps[head].rank && is_own_loop(graph, copy, head, from))
        loops = true;
    else if (steps[from].is_nop)
        VECTOR_PUSH(&ways->before, steps[from].address);
    else
        ways->falls_in = true;
    if (loops && can_be_told && (ways->falls_in || ways->before.count))
        return true;
    VECTOR_RELEASE(&ways->before);
    return false;
}
