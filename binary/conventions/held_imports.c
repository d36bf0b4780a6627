/* Follows the flow of a function until it is known what each register holds at each instruction. */
#include "binary/conventions/imports.h"

#include "support/order.h"

/* A register holds an import's name, or one of these; or NULL while no way to the instruction is
   known. */
static const char several[] = "one of several imports", other[] = "";

struct holdings {
    const char *of[HOLDERS + 1];
};

struct step {
    struct instruction instruction;
    struct holdings before;
    const char *loaded;
    struct register_moves moves;
    bool is_reached; /* by a direct jump, or from the instruction before */
};

typedef VECTOR(struct step) step_list;

static struct step *step_at(const step_list *steps, uint64_t address)
{
    size_t count = COUNT_UP_TO(steps, instruction.address, address);
    return count && steps->items[count - 1].instruction.address == address
               ? &steps->items[count - 1]
               : NULL;
}

/* Returns whether `known` has changed. */
static bool merge(struct holdings *known, const struct holdings *arriving)
{
    bool has_changed = false;
    for (unsigned i = 0; i < HOLDERS; i++) {
        const char *before = known->of[i], *added = arriving->of[i];
        if (!added || added == before || before == other)
            continue;
        known->of[i] = !before || added == other ? added : several;
        has_changed |= known->of[i] != before;
    }
    return has_changed;
}

static struct holdings holdings_after(const struct step *step)
{
    struct holdings after = step->before;
    for (unsigned i = 0; i < HOLDERS; i++)
        if (step->moves.written >> i & 1)
            after.of[i] = step->loaded
                              ?: step->moves.source == NO_HOLDER
                                 ? other
                                 : step->before.of[step->moves.source];
    return after;
}

/* Either may be NULL. */
static void find_successors(const step_list *steps, const struct step *step,
                            struct step *successors[2])
{
    const struct instruction *instruction = &step->instruction;
    bool is_padding = instruction->flags & INSTRUCTION_FILLER && !step->is_reached;
    successors[0] = instruction_goes_on(instruction) && !is_padding
                        ? step_at(steps, instruction_end(instruction))
                        : NULL;
    successors[1] =
        instruction_is_direct_jump(instruction) ? step_at(steps, instruction->target) : NULL;
}

/* What nothing else leads to is taken for a case of a switch, which any computed jump may reach. */
static bool spread(const step_list *steps, struct holdings *at_switches)
{
    bool has_changed = false;
    VECTOR_EACH (step, steps) {
        struct step *successors[2];
        if (!step->is_reached)
            has_changed |= merge(&step->before, at_switches);
        struct holdings after = holdings_after(step);
        find_successors(steps, step, successors);
        for (size_t i = 0; i < COUNT_OF(successors); i++)
            has_changed |= successors[i] && merge(&successors[i]->before, &after);
        if (step->instruction.flow == FLOW_INDIRECT_JUMP &&
            !(step->instruction.flags & INSTRUCTION_RELATIVE))
            has_changed |= merge(at_switches, &after);
    }
    return has_changed;
}

static void mark_reached(const step_list *steps)
{
    steps->items->is_reached = true;
    for (unsigned i = 0; i < HOLDERS; i++)
        steps->items->before.of[i] = other;
    VECTOR_EACH (step, steps) {
        struct step *successors[2];
        find_successors(steps, step, successors);
        for (size_t i = 0; i < COUNT_OF(successors); i++)
            if (successors[i])
                successors[i]->is_reached = true;
    }
}

void add_held_imports(const struct binary *binary, uint64_t start, uint64_t end,
                      const import_list *loads, import_list *imports)
{
    step_list steps = {0};
    INSTRUCTION_EACH (each, binary, start, end) {
        struct step step = {.instruction = each};
        step.moves =
            machine_register_moves(binary, &step.instruction, each.target - start >= end - start);
        VECTOR_PUSH(&steps, step);
    }
    if (!steps.count)
        return;
    VECTOR_EACH (load, loads)
        if (step_at(&steps, load->start))
            step_at(&steps, load->start)->loaded = load->name;
    mark_reached(&steps);
    for (struct holdings at_switches = {0}; spread(&steps, &at_switches);)
        continue;
    VECTOR_EACH (step, &steps) {
        const char *name = step->before.of[step->moves.goal];
        if (name == several)
            VECTOR_EACH (load, loads)
                VECTOR_PUSH(imports, {.name = load->name, .is_doubtful = true});
        else if (name && name != other)
            VECTOR_PUSH(imports,
                        {name, step->instruction.address, instruction_end(&step->instruction),
                         instruction_is_call(&step->instruction), false});
    }
    VECTOR_RELEASE(&steps);
}
