/* Decodes a machine function into a graph, and sorts that in reverse postorder. */
#include "binary/dwarf/flow.h"

#include "binary/elf/instruction.h"
#include "support/order.h"

#define PENDING (NO_STEP - 1) /* the rank of a step that has been reached, until all are sorted */

uint32_t flow_seek(const struct flow_graph *graph, uint64_t address)
{
    return address ? COUNT_UP_TO(&graph->steps, address, address - 1) : 0;
}

static uint32_t step_at(const struct flow_graph *graph, uint64_t address)
{
    uint32_t step = flow_seek(graph, address);
    return step < graph->steps.count && graph->steps.items[step].address == address ? step
                                                                                    : NO_STEP;
}

uint32_t flow_faller(const struct flow_graph *graph, uint32_t step)
{
    const struct flow_step *before = step ? &graph->steps.items[step - 1] : NULL;
    return before && before->next == step && before->rank != NO_STEP ? step - 1 : NO_STEP;
}

static void read_steps(struct flow_graph *graph, struct binary *binary,
                       struct function_copy *machine)
{
    VECTOR(struct instruction) instructions = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&machine->die, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, binary, start, end)
            VECTOR_PUSH(&instructions, each);
    VECTOR_SORT_BY_ADDRESS(&instructions);
    VECTOR_EACH (each, &instructions)
        VECTOR_PUSH(&graph->steps, {each->address, NO_STEP, NO_STEP, NO_STEP, NO_STEP, NO_STEP,
                                    instruction_is_nop(each), false});
    for (uint32_t i = 0; i < instructions.count; i++) {
        const struct instruction *each = &instructions.items[i];
        struct flow_step *step = &graph->steps.items[i];
        if (instruction_goes_on(each) && i + 1 < instructions.count &&
            each[1].address == instruction_end(each))
            step->next = i + 1;
        if (instruction_is_direct_jump(each))
            step->target = step_at(graph, each->target);
        if (step->target != NO_STEP) {
            step->next_jumper = graph->steps.items[step->target].first_jumper;
            graph->steps.items[step->target].first_jumper = i;
        }
    }
    VECTOR_RELEASE(&instructions);
}

static bool is_unreached(const struct flow_graph *graph, uint32_t step)
{
    return step != NO_STEP && graph->steps.items[step].rank == NO_STEP;
}

/* Adds what `root` leads to, in postorder. */
static void visit(struct flow_graph *graph, uint32_t root)
{
    VECTOR(uint32_t) path = {0};
    graph->steps.items[root].rank = PENDING;
    VECTOR_PUSH(&path, root);
    while (path.count) {
        const struct flow_step *step = &graph->steps.items[VECTOR_LAST(&path)];
        uint32_t further = is_unreached(graph, step->target) ? step->target : step->next;
        if (is_unreached(graph, further)) {
            graph->steps.items[further].rank = PENDING;
            VECTOR_PUSH(&path, further);
        } else {
            VECTOR_PUSH(&graph->order, path.items[--path.count]);
        }
    }
    VECTOR_RELEASE(&path);
}

static void sort_steps(struct flow_graph *graph, uint32_t entry)
{
    if (entry != NO_STEP)
        visit(graph, entry);
    for (uint32_t i = 0; i < graph->steps.count; i++) {
        if (is_unreached(graph, i) && !graph->steps.items[i].is_nop) {
            graph->steps.items[i].is_orphan = true;
            visit(graph, i);
        }
    }
    uint32_t *order = graph->order.items, count = graph->order.count;
    for (uint32_t i = 0; i < count; i++)
        graph->steps.items[order[i]].rank = count - 1 - i;
    for (uint32_t i = 0; i < graph->steps.count; i++)
        if (graph->steps.items[i].rank != NO_STEP)
            order[graph->steps.items[i].rank] = i;
}

/* The copies in one machine function are asked about in a row, so the last graph is kept. */
const struct flow_graph *flow_of_machine(struct binary *binary, struct function_copy *machine)
{
    struct function_index *index = binary->functions;
    struct flow_graph *graph = index->flow ?: ARENA_NEW(&binary->arena, struct flow_graph);
    index->flow = graph;
    if (graph->machine != machine) {
        graph->machine = machine;
        graph->steps.count = graph->order.count = 0;
        read_steps(graph, binary, machine);
        sort_steps(graph, step_at(graph, copy_entry(binary, machine)));
    }
    return graph;
}

void flow_release(struct flow_graph *graph)
{
    if (!graph)
        return;
    VECTOR_RELEASE(&graph->steps);
    VECTOR_RELEASE(&graph->order);
}
