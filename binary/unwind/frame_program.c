/* Runs the program of a frame description entry from start to end, giving a row at each change.
   libdw would run it anew for each address, which is quadratic. */
#include "binary/unwind/inference.h"
#include "machine/binary/frames.h"

#include <dwarf.h>
#include <string.h>

enum {
    MOST_REMEMBERED = 16,
    /* They say whether the return address is signed. The unwinder takes any signature off. */
    NEGATE_SIGNING_WITH_PC = 0x2c,
    NEGATE_SIGNING = 0x2d,
};

struct machine {
    const struct binary *binary;
    const struct frame_entry *entry;
    struct unwind_builder *builder;
    struct byte_reader reader;
    uint64_t address;
    struct frame_state state, initial, remembered[MOST_REMEMBERED];
    size_t depth, advances;
};

/* The rule for the column of the return address is that for the caller's program counter. */
static uint64_t target_of(const struct machine *machine, uint64_t number)
{
    return number == machine->entry->common->return_register ? PTAP_UNWIND_PC : number;
}

static void restore(struct machine *machine, uint64_t number, const struct frame_state *from)
{
    if (number >= PTAP_UNWIND_REGISTERS)
        return;
    uint64_t bit = 1ULL << number;
    machine->state.steps[number] = from->steps[number];
    machine->state.changed = (machine->state.changed & ~bit) | (from->changed & bit);
}

/* In a realigned frame gcc finds saved registers through the frame pointer, and does not say when
   the epilogue has restored that. By then all the others are restored too. */
static void mend_realigned_epilogue(struct machine *machine, uint64_t end)
{
    const struct ptap_unwind_step *steps = machine->state.steps;
    if (steps[PTAP_UNWIND_FRAME_POINTER].kind != PTAP_STEP_SAVED_EXPRESSION ||
        steps[PTAP_UNWIND_CFA].kind != PTAP_STEP_REGISTER || machine->state.is_signal_frame)
        return;
    struct frame_shape shape = {.from_frame = 1};
    struct instruction instruction = {.address = machine->address};
    while (shape.from_frame)
        if (instruction_end(&instruction) >= end ||
            !shape_after(machine->binary, instruction_end(&instruction), &instruction, &shape))
            return;
    for (unsigned number = 0; number < PTAP_UNWIND_PC; number++)
        if (steps[number].kind == PTAP_STEP_SAVED_EXPRESSION)
            restore(machine, number, &machine->initial);
    unwind_add_row(machine->builder, instruction_end(&instruction), &machine->state);
}

static void advance_to(struct machine *machine, uint64_t address)
{
    if (address < machine->address) {
        machine->reader.failed = true;
        return;
    }
    if (address > machine->address && machine->address < machine->entry->end) {
        unwind_add_row(machine->builder, machine->address, &machine->state);
        mend_realigned_epilogue(machine,
                                address < machine->entry->end ? address : machine->entry->end);
    }
    machine->address = address;
    machine->advances++;
}

static void advance(struct machine *machine, uint64_t units)
{
    advance_to(machine, machine->address + units * machine->entry->common->code_factor);
}

static void set_step(struct machine *machine, unsigned target, enum ptap_step_kind kind,
                     uint64_t source, int64_t operand)
{
    if (operand != (int32_t)operand || source > UINT16_MAX)
        kind = PTAP_STEP_UNDEFINED;
    machine->state.steps[target] = (struct ptap_unwind_step){target, kind, {source}, operand};
    machine->state.changed |= 1ULL << target;
}

/* Vector registers do not help to find a caller, so their rules are dropped. */
static void set_register(struct machine *machine, uint64_t number, enum ptap_step_kind kind,
                         uint64_t source, int64_t operand)
{
    if (number < PTAP_UNWIND_REGISTERS)
        set_step(machine, target_of(machine, number), kind, source, operand);
}

static int32_t read_expression(struct machine *machine, uint64_t *size)
{
    *size = read_unsigned(&machine->reader);
    const uint8_t *bytes = read_block(&machine->reader, *size);
    return bytes ? unwind_add_expression(machine->builder, bytes, *size) : 0;
}

static int64_t read_factored(struct machine *machine, bool is_signed)
{
    uint64_t units =
        is_signed ? (uint64_t)read_signed(&machine->reader) : read_unsigned(&machine->reader);
    return units * machine->entry->common->data_factor;
}

static bool run_frame_address_operation(struct machine *machine, uint8_t operation)
{
    struct byte_reader *reader = &machine->reader;
    const struct ptap_unwind_step *step = &machine->state.steps[PTAP_UNWIND_CFA];
    uint64_t source = step->source;
    int64_t operand = step->operand;
    if (operation == DW_CFA_def_cfa_expression) {
        operand = read_expression(machine, &source);
        set_step(machine, PTAP_UNWIND_CFA, PTAP_STEP_EXPRESSION, source, operand);
        return true;
    }
    bool sets_both = operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf;
    if (sets_both || operation == DW_CFA_def_cfa_register)
        source = read_unsigned(reader);
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
        operand = read_unsigned(reader);
    else if (operation != DW_CFA_def_cfa_register)
        operand = read_factored(machine, true);
    if (!sets_both && step->kind != PTAP_STEP_REGISTER)
        return false;
    set_step(machine, PTAP_UNWIND_CFA, PTAP_STEP_REGISTER, source, operand);
    return true;
}

