/* One step up the stack by a rule in full, with every register and DWARF's expressions. Signal
   frames, PLT stubs, realigned stacks and hand-written assembly need this. */
#include "runtime/stacks/unwind_walk.h"

/* DWARF's operations, as far as call frame information uses them. */
enum operation {
    DEREF = 0x06,
    CONST1U = 0x08, /* then 1s, 2u, 2s, 4u, 4s, 8u */
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DUP,
    DROP,
    OVER,
    PICK,
    SWAP,
    ROT,
    ABS = 0x19,
    AND,
    DIV,
    MINUS,
    MOD,
    MUL,
    NEG,
    NOT,
    OR,
    PLUS,
    PLUS_UCONST,
    SHL,
    SHR,
    SHRA,
    XOR,
    BRA,
    EQ,
    GE,
    GT,
    LE,
    LT,
    NE,
    SKIP,
    LIT0,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
    DEREF_SIZE = 0x94,
    NOP = 0x96,
};

enum {
    MOST_VALUES = 16,
    MOST_OPERATIONS = 256,
};

struct machine {
    struct ptap_walk *walk;
    const uint8_t *code;
    uint32_t at, size, depth;
    bool failed;
    uint64_t values[MOST_VALUES];
};

static bool read_register(struct ptap_walk *walk, uint64_t number, uint64_t *value)
{
    if (number >= PTAP_UNWIND_REGISTERS || !(walk->known & PTAP_BIT(number))) {
        walk->lacked_register = true;
        return false;
    }
    *value = walk->registers[number];
    return true;
}

static uint64_t next_byte(struct machine *machine)
{
    machine->failed |= machine->at >= machine->size;
    return machine->failed ? 0 : machine->code[machine->at++];
}

static uint64_t extend(uint64_t value, unsigned bits, bool is_signed)
{
    return is_signed && bits < 64 ? (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits))
                                  : value;
}

static uint64_t next_fixed(struct machine *machine, unsigned size, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned index = 0; index < size; index++)
        value |= next_byte(machine) << 8 * index;
    return extend(value, 8 * size, is_signed);
}

