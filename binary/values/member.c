/* Finds a record's members by name, through base classes, anonymous members and variants. */
#include "binary/values/expression.h"
#include "binary/values/scope.h"

#include <dwarf.h>
#include <string.h>

#define NESTING_MOST 32

enum outcome {
    OUTCOME_MISSING,
    OUTCOME_FOUND,
    OUTCOME_FAILED, /* there is such a member, and the frame says why it cannot be had */
};

bool value_enter(struct frame *frame, struct value *value, const struct member *member)
{
    Dwarf_Die die = member->die;
    if (member->is_static)
        return scope_global_value(frame, &die, value);
    if (member->is_computed) {
        Dwarf_Attribute attribute;
        const struct term *address = value_address(frame, value);
        if (address)
            address = expression_value(
                frame, dwarf_attr(&die, DW_AT_data_member_location, &attribute), address);
        if (address)
            *value = value_in_memory(frame, member->type, address);
        return address != NULL;
    }
    value->type = member->type;
    value->offset += member->bit_offset;
    value->bit_size = member->bit_size;
    value->is_whole = false;
    return true;
}

/* A variant without a value of its own is the one that holds when no other does. */
static const struct term *variant_test(struct terms *terms, const struct term *tag, unsigned bits,
                                       Dwarf_Die *part, Dwarf_Die *variant)
{
    uint64_t number;
    if (die_constant(variant, DW_AT_discr_value, &number))
        return term_with_number(terms, PTAP_OP_EQUAL, tag, ptap_zero_extend(number, bits));
    const struct term *other = term_constant(terms, 0);
    DIE_EACH_CHILD (sibling, part)
        if (die_constant(&sibling, DW_AT_discr_value, &number))
            other = term_binary(terms, PTAP_OP_OR, other,
                                variant_test(terms, tag, bits, part, &sibling));
    return term_with_number(terms, PTAP_OP_EQUAL, other, 0);
}

bool value_assume_variant(struct frame *frame, struct value *value, Dwarf_Die *part,
                          Dwarf_Die *variant)
{
    Dwarf_Die die;
    struct member member;
    uint64_t size;
    if (!die_reference(part, DW_AT_discr, &die))
        return true;
    if (!member_describe(&die, &member) || !datatype_size(member.type, &size) || size - 1 >= 8)
        return frame_fail(frame, "the enum's variants cannot be told apart");
    const struct term *tag =
        location_read(frame, &value->location, value->offset + member.bit_offset, size * 8);
    if (!tag)
        return false;
    const struct term *test = variant_test(frame->terms, tag, size * 8, part, variant);
    value->guard =
        value->guard ? term_choice(frame->terms, value->guard, test, term_constant(frame->terms, 0))
                     : test;
    return true;
}

static enum outcome find_in_variants(struct frame *frame, struct value *value, Dwarf_Die *part,
                                     const char *name)
{
    DIE_EACH_CHILD (variant, part) {
        if (dwarf_tag(&variant) != DW_TAG_variant)
            continue;
        DIE_EACH_CHILD (child, &variant) {
            struct member member;
            if (!member_describe(&child, &member) || !member.name)
                continue;
            if (strcmp(member.name, name) != 0)
                continue;
            return value_assume_variant(frame, value, part, &variant) &&
                           value_enter(frame, value, &member)
                       ? OUTCOME_FOUND
                       : OUTCOME_FAILED;
        }
    }
    return OUTCOME_MISSING;
}

static enum outcome find_own(struct frame *frame, struct value *value, Dwarf_Die *record,
                             const char *name)
{
    DIE_EACH_CHILD (child, record) {
        struct member member;
        if (dwarf_tag(&child) == DW_TAG_variant_part) {
            enum outcome outcome = find_in_variants(frame, value, &child, name);
            if (outcome != OUTCOME_MISSING)
                return outcome;
        }
        const char *own = dwarf_diename(&child);
        if (own && strcmp(own, name) == 0 && member_describe(&child, &member))
            return value_enter(frame, value, &member) ? OUTCOME_FOUND : OUTCOME_FAILED;
    }
    return OUTCOME_MISSING;
}

static bool is_embedded_in_go(Dwarf_Die *die)
{
    return die_flag(die, DW_AT_GO_EMBEDDED_FIELD) &&
           datatype_kind(datatype_of(die)) == DATATYPE_RECORD;
}