static void keep_register(struct machine *machine, uint64_t number)
{
    static const struct frame_state unchanged;
    if (target_of(machine, number) != number)
        set_register(machine, number, PTAP_STEP_REGISTER, number, 0);
    else
        restore(machine, number, &unchanged);
}

static bool run_register_operation(struct machine *machine, uint8_t operation)
{
    uint64_t number = read_unsigned(&machine->reader), size;
    switch (operation) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_register(machine, number, PTAP_STEP_SAVED, 0,
                     read_factored(machine, operation == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_GNU_negative_offset_extended:
        set_register(machine, number, PTAP_STEP_SAVED, 0, -(uint64_t)read_factored(machine, false));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_register(machine, number, PTAP_STEP_OFFSET, 0,
                     read_factored(machine, operation == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_register:
        set_register(machine, number, PTAP_STEP_REGISTER, read_unsigned(&machine->reader), 0);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        int32_t offset = read_expression(machine, &size);
        set_register(machine, number,
                     operation == DW_CFA_expression ? PTAP_STEP_SAVED_EXPRESSION
                                                    : PTAP_STEP_EXPRESSION,
                     size, offset);
        return true;
    }
    case DW_CFA_undefined:
        set_register(machine, number, PTAP_STEP_UNDEFINED, 0, 0);
        return true;
    case DW_CFA_same_value:
        keep_register(machine, number);
        return true;
    case DW_CFA_restore_extended:
        restore(machine, target_of(machine, number), &machine->initial);
        return true;
    default:
        return false;
    }
}

static bool run_operation(struct machine *machine)
{
    struct byte_reader *reader = &machine->reader;
    uint8_t operation = read_fixed(reader, 1), low_bits = operation & 0x3f;
    switch (operation & 0xc0 ?: operation) {
    case DW_CFA_nop:
        return true;
    case NEGATE_SIGNING:
    case NEGATE_SIGNING_WITH_PC:
        return PTAP_HAS_LINK_REGISTER;
    case DW_CFA_GNU_args_size:
        read_unsigned(reader);
        return true;
    case DW_CFA_advance_loc:
        advance(machine, low_bits);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, read_fixed(reader, 1U << (operation - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_set_loc:
        advance_to(machine, read_frame_address(reader, machine->entry->common));
        return true;
    case DW_CFA_offset:
        set_register(machine, low_bits, PTAP_STEP_SAVED, 0, read_factored(machine, false));
        return true;
    case DW_CFA_restore:
        restore(machine, target_of(machine, low_bits), &machine->initial);
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->state;
        return true;
    case DW_CFA_restore_state:
        if (!machine->depth)
            return false;
        machine->state = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        return run_frame_address_operation(machine, operation);
    default:
        return run_register_operation(machine, operation);
    }
}

static bool run(struct machine *machine, const uint8_t *program, const uint8_t *end)
{
    machine->reader = (struct byte_reader){program, end, false};
    while (machine->reader.at < end)
        if (!run_operation(machine) || machine->reader.failed)
            return false;
    return true;
}

/* Up to version 14, LLVM gives one rule for all that follows the prologue, exits included. */
static bool is_coarse(const struct machine *machine)
{
    if (!FRAME_RULES_MAY_BE_COARSE)
        return false;
    const struct frame_entry *entry = machine->entry;
    uint8_t first = entry->program < entry->program_end ? *entry->program : DW_CFA_nop;
    return machine->advances <= 2 &&
           memcmp(&machine->state, &machine->initial, sizeof machine->state) != 0 &&
           ((first & 0xc0) == DW_CFA_advance_loc ||
            (first >= DW_CFA_advance_loc1 && first <= DW_CFA_advance_loc4));
}

void frame_run_program(struct binary *binary, const struct frame_entry *entry,
                       struct unwind_builder *builder)
{
    struct machine machine; /* not zeroed as a whole: it is large, and there are many entries */
    machine.binary = binary;
    machine.entry = entry;
    machine.builder = builder;
    machine.address = entry->start;
    machine.depth = machine.advances = 0;
    machine.state = (struct frame_state){.is_signal_frame = entry->common->is_signal_frame};
    keep_register(&machine, entry->common->return_register);
    machine.initial = machine.state;
    bool understood = run(&machine, entry->common->program, entry->common->program_end);
    machine.initial = machine.state;
    understood = understood && run(&machine, entry->program, entry->program_end);
    if (machine.address >= entry->end)
        return;
    if (understood && is_coarse(&machine))
        unwind_add_refined(binary, entry, builder, machine.address, &machine.state);
    else if (understood)
        unwind_add_row(builder, machine.address, &machine.state);
    else
        unwind_add_gap(builder, machine.address, true);
}