static uint64_t next_variable(struct machine *machine, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned bits = 0;
    do {
        byte = next_byte(machine);
        value |= (byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return extend(value, bits, is_signed);
}

static void push(struct machine *machine, uint64_t value)
{
    machine->failed |= machine->depth == MOST_VALUES;
    if (!machine->failed)
        machine->values[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
    machine->failed |= below >= machine->depth;
    return machine->failed ? 0 : machine->values[machine->depth - 1 - below];
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->failed;
    return value;
}

static void push_register(struct machine *machine, uint64_t number)
{
    uint64_t value = 0;
    machine->failed |= !read_register(machine->walk, number, &value);
    push(machine, value + next_variable(machine, true));
}

static void dereference(struct machine *machine, size_t size)
{
    uint64_t value = 0, address = pop(machine);
    if (machine->failed || size > sizeof value ||
        !ptap_host_read(machine->walk->context, &value, address, size))
        machine->failed = true;
    push(machine, value);
}

static uint64_t combine(struct machine *machine, unsigned operation, int64_t left, int64_t right)
{
    switch (operation) {
    case AND:
        return left & right;
    case OR:
        return left | right;
    case XOR:
        return left ^ right;
    case PLUS:
        return (uint64_t)left + right;
    case MINUS:
        return (uint64_t)left - right;
    case MUL:
        return (uint64_t)left * right;
    case SHL:
        return (uint64_t)left << (right & 63);
    case SHR:
        return (uint64_t)left >> (right & 63);
    case SHRA:
        return left >> (right & 63);
    case EQ:
    case NE:
        return (left == right) == (operation == EQ);
    case LT:
    case GE:
        return (left < right) == (operation == LT);
    case GT:
    case LE:
        return (left > right) == (operation == GT);
    default:
        machine->failed |= right <= 0 || (operation != DIV && operation != MOD);
        return machine->failed ? 0 : operation == DIV ? left / right : left % right;
    }
}

/* Moves the top value down under `count` others. */
static void bury(struct machine *machine, unsigned count)
{
    uint64_t top = peek(machine, 0);
    peek(machine, count);
    if (machine->failed)
        return;
    uint64_t *value = &machine->values[machine->depth - 1];
    for (; count; count--, value--)
        value[0] = value[-1];
    *value = top;
}

static void operate(struct machine *machine, unsigned operation)
{
    uint64_t value;
    switch (operation) {
    case LIT0 ... LIT31:
        push(machine, operation - LIT0);
        break;
    case CONST1U ... CONST8S:
        push(machine, next_fixed(machine, 1U << (operation - CONST1U) / 2, operation % 2));
        break;
    case CONSTU:
    case CONSTS:
        push(machine, next_variable(machine, operation == CONSTS));
        break;
    case BREG0 ... BREG31:
    case BREGX:
        push_register(machine,
                      operation == BREGX ? next_variable(machine, false) : operation - BREG0);
        break;
    case DEREF:
    case DEREF_SIZE:
        dereference(machine, operation == DEREF ? sizeof value : next_byte(machine));
        break;
    case DUP:
    case OVER:
    case PICK:
        push(machine, peek(machine, operation == PICK ? next_byte(machine) : operation == OVER));
        break;
    case DROP:
        pop(machine);
        break;
    case SWAP:
    case ROT:
        bury(machine, operation == SWAP ? 1 : 2);
        break;
    case ABS:
    case NEG:
    case NOT:
        value = pop(machine);
        push(machine, operation == NOT ? ~value : operation == NEG || value >> 63 ? -value : value);
        break;
    case PLUS_UCONST:
        value = pop(machine);
        push(machine, value + next_variable(machine, false));
        break;
    case SKIP:
    case BRA:
        value = next_fixed(machine, 2, true);
        machine->at += operation == SKIP || pop(machine) ? value : 0;
        break;
    case NOP:
        break;
    default:
        value = pop(machine);
        push(machine, combine(machine, operation, pop(machine), value));
    }
}

static bool evaluate(struct ptap_walk *walk, const uint8_t *expressions,
                     const struct ptap_unwind_step *step, uint64_t cfa, uint64_t *value)
{
    struct machine machine = {
        .walk = walk, .code = expressions + step->operand, .size = step->size};
    if (step->target != PTAP_UNWIND_CFA)
        push(&machine, cfa);
    for (unsigned done = 0; machine.at != machine.size && !machine.failed; done++) {
        machine.failed = done == MOST_OPERATIONS;
        operate(&machine, next_byte(&machine));
    }
    *value = pop(&machine);
    return !machine.failed;
}

static bool take_step(struct ptap_walk *walk, const uint8_t *expressions,
                      const struct ptap_unwind_step *step, uint64_t cfa, uint64_t *value)
{
    switch (step->kind) {
    case PTAP_STEP_SAVED:
        return ptap_host_load(walk->context, cfa + step->operand, sizeof *value, value);
    case PTAP_STEP_OFFSET:
        *value = cfa + step->operand;
        return true;
    case PTAP_STEP_REGISTER:
        if (!read_register(walk, step->source, value))
            return false;
        *value += step->operand;
        return true;
    case PTAP_STEP_SAVED_EXPRESSION:
        return evaluate(walk, expressions, step, cfa, value) &&
               ptap_host_load(walk->context, *value, sizeof *value, value);
    case PTAP_STEP_EXPRESSION:
        return evaluate(walk, expressions, step, cfa, value);
    default:
        return false;
    }
}

bool ptap_step_by_rule(struct ptap_walk *walk, const struct ptap_unwind_table *table,
                       const struct ptap_unwind_rule *rule)
{
    const struct ptap_unwind_step *steps =
        (const void *)(ptap_unwind_rules(table) + table->rule_count);
    const uint8_t *expressions = (const uint8_t *)(steps + table->step_count);
    steps += rule->first_step;
    uint64_t cfa;
    if (!take_step(walk, expressions, &steps[0], 0, &cfa))
        return false;
    struct ptap_walk caller = *walk;
    caller.registers[PTAP_UNWIND_STACK_POINTER] = cfa;
    if (PTAP_HAS_LINK_REGISTER) /* The call has overwritten it. */
        caller.known &= ~PTAP_BIT(PTAP_UNWIND_LINK);
    for (const struct ptap_unwind_step *step = steps + 1; step < steps + rule->step_count; step++) {
        uint64_t value = 0;
        if (take_step(walk, expressions, step, cfa, &value))
            caller.known |= PTAP_BIT(step->target);
        else if (step->target == PTAP_UNWIND_PC || step->target == PTAP_UNWIND_STACK_POINTER)
            return false;
        else
            caller.known &= ~PTAP_BIT(step->target);
        caller.registers[step->target] = value;
    }
    caller.registers[PTAP_UNWIND_PC] = ptap_machine_plain_address(caller.registers[PTAP_UNWIND_PC]);
    if (caller.registers[PTAP_UNWIND_PC] == walk->registers[PTAP_UNWIND_PC] &&
        caller.registers[PTAP_UNWIND_STACK_POINTER] == walk->registers[PTAP_UNWIND_STACK_POINTER])
        return false;
    caller.frame = ptap_frame_address(caller.registers[PTAP_UNWIND_PC]) |
                   (rule->quick.kind == PTAP_RULE_SIGNAL ? 0 : PTAP_FRAME_RETURNS);
    caller.lacked_register = walk->lacked_register;
    *walk = caller;
    return true;
}
