/* Where an inlined copy is entered, when the DWARF gives only its ranges, as LLVM's does. The
   lowest address may lie in a loop or a rare branch; the entry is what the flow of control reaches
   first. */
#include "binary/functions.h"
#include "binary/instruction.h"

#define NO_STEP UINT32_MAX

struct flow_step {
    uint64_t address;
    uint32_t successors[2];
    bool is_computed_jump;
};

enum step_mark {
    UNSEEN,
    SEEN,
    INSIDE,
};

static uint32_t step_at(const struct function_index *index, uint64_t address)
{
    size_t count = COUNT_UP_TO(&index->flow, address, address);
    return count && index->flow.items[count - 1].address == address ? count - 1 : NO_STEP;
}

/* The copies of one machine function are asked about in a row, so the last graph is kept. */
static void read_flow(struct binary *binary, struct function_copy *machine)
{
    struct function_index *index = binary->functions;
    if (index->flow_machine == machine)
        return;
    index->flow_machine = machine;
    index->flow.count = 0;
    VECTOR(struct instruction) instructions = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&machine->die, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, binary, start, end)
            VECTOR_PUSH(&instructions, each);
    VECTOR_SORT(&instructions, compare_first_address);
    VECTOR_EACH (each, &instructions)
        VECTOR_PUSH(&index->flow, {.address = each->address});
    struct flow_step *step = index->flow.items;
    VECTOR_EACH (each, &instructions) {
        bool goes_on = each->flow != FLOW_JUMP && each->flow != FLOW_END;
        step->successors[0] = goes_on ? step_at(index, each->next) : NO_STEP;
        step->successors[1] = each->flow == FLOW_CALL ? NO_STEP : step_at(index, each->target);
        step++->is_computed_jump = each->flow == FLOW_JUMP && !each->target && !each->reference;
    }
    VECTOR_RELEASE(&instructions);
}

static void mark_inside(const struct function_index *index, struct function_copy *copy,
                        uint8_t *marks)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
        for (size_t i = step_at(index, start);
             i < index->flow.count && index->flow.items[i].address < end; i++)
            marks[i] = INSIDE;
}

uint64_t copy_first_reached(struct binary *binary, struct function_copy *copy, uint64_t lowest)
{
    struct function_index *index = binary->functions;
    struct function_copy *machine = &index->copies.items[copy->machine];
    uint64_t entry = copy_entry(binary, machine), first = UINT64_MAX;
    read_flow(binary, machine);
    uint8_t *marks = memory_allocate(index->flow.count + 1);
    mark_inside(index, copy, marks);
    VECTOR(uint32_t) pending = {0};
    VECTOR_PUSH(&pending, step_at(index, entry));
    while (pending.count && first != lowest) {
        uint32_t number = pending.items[--pending.count];
        if (number == NO_STEP || marks[number] == SEEN)
            continue;
        const struct flow_step *step = &index->flow.items[number];
        if (marks[number] == INSIDE) {
            first = step->address < first ? step->address : first;
        } else if (step->is_computed_jump) { /* It could lead anywhere. */
            first = lowest;
        } else {
            marks[number] = SEEN;
            VECTOR_PUSH(&pending, step->successors[0]);
            VECTOR_PUSH(&pending, step->successors[1]);
        }
    }
    VECTOR_RELEASE(&pending);
    free(marks);
    return first == UINT64_MAX ? lowest : first;
}