static bool is_called(struct datatype type, const char *name)
{
    const char *own = type.die.addr ? dwarf_diename(&type.die) : NULL;
    return own && strcmp(own, name) == 0;
}

/* A base class can also be named, to reach a member that another hides. */
static enum outcome find(struct frame *frame, struct value *value, const char *name, unsigned depth)
{
    struct datatype record = datatype_strip(catalog_complete(frame->catalog, value->type));
    if (depth == NESTING_MOST || datatype_kind(record) != DATATYPE_RECORD)
        return OUTCOME_MISSING;
    enum outcome outcome = find_own(frame, value, &record.die, name);
    if (outcome != OUTCOME_MISSING)
        return outcome;
    for (int bases = 0; bases < 2; bases++) {
        DIE_EACH_CHILD (child, &record.die) {
            struct member member;
            if (!member_describe(&child, &member) || member.is_base != bases ||
                (member.name && !is_embedded_in_go(&child)))
                continue;
            struct value inner = *value;
            if (!value_enter(frame, &inner, &member))
                inner = (struct value){.type = member.type};
            outcome = member.is_base && is_called(member.type, name)
                          ? OUTCOME_FOUND
                          : find(frame, &inner, name, depth + 1);
            if (outcome != OUTCOME_MISSING) {
                *value = inner;
                return outcome;
            }
        }
    }
    return OUTCOME_MISSING;
}

struct listing {
    struct text text;
    unsigned count;
};

static void list_members(struct frame *frame, Dwarf_Die *parent, struct listing *listing,
                         unsigned depth)
{
    DIE_EACH_CHILD (child, parent) {
        struct member member;
        int tag = dwarf_tag(&child);
        if (depth < NESTING_MOST && (tag == DW_TAG_variant_part || tag == DW_TAG_variant))
            list_members(frame, &child, listing, depth + 1);
        if (!member_describe(&child, &member))
            continue;
        struct datatype inner = datatype_strip(member.type);
        if (member.name && !die_flag(&child, DW_AT_artificial)) {
            near_offer(&frame->near, member.name);
            if (++listing->count <= 12)
                text_add_format(&listing->text, "%s%s", listing->count > 1 ? ", " : "",
                                member.name);
        } else if (depth < NESTING_MOST && datatype_kind(inner) == DATATYPE_RECORD) {
            list_members(frame, &inner.die, listing, depth + 1);
        }
    }
}

static bool explain_missing(struct frame *frame, struct datatype type, const char *name)
{
    struct listing listing = {0};
    struct datatype record = datatype_strip(type);
    frame->is_absent = false;
    frame->near = (struct near_names){.wanted = name};
    list_members(frame, &record.die, &listing, 0);
    (void)frame_fail(
        frame, "'%s' has no member '%s'; it has %s%s", datatype_name(frame->arena, type), name,
        listing.count ? text_string(&listing.text) : "none", listing.count > 12 ? ", ..." : "");
    text_release(&listing.text);
    return false;
}

bool value_member(struct frame *frame, struct value *value, const char *name)
{
    struct datatype original = value->type;
    for (unsigned i = 0; i < NESTING_MOST; i++) {
        enum datatype_kind kind = datatype_kind(value->type);
        if (kind != DATATYPE_POINTER && kind != DATATYPE_REFERENCE && kind != DATATYPE_ARRAY)
            break;
        if (kind == DATATYPE_ARRAY ? !value_element(frame, value, term_constant(frame->terms, 0))
                                   : !value_follow(frame, value))
            return false;
    }
    if (datatype_kind(value->type) != DATATYPE_RECORD)
        return frame_fail(frame, "'%s' has no members%s", datatype_name(frame->arena, original),
                          datatype_kind(value->type) == DATATYPE_VOID
                              ? ": say what it points to with @cast"
                              : "");
    value->type = catalog_complete(frame->catalog, value->type);
    if (datatype_is_incomplete(value->type))
        return frame_fail(frame, "'%s' is only declared in %s: use @cast with a module that has it",
                          datatype_name(frame->arena, datatype_strip(value->type)),
                          binary_path(catalog_binary(frame->catalog)));
    enum outcome outcome = find(frame, value, name, 0);
    if (outcome == OUTCOME_MISSING)
        return explain_missing(frame, value->type, name);
    return outcome == OUTCOME_FOUND;
}
