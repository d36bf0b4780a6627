/* A parameter that gcc has dropped from a clone may still be described where the clone is called.
   Its value is then a choice, by the return address, among what each caller knew. */
#include "binary/dwarf/functions.h"
#include "binary/values/expression.h"
#include "binary/values/machine.h"

#include <dwarf.h>

#define CALLS_MOST 16
#define NESTING_MOST 64

static bool is_call_site(Dwarf_Die *die, uint64_t return_address)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    int tag = dwarf_tag(die);
    unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
    return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
           dwarf_formaddr(dwarf_attr(die, name, &attribute), &address) == 0 &&
           address == return_address;
}

static bool find_call_site(Dwarf_Die *block, uint64_t return_address, Dwarf_Die *site,
                           unsigned depth)
{
    DIE_EACH_CHILD (child, block) {
        *site = child;
        if (is_call_site(&child, return_address) ||
            (depth < NESTING_MOST && dwarf_haspc(&child, return_address - 1) > 0 &&
             find_call_site(&child, return_address, site, depth + 1)))
            return true;
    }
    return false;
}

static bool find_value(Dwarf_Die *site, Dwarf_Die *parameter, Dwarf_Attribute *value)
{
    DIE_EACH_CHILD (child, site) {
        Dwarf_Die named;
        if ((die_reference(&child, DW_AT_call_parameter, &named) ||
             die_reference(&child, DW_AT_abstract_origin, &named)) &&
            named.addr == parameter->addr)
            return dwarf_attr(&child, DW_AT_call_value, value) ||
                   dwarf_attr(&child, DW_AT_GNU_call_site_value, value);
    }
    return false;
}

/* Restates a term of the caller's in the registers of the callee; or NULL. */
static const struct term *seen_from_callee(struct frame *frame, const struct term *term,
                                           const struct term *frame_address)
{
    struct terms *terms = frame->terms;
    if (term->operation == PTAP_OP_VECTOR || term->operation == PTAP_OP_ENTRY_REGISTER)
        return NULL;
    if (term->operation == PTAP_OP_REGISTER) {
        if (machine_is_stack_pointer(term->number))
            return frame_address;
        if (!machine_is_preserved(term->number))
            return NULL;
        return frame_is_at_entry(frame)
                   ? term
                   : term_entry_register(terms, term->number,
                                         machine_entry_stack(terms, frame_address),
                                         frame->point->entry);
    }
    struct term changed = *term;
    for (size_t i = 0; i < COUNT_OF(term->operands) && term->operands[i]; i++)
        if (!(changed.operands[i] = seen_from_callee(frame, term->operands[i], frame_address)))
            return NULL;
    return term_intern(terms, changed);
}

static const struct term *value_at_call(struct frame *frame, Dwarf_Die *parameter,
                                        uint64_t return_address, const struct term *frame_address)
{
    struct code_point point = {
        .binary = frame->point->binary, .kind = POINT_STATEMENT, .address = return_address - 1};
    struct function_copy *copy = machine_function_at(point.binary, point.address);
    Dwarf_Die site;
    Dwarf_Attribute attribute;
    if (!copy || !find_call_site(&copy->die, return_address, &site, 0) ||
        !find_value(&site, parameter, &attribute))
        return NULL;
    point.function = point.subprogram = copy->die;
    point.entry = copy_entry(point.binary, copy);
    struct frame caller = *frame;
    caller.point = &point;
    const struct term *value = expression_value(&caller, &attribute, NULL);
    return value ? seen_from_callee(frame, value, frame_address) : NULL;
}

const struct term *call_site_value(struct frame *frame, Dwarf_Die *parameter,
                                   const struct term *frame_address)
{
    struct terms *terms = frame->terms;
    uint64_t returns[CALLS_MOST];
    size_t count = machine_return_addresses(frame, returns, CALLS_MOST);
    const struct term *caller = term_binary(
        terms, PTAP_OP_SUBTRACT, machine_return_address(frame, frame_address), frame->bias);
    const struct term *unknown = term_text(
        terms, PTAP_OP_FAIL, "the value was optimised out, and this caller does not know it");
    const struct term *chosen = unknown;
    for (size_t i = 0; i < count; i++) {
        const struct term *value = value_at_call(frame, parameter, returns[i], frame_address);
        if (value)
            chosen = term_choice(terms, term_with_number(terms, PTAP_OP_EQUAL, caller, returns[i]),
                                 value, chosen);
    }
    return chosen == unknown ? NULL : chosen;
}
