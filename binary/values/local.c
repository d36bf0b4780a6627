/* The values of a function's own variables. DWARF often gives one location for a whole function,
   though it holds only once the prologue has run. A parameter at the entry is then found by reading
   the prologue, or failing that by the calling convention. */
#include "binary/elf/instruction.h"
#include "binary/values/expression.h"
#include "binary/values/machine.h"
#include "binary/values/parameter.h"
#include "binary/values/scope.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static bool term_holds_at_entry(const struct frame *frame, const struct term *term)
{
    if (term->operation == PTAP_OP_LOAD && machine_is_in_new_frame(term->operands[0]))
        return false;
    if (term->operation == PTAP_OP_REGISTER && !machine_carries_arguments(frame, term->number))
        return false;
    for (size_t i = 0; i < COUNT_OF(term->operands) && term->operands[i]; i++)
        if (!term_holds_at_entry(frame, term->operands[i]))
            return false;
    return true;
}

static bool holds_at_entry(const struct frame *frame, const struct location *location)
{
    VECTOR_EACH (piece, &location->pieces) {
        if (piece->kind == PIECE_REGISTER && !machine_carries_arguments(frame, piece->number))
            return false;
        if (piece->kind == PIECE_MEMORY && machine_is_in_new_frame(piece->term))
            return false;
        if (piece->term && !term_holds_at_entry(frame, piece->term))
            return false;
    }
    return true;
}

/* What call_site_value() makes reads the return address and the caller's registers. */
static bool is_from_caller(const struct location *location)
{
    const struct piece *piece = location->pieces.items;
    return piece->kind == PIECE_VALUE && term_find(piece->term, PTAP_OP_FAIL);
}

static bool has_list(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    return dwarf_attr(variable, DW_AT_location, &attribute) && attribute_is_list(&attribute);
}

static bool uses_registers(const struct location *location)
{
    VECTOR_EACH (piece, &location->pieces)
        if (piece->kind == PIECE_REGISTER ||
            (piece->term && term_find(piece->term, PTAP_OP_REGISTER)))
            return true;
    return false;
}

/* Succeeds only if the prologue accounts for every scalar in the value. */
static bool trace_through_prologue(struct frame *frame, Dwarf_Die *parameter, struct value *value)
{
    uint64_t size = 0;
    frame->prologue = machine_prologue(frame, 0);
    bool is_found = value_of_variable(frame, parameter, value) &&
                    value->location.pieces.count == 1 &&
                    value->location.pieces.items->kind == PIECE_MEMORY;
    bool is_empty = datatype_size(catalog_complete(frame->catalog, value->type), &size) && !size;
    if (is_found)
        value->location = machine_prologue_source(frame, value->location.pieces.items->term, size);
    frame->prologue = NULL;
    struct leaves leaves;
    if (!is_found || location_is_absent(&value->location))
        return is_empty;
    if (!datatype_leaves(frame, value->type, &leaves))
        return true;
    for (const struct leaf *leaf = leaves.items; leaf < leaves.items + leaves.count; leaf++)
        if (leaf->bits && !location_read(frame, &value->location, leaf->offset,
                                         leaf->bits > 64 ? 64 : leaf->bits))
            return false;
    return true;
}

static bool find_first_range(Dwarf_Die *variable, uint64_t *start)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, end;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_getlocations(dwarf_attr(variable, DW_AT_location, &attribute), 0, &base, start,
                              &end, &operations, &count) > 0;
}

/* LLVM starts the list of a large parameter, passed by its address, only after the prologue. */
static bool trace_from_first_range(struct frame *frame, Dwarf_Die *parameter, struct value *value)
{
    struct code_point point = *frame->point;
    struct frame later = *frame;
    later.point = &point;
    return find_first_range(parameter, &point.address) &&
           (later.prologue = machine_prologue(frame, point.address)) != NULL &&
           value_of_variable(&later, parameter, value) && value->location.pieces.count == 1 &&
           value->location.pieces.items->kind == PIECE_MEMORY &&
           !term_find(value->location.pieces.items->term, PTAP_OP_FAIL) &&
           holds_at_entry(frame, &value->location);
}

