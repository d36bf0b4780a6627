/* Follows the flow of a function until it is known what each register holds at each instruction. */
#include "arch/x86_64/binary/held_imports.h"

#include "arch/x86_64/binary/instruction.h"
#include "support/order.h"

enum {
    REGISTERS = 16,
    NO_REGISTER = REGISTERS,
    PRESERVED = 0xf028, /* by a call: rbx, rbp and r12 to r15, as operands number them */
};

/* A register holds an import's name, or one of these; or NULL while no way to the instruction is
   known. */
static const char several[] = "one of several imports", other[] = "";

struct holdings {
    const char *of[REGISTERS + 1];
};

struct step {
    struct instruction instruction;
    struct holdings before;
    const char *loaded;
    uint32_t written;     /* a bit for each register */
    uint8_t source, goal; /* the register that it copies, and the one that it calls or jumps to */
    bool is_reached;      /* by a direct jump, or from the instruction before */
};

typedef VECTOR(struct step) step_list;

static unsigned number_of(const ZydisDecodedOperand *operand)
{
    ZydisRegister whole =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
            : ZYDIS_REGISTER_NONE;
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64
               ? (unsigned)ZydisRegisterGetId(whole)
               : NO_REGISTER;
}

/* A retpoline jumps to a register's address by calling "mov %REGISTER, (%rsp); ret". */
static unsigned retpoline_register(const struct binary *binary, const struct instruction *call)
{
    struct x86_instruction store;
    struct instruction next;
    const ZydisDecodedOperand *to = &store.operands[0];
    return call->flow == FLOW_CALL && x86_decode(binary, call->target, &store) &&
                   store.details.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RSP &&
                   !to->mem.index && !to->mem.disp.value &&
                   instruction_at(binary, call->target + store.details.length, &next) &&
                   next.flow == FLOW_RETURN
               ? number_of(&store.operands[1])
               : NO_REGISTER;
}

bool instruction_is_disguised_jump(const struct binary *binary, const struct instruction *call)
{
    return retpoline_register(binary, call) != NO_REGISTER;
}

/* The register to whose address the code at `address` jumps at once. */
static unsigned thunk_register(const struct binary *binary, uint64_t address)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, address, &decoded))
        return NO_REGISTER;
    if ((decoded.details.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
         decoded.details.mnemonic == ZYDIS_MNEMONIC_LFENCE) &&
        !x86_decode(binary, address += decoded.details.length, &decoded))
        return NO_REGISTER;
    struct instruction first = x86_summarize(&decoded.details, address);
    return first.flow == FLOW_INDIRECT_JUMP ? number_of(decoded.operands)
                                            : retpoline_register(binary, &first);
}

static struct step read_step(const struct binary *binary, const struct instruction *instruction,
                             bool leaves)
{
    struct step step = {*instruction, .source = NO_REGISTER, .goal = NO_REGISTER};
    struct x86_instruction decoded;
    if (instruction_is_call(instruction) || !x86_decode(binary, instruction->address, &decoded)) {
        step.written = ~PRESERVED;
    } else {
        for (unsigned i = 0; i < decoded.details.operand_count; i++)
            if (decoded.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                step.written |= 1U << number_of(&decoded.operands[i]);
        if (decoded.details.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.details.operand_width == 64)
            step.source = number_of(&decoded.operands[1]);
    }
    if (instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP) {
        if (x86_decode(binary, instruction->address, &decoded))
            step.goal = number_of(decoded.operands);
    } else if (instruction_is_disguised_jump(binary, instruction)) {
        step.goal = retpoline_register(binary, instruction);
        step.instruction.flow = FLOW_RETURN;
    } else if (instruction->flow == FLOW_CALL || (instruction->flow == FLOW_JUMP && leaves)) {
        step.goal = thunk_register(binary, instruction->target);
    }
    return step;
}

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
    for (unsigned i = 0; i < REGISTERS; i++) {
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
    for (unsigned i = 0; i < REGISTERS; i++)
        if (step->written >> i & 1)
            after.of[i] = step->loaded
                              ?: step->source == NO_REGISTER ? other
                                                             : step->before.of[step->source];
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
    for (unsigned i = 0; i < REGISTERS; i++)
        steps->items->before.of[i] = other;
    VECTOR_EACH (step, steps) {
        struct step *successors[2];
        find_successors(steps, step, successors);
        for (size_t i = 0; i < COUNT_OF(successors); i++)
            if (successors[i])
                successors[i]->is_reached = true;
    }
}

void x86_add_held_imports(const struct binary *binary, uint64_t start, uint64_t end,
                          const import_list *loads, import_list *imports)
{
    step_list steps = {0};
    INSTRUCTION_EACH (each, binary, start, end)
        VECTOR_PUSH(&steps, read_step(binary, &each, each.target - start >= end - start));
    if (!steps.count)
        return;
    VECTOR_EACH (load, loads)
        if (step_at(&steps, load->start))
            step_at(&steps, load->start)->loaded = load->name;
    mark_reached(&steps);
    for (struct holdings at_switches = {0}; spread(&steps, &at_switches);)
        continue;
    VECTOR_EACH (step, &steps) {
        const char *name = step->before.of[step->goal];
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