/* An address at which the function's frame is complete, or 0. */
static uint64_t after_prologue(struct code_point *point)
{
    Dwarf_Addr *addresses = NULL;
    struct instruction first;
    uint64_t address = dwarf_entry_breakpoints(&point->subprogram, &addresses) > 0 ? *addresses : 0;
    free(addresses);
    if (address && binary_frame_at(point->binary, address) == BINARY_FRAME_IN_USE)
        return address;
    return !point_has_frame(point) && instruction_at(point->binary, point->entry, &first)
               ? instruction_end(&first)
               : 0;
}

/* At the entry, for a variable that has one fixed location on the stack once the prologue has run.
 */
static bool find_slot(struct frame *frame, Dwarf_Die *variable, struct value *value)
{
    struct code_point point = *frame->point;
    struct frame later = *frame;
    later.point = &point;
    if (!scope_compilation(frame).is_gcc) { /* gcc counts from the frame address, everywhere */
        point.kind = POINT_STATEMENT;
        point.address = after_prologue(&point);
    }
    const struct term *top = point.address ? expression_frame_address(&later) : NULL;
    int64_t top_offset, offset;
    if (!top || !value_of_variable(&later, variable, value) || value->location.pieces.count != 1 ||
        value->location.pieces.items->kind != PIECE_MEMORY ||
        term_base(value->location.pieces.items->term, &offset) != term_base(top, &top_offset))
        return false;
    value->location = location_in_memory(
        frame,
        term_offset(frame->terms, machine_entry_frame_address(frame->terms), offset - top_offset));
    return true;
}

/* The types of the locals of one kind, up to and with `last`. */
static struct datatype *types_up_to(struct frame *frame, const local_list *locals,
                                    const struct local *last, size_t *count)
{
    struct datatype *types = arena_allocate(frame->arena, locals->count * sizeof *types);
    *count = 0;
    for (struct local *local = locals->items; local <= last; local++) {
        if (local->kind != last->kind || (local->is_hidden && local->kind == LOCAL_RESULT))
            continue;
        struct datatype type = datatype_of(&local->die);
        types[(*count)++] = local->is_escaped ? datatype_target(type) : type;
    }
    return types;
}

/* The abstract form of a constructor has parameters that each real one does without. */
static local_list passed_parameters(struct frame *frame, const local_list *locals,
                                    const struct local *last)
{
    local_list passed = {0};
    for (struct local *local = locals->items; local <= last; local++)
        if (local == last || !passed.count || !die_flag(&local->die, DW_AT_artificial) ||
            dwarf_hasattr(&local->die, DW_AT_location))
            if (local->kind == LOCAL_PARAMETER)
                VECTOR_PUSH_IN(frame->arena, &passed, *local);
    return passed;
}

/* Without optimisation a function has no location list. */
static bool has_optimised_variables(struct frame *frame)
{
    DIE_EACH_CHILD (child, &frame->point->subprogram)
        if (has_list(&child))
            return true;
    return false;
}

/* Whether a variable's only location holds from the first instruction on, if it is a register. */
static bool are_variables_tracked(struct frame *frame, struct compilation compilation)
{
    if (!compilation.is_gcc)
        return compilation.is_optimised || compilation.language != LANGUAGE_C;
    const char *producer = unit_producer(&frame->point->unit);
    const char *option = strstr(producer, " -fno-var-tracking");
    bool is_off = option && option[strlen(" -fno-var-tracking")] != '-';
    return (compilation.is_optimised && !is_off) || has_optimised_variables(frame);
}

static bool parameter_by_convention(struct frame *frame, const local_list *locals,
                                    const struct local *local, struct value *value)
{
    Dwarf_Die die = local->die;
    size_t count;
    local_list passed = passed_parameters(frame, locals, local);
    struct datatype *types = types_up_to(frame, &passed, &VECTOR_LAST(&passed), &count);
    *value = (struct value){.type = datatype_of(&die), .is_whole = true};
    return machine_parameter(frame, types, count, &value->location);
}

/* Where a function only overwrites a parameter, LLVM's callers pass junk. The argument at `place`
   is real if the code reads it, or if what the debuginfo has `described` is made from it. */
static bool is_source_of(struct frame *frame, const struct piece *place,
                         const struct piece *described)
{
    const struct term *source =
        described->term ? term_find(described->term, PTAP_OP_REGISTER) : NULL;
    if (place->kind != PIECE_REGISTER)
        return source && machine_is_stack_pointer(source->number);
    return (source && source->number == place->number) ||
           machine_reads_argument(frame, place->number);
}

/* Likewise for a parameter whose location list begins after the entry. */
static bool is_passed_before_list(struct frame *frame, Dwarf_Die *parameter,
                                  const struct value *value)
{
    const struct piece *place = value->location.pieces.items;
    if (datatype_kind(value->type) == DATATYPE_RECORD)
        return true;
    if (place->kind == PIECE_REGISTER)
        return machine_reads_argument(frame, place->number);
    struct code_point point = *frame->point;
    struct frame later = *frame;
    struct value first;
    later.point = &point;
    point.kind = POINT_STATEMENT;
    /* A truth value is described only once it has been loaded. */
    return place->kind != PIECE_MEMORY || datatype_encoding(value->type) == DW_ATE_boolean ||
           (find_first_range(parameter, &point.address) &&
            value_of_variable(&later, parameter, &first) &&
            parameter_is_on_stack(&later, &first.location));
}

static bool is_unplaced(struct frame *frame)
{
    return frame_absent(frame, "the debuginfo does not say where it is at the function's entry");
}

static bool parameter_at_entry(struct frame *frame, const local_list *locals,
                               const struct local *local, struct value *value)
{
    Dwarf_Die die = local->die;
    struct compilation compilation = scope_compilation(frame);
    bool is_conventional = compilation.keeps_convention && compilation.language == LANGUAGE_C;
    bool is_promoted = is_conventional && scope_is_promoted(frame, datatype_of(&die));
    bool is_found = value_of_variable(frame, &die, value);
    if (is_found && is_from_caller(&value->location))
        return true;
    is_found = is_found && holds_at_entry(frame, &value->location);
    if (is_found && parameter_is_changed(frame, value)) {
        struct piece described = *value->location.pieces.items;
        return (is_conventional && parameter_by_convention(frame, locals, local, value) &&
                is_source_of(frame, value->location.pieces.items, &described)) ||
               frame_absent(frame, "the debuginfo has only the value that the function gives it");
    }
    if (is_found && !is_promoted &&
        (has_list(&die) || !uses_registers(&value->location) ||
         are_variables_tracked(frame, compilation)))
        return true;
    if (!dwarf_hasattr(&die, DW_AT_location))
        return false;
    if (is_conventional && machine_has_second_convention(frame))
        return parameter_by_convention(frame, locals, local, value);
    if (!compilation.is_optimised &&
        (has_list(&die) ? trace_from_first_range : trace_through_prologue)(frame, &die, value))
        return true;
    /* Compilers disagree on how a few types lie on the stack, so the debuginfo is asked first. */
    if (!is_promoted && !(is_conventional && has_list(&die)) && find_slot(frame, &die, value) &&
        !machine_is_in_new_frame(value->location.pieces.items->term))
        return true;
    if (!is_conventional)
        return (compilation.is_optimised && !has_list(&die) &&
                trace_through_prologue(frame, &die, value)) ||
               is_unplaced(frame);
    return parameter_by_convention(frame, locals, local, value) &&
           (compilation.is_gcc || !compilation.is_optimised || !has_list(&die) ||
            is_passed_before_list(frame, &die, value) || is_unplaced(frame));
}

/* Unoptimised code has its whole prologue in the first row of the line table. */
static bool is_in_prologue(struct frame *frame)
{
    struct code_point *point = frame->point;
    if (point->address - point->entry > 256 || scope_compilation(frame).is_optimised)
        return false;
    Dwarf_Line *line = dwarf_getsrc_die(&point->unit, point->address);
    Dwarf_Addr start;
    return line && dwarf_lineaddr(line, &start) == 0 && start == point->entry;
}

static bool find_future_slot(struct frame *frame, Dwarf_Die *variable, struct value *value)
{
    frame->is_unset = frame->takes_unset && frame_is_at_entry(frame) &&
                      find_slot(frame, variable, value) &&
                      machine_is_in_new_frame(value->location.pieces.items->term);
    return frame->is_unset;
}

static bool variable_value(struct frame *frame, const struct local *local, struct value *value)
{
    Dwarf_Die die = local->die, unit;
    /* Link-time optimisation can define a function's static variable apart from the function. */
    if (local->kind == LOCAL_VARIABLE && dwarf_diecu(&die, &unit, NULL, NULL) &&
        unit.addr != frame->point->unit.addr && !dwarf_hasattr(&die, DW_AT_const_value))
        catalog_define(frame->catalog, &die);
    bool is_found = value_of_variable(frame, &die, value);
    bool is_early;
    if (has_list(&die) || !dwarf_hasattr(&die, DW_AT_location))
        is_early = false;
    else if (frame_is_at_entry(frame))
        is_early = !is_found || !holds_at_entry(frame, &value->location) ||
                   (frame->point->kind != POINT_INLINE && uses_registers(&value->location));
    else
        is_early = is_found && uses_registers(&value->location) && is_in_prologue(frame);
    if (!is_early)
        return is_found;
    return (!local->is_escaped && find_future_slot(frame, &die, value)) ||
           frame_absent(frame, "it has no value until the function's prologue has run");
}

static bool adjust_this(struct frame *frame, const struct local *local, struct value *value)
{
    struct this_adjustment adjustment = frame->point->adjustment;
    if ((!adjustment.fixed && !adjustment.in_table) || strcmp(local->name, "this") != 0)
        return true;
    struct terms *terms = frame->terms;
    const struct term *object = location_read(frame, &value->location, 0, 64);
    if (!object)
        return false;
    object = term_offset(terms, object, adjustment.fixed);
    if (adjustment.in_table) {
        const struct term *table = term_load(terms, object, sizeof(uint64_t));
        object = term_binary(
            terms, PTAP_OP_ADD, object,
            term_load(terms, term_offset(terms, table, adjustment.in_table), sizeof(uint64_t)));
    }
    value->location = location_whole(frame, (struct piece){.kind = PIECE_VALUE, .term = object});
    return true;
}

bool scope_value(struct frame *frame, const local_list *locals, const struct local *local,
                 struct value *value)
{
    const struct code_point *point = frame->point;
    bool is_passed =
        local->kind == LOCAL_PARAMETER && point->function.addr == point->subprogram.addr;
    bool is_found = is_passed && frame_is_at_entry(frame)
                        ? parameter_at_entry(frame, locals, local, value)
                        : variable_value(frame, local, value);
    return is_found && (!is_passed || parameter_mend_indirect(frame, value)) &&
           adjust_this(frame, local, value) && (!local->is_escaped || value_follow(frame, value));
}

static const struct local *first_result(const local_list *locals)
{
    VECTOR_EACH (local, locals)
        if (local->kind == LOCAL_RESULT)
            return local;
    return NULL;
}

struct datatype scope_result_type(struct frame *frame, const local_list *locals)
{
    const struct local *result = first_result(locals);
    size_t count;
    return result ? *types_up_to(frame, locals, result, &count)
                  : datatype_of(&frame->point->subprogram);
}

/* An optimiser that sees every call can drop a result that none of them uses. rustc does not
   say whether it optimised. */
static bool is_result_made(struct frame *frame, const struct location *location)
{
    struct compilation compilation = scope_compilation(frame);
    if (compilation.keeps_convention && compilation.language != LANGUAGE_RUST)
        return true;
    bool is_any_used = false, is_any_unused = false;
    VECTOR_EACH (piece, &location->pieces) {
        bool is_used =
            piece->kind == PIECE_MEMORY ||
            (piece->kind == PIECE_REGISTER && (machine_result_is_used(frame, piece->number) ||
                                               machine_result_is_in(frame, piece->number)));
        is_any_used |= is_used;
        is_any_unused |= piece->kind == PIECE_REGISTER && !is_used;
    }
    /* LLVM can drop one half of a pair, and then moves the other into its register. */
    return (is_any_used && (compilation.is_gcc || !is_any_unused)) ||
           frame_absent(frame, "no caller uses %s result, so it may have been optimised out",
                        is_any_used ? "all of the" : "the");
}

bool scope_result(struct frame *frame, const local_list *locals, const struct local *local,
                  struct value *value)
{
    struct datatype only = datatype_of(&frame->point->subprogram), *types = &only;
    size_t count = 1;
    if (!local)
        local = first_result(locals);
    if (local)
        types = types_up_to(frame, locals, local, &count);
    *value = (struct value){.type = types[count - 1], .is_whole = true};
    if (datatype_kind(value->type) == DATATYPE_VOID)
        return frame_fail(frame, "the function returns nothing");
    return machine_result(frame, types, count, &value->location) &&
           (local || is_result_made(frame, &value->location));
}
