/* Variables' values, and reading and writing them by type. */
#include "binary/values/value.h"

#include "binary/values/expression.h"
#include "binary/values/machine.h"
#include "machine/binary/registers.h"

#include <dwarf.h>
#include <string.h>

#define NESTING_MOST 32

struct value value_in_memory(struct frame *frame, struct datatype type, const struct term *address)
{
    return (struct value){.type = type, .location = location_in_memory(frame, address)};
}

struct value value_of_term(struct frame *frame, struct datatype type, const struct term *term)
{
    struct piece piece = {.kind = PIECE_VALUE, .term = term};
    return (struct value){.type = type, .location = location_whole(frame, piece)};
}

static bool take_constant(struct frame *frame, Dwarf_Attribute *attribute, struct value *value)
{
    struct piece piece = {.kind = PIECE_BYTES};
    Dwarf_Block block;
    uint64_t number;
    const char *string = dwarf_formstring(attribute);
    if (string) {
        piece.bytes = (const uint8_t *)string;
        piece.number = strlen(string) + 1;
    } else if (dwarf_formblock(attribute, &block) == 0) {
        piece.bytes = block.data;
        piece.number = block.length;
    } else if (attribute_number(attribute, &number)) {
        piece = (struct piece){.kind = PIECE_VALUE, .term = term_constant(frame->terms, number)};
    } else {
        return frame_absent(frame, "its constant value has an unknown form");
    }
    if (piece.kind == PIECE_BYTES && datatype_kind(value->type) == DATATYPE_POINTER && string)
        return frame_absent(frame, "it was optimised out");
    value->location = location_whole(frame, piece);
    return true;
}

/* Go lists a piece for each field, and none for the padding between them. */
static void restore_padding(struct frame *frame, struct value *value)
{
    uint64_t size, covered = 0;
    VECTOR_EACH (piece, &value->location.pieces)
        covered += piece->bits;
    struct leaves leaves;
    if (!datatype_size(value->type, &size) || covered >= size * 8)
        return;
    struct location packed = value->location;
    value->location = (struct location){0};
    if (!datatype_leaves(frame, value->type, &leaves))
        return;
    uint64_t taken = 0, end = 0;
    for (const struct leaf *leaf = leaves.items; leaf < leaves.items + leaves.count; leaf++) {
        if (leaf->offset > end)
            location_add(frame, &value->location, (struct piece){.bits = leaf->offset - end});
        struct location slice = location_slice(frame, &packed, taken, leaf->bits);
        VECTOR_EACH (piece, &slice.pieces)
            location_add(frame, &value->location, *piece);
        taken += leaf->bits;
        end = leaf->offset + leaf->bits;
    }
    if (taken != covered)
        value->location = (struct location){0};
}

bool value_of_variable(struct frame *frame, Dwarf_Die *variable, struct value *value)
{
    Dwarf_Attribute attribute;
    *value = (struct value){.type = datatype_of(variable), .is_whole = true};
    if (!dwarf_attr(variable, DW_AT_location, &attribute)) {
        if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute))
            return take_constant(frame, &attribute, value);
        return frame_absent(frame, "it was optimised out");
    }
    if (!expression_location(frame, &attribute, NULL, &value->location))
        return false;
    if (frame->point && frame->point->go)
        restore_padding(frame, value);
    return !location_is_absent(&value->location) || frame_absent(frame, "it was optimised out");
}

static const struct term *guarded(struct frame *frame, const struct value *value,
                                  const struct term *term)
{
    if (!term || !value->guard)
        return term;
    return term_choice(frame->terms, value->guard, term,
                       term_text(frame->terms, PTAP_OP_FAIL, "the enum holds another variant"));
}

const struct term *value_address(struct frame *frame, const struct value *value)
{
    uint64_t size = 1;
    if (value->bit_size) {
        (void)frame_fail(frame, "a bit field has no address");
        return NULL;
    }
    datatype_size(value->type, &size);
    return guarded(frame, value,
                   location_address(frame, &value->location, value->offset, size * 8));
}

static const char *first_member(struct datatype type)
{
    type = datatype_strip(type);
    DIE_EACH_CHILD (child, &type.die)
        if (dwarf_tag(&child) == DW_TAG_member && dwarf_diename(&child))
            return dwarf_diename(&child);
    return "member";
}

/* The number of bits in a value that a script can hold, or 0. */
static unsigned scalar_bits(struct frame *frame, const struct value *value)
{
    enum datatype_kind kind = datatype_kind(value->type);
    uint64_t size = 0;
    datatype_size(value->type, &size);
    uint64_t bits = value->bit_size ? value->bit_size : size * 8;
    const char *name = datatype_name(frame->arena, value->type);
    if (kind == DATATYPE_FLOAT &&
        (bits == 32 || bits == 64 || datatype_is_long_double(value->type)))
        return bits;
    if (kind == DATATYPE_INTEGER || kind == DATATYPE_POINTER || kind == DATATYPE_REFERENCE) {
        if (bits && bits <= 64)
            return bits;
        (void)frame_fail(frame, "'%s' is wider than the 64 bits of a long", name);
    } else if (kind == DATATYPE_RECORD) {
        (void)frame_fail(frame,
                         "'%s' is not a number: name a member such as ->%s, take its address with "
                         "&, or show it with a $ at the end",
                         name, first_member(value->type));
    } else if (value->is_whole && !value->type.die.addr) {
        (void)frame_fail(frame, "the debuginfo lacks its type; build its source file with -g, "
                                "which says more than -g1");
    } else {
        (void)frame_fail(frame, "a script cannot hold a value of type '%s'", name);
    }
    return 0;
}

static const struct term *read_float(struct frame *frame, const struct value *value, unsigned bits)
{
    const struct term *low =
        location_read(frame, &value->location, value->offset, bits < 64 ? bits : 64);
    if (!low || bits == 64)
        return low;
    if (bits == 32)
        return term_unary(frame->terms, PTAP_OP_WIDEN, low, 0);
    const struct term *high =
        location_read(frame, &value->location, value->offset + 64, LONG_DOUBLE_UPPER_BITS);
    return high ? term_binary(frame->terms, PTAP_OP_FROM_EXTENDED, low, high) : NULL;
}

const struct term *value_read(struct frame *frame, const struct value *value)
{
    enum datatype_kind kind = datatype_kind(value->type);
    if (kind == DATATYPE_ARRAY)
        return value_address(frame, value);
    unsigned bits = scalar_bits(frame, value);
    if (!bits)
        return NULL;
    if (kind == DATATYPE_FLOAT)
        return guarded(frame, value, read_float(frame, value, bits));
    const struct term *term = location_read(frame, &value->location, value->offset, bits);
    /* To gcc a truth value has one bit, so it describes `n & 1` as `n`. */
    if (term && value->is_whole && datatype_encoding(value->type) == DW_ATE_boolean &&
        value->location.pieces.count && value->location.pieces.items->kind == PIECE_VALUE)
        term = term_extend(frame->terms, term, 1, false);
    if (term && datatype_is_signed(value->type))
        term = term_extend(frame->terms, term, bits, true);
    return guarded(frame, value, term);
}

const struct term *value_write(struct frame *frame, const struct value *value,
                               const struct term *number)
{
    unsigned bits = scalar_bits(frame, value);
    if (bits > 64)
        (void)frame_fail(frame, "a long double can only be read");
    if (!bits || bits > 64)
        return NULL;
    if (datatype_kind(value->type) == DATATYPE_FLOAT && bits == 32)
        number = term_unary(frame->terms, PTAP_OP_NARROW, number, 0);
    if (datatype_encoding(value->type) == DW_ATE_boolean)
        number = term_binary(frame->terms, PTAP_OP_LESS_UNSIGNED, term_constant(frame->terms, 0),
                             number);

    /* Code may count on a narrow value being extended throughout its register. */
    struct location location = value->location;
    if (value->is_whole && location.pieces.count && bits <= 32 &&
        location.pieces.items->bits >= bits && location.pieces.items->kind == PIECE_REGISTER &&
        !location.pieces.items->skip) {
        number = term_extend(frame->terms, number, bits, datatype_is_signed(value->type));
        number = term_extend(frame->terms, number, 32, false);
        location = location_whole(frame, *location.pieces.items);
        bits = 64;
    }
    return guarded(frame, value, location_write(frame, &location, value->offset, bits, number));
}

bool value_follow(struct frame *frame, struct value *value)
{
    struct datatype target = datatype_target(value->type);
    struct location pointer = location_slice(frame, &value->location, value->offset, 64);
    struct piece *piece = pointer.pieces.items;
    if (piece->kind == PIECE_POINTER && !piece->skip) {
        if (!value_of_variable(frame, &piece->target, value))
            return false;
        value->type = target;
        value->offset = piece->number * 8;
        value->is_whole = false;
        return true;
    }
    const struct term *address = value_read(frame, value);
    if (address)
        *value = value_in_memory(frame, target, address);
    return address != NULL;
}

/* An array's bound may be a constant, an expression or a variable. */
static const struct term *bound_of(struct frame *frame, Dwarf_Die *range, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die variable;
    struct value bound;
    uint64_t number;
    if (!dwarf_attr(range, name, &attribute))
        return NULL;
    if (attribute_number(&attribute, &number))
        return term_constant(frame->terms, number);
    if (!dwarf_formref_die(&attribute, &variable))
        return expression_value(frame, &attribute, NULL);
    return value_of_variable(frame, &variable, &bound) ? value_read(frame, &bound) : NULL;
}

static const struct term *size_of(struct frame *frame, struct datatype type, unsigned depth)
{
    uint64_t size;
    Dwarf_Die range;
    if (datatype_size(catalog_complete(frame->catalog, type), &size))
        return term_constant(frame->terms, size);
    if (depth == NESTING_MOST || datatype_kind(type) != DATATYPE_ARRAY ||
        !datatype_range(type, &range))
        return NULL;
    const struct term *length = bound_of(frame, &range, DW_AT_count);
    const struct term *last = length ? NULL : bound_of(frame, &range, DW_AT_upper_bound);
    if (last)
        length = term_offset(frame->terms, last, 1);
    const struct term *element = size_of(frame, datatype_target(type), depth + 1);
    return length && element ? term_binary(frame->terms, PTAP_OP_MULTIPLY, length, element) : NULL;
}

/* For an array that is in registers, or constant, and an index that is not. */
static bool choose_element(struct frame *frame, struct value *value, const struct term *index,
                           uint64_t length, uint64_t size)
{
    struct terms *terms = frame->terms;
    const struct term *chosen = term_text(terms, PTAP_OP_FAIL, "the index is out of range");
    while (length--) {
        const struct term *element =
            location_read(frame, &value->location, value->offset + length * size * 8, size * 8);
        if (!element)
            element = term_text(terms, PTAP_OP_FAIL, "the element was optimised out");
        chosen = term_choice(terms, term_with_number(terms, PTAP_OP_EQUAL, index, length), element,
                             chosen);
    }
    *value = value_of_term(frame, value->type, guarded(frame, value, chosen));
    return true;
}

/* A Go or Rust slice, or a Go string: a pointer and a length. */
static bool open_slice(struct frame *frame, struct value *value, const struct term *index)
{
    static const char *const shapes[][2] = {
        {"array", "len"}, {"str", "len"}, {"data_ptr", "length"}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct value pointer = *value, length = *value;
        if (!value_member(frame, &pointer, shapes[i][0]) ||
            datatype_kind(pointer.type) != DATATYPE_POINTER ||
            !value_member(frame, &length, shapes[i][1]))
            continue;
        const struct term *address = value_read(frame, &pointer);
        const struct term *count = value_read(frame, &length);
        if (address && count)
            address = term_choice(
                frame->terms, term_binary(frame->terms, PTAP_OP_LESS_UNSIGNED, index, count),
                address, term_text(frame->terms, PTAP_OP_FAIL, "the index is out of range"));
        if (address)
            *value = value_of_term(frame, pointer.type, address);
        return address != NULL;
    }
    frame->near.count = 0;
    return frame_fail(frame, "'%s' is not an array or a pointer",
                      datatype_name(frame->arena, value->type));
}

static bool is_indexed_reference(struct datatype type)
{
    return datatype_kind(type) == DATATYPE_REFERENCE &&
           (datatype_kind(datatype_target(type)) == DATATYPE_ARRAY ||
            datatype_kind(datatype_target(type)) == DATATYPE_POINTER);
}

bool value_element(struct frame *frame, struct value *value, const struct term *index)
{
    if (is_indexed_reference(value->type) && !value_follow(frame, value))
        return false;
    enum datatype_kind kind = datatype_kind(value->type);
    if (kind != DATATYPE_ARRAY && kind != DATATYPE_POINTER && kind != DATATYPE_REFERENCE &&
        !open_slice(frame, value, index))
        return false;
    uint64_t length = 0;
    if (kind == DATATYPE_ARRAY) {
        datatype_length(value->type, &length);
        value->type = datatype_target(value->type);
    } else if (!value_follow(frame, value)) {
        return false;
    }
    value->is_whole = false;
    const struct term *size = size_of(frame, value->type, 0);
    if (!size)
        return frame_fail(frame, "the size of its elements, of type '%s', is not known",
                          datatype_name(frame->arena, value->type));
    const struct term *distance = term_binary(frame->terms, PTAP_OP_MULTIPLY, index, size);
    const struct term *start = location_address(frame, &value->location, value->offset, 8);
    if (start && value->location.pieces.count == 1) {
        value->location =
            location_in_memory(frame, term_binary(frame->terms, PTAP_OP_ADD, start, distance));
        value->offset = 0;
        return true;
    }
    frame->is_absent = false;
    if (distance->operation == PTAP_OP_CONSTANT && distance->number < UINT32_MAX) {
        value->offset += distance->number * 8;
        return true;
    }
    if (size->operation == PTAP_OP_CONSTANT && size->number - 1 < 8 && length - 1 < 16)
        return choose_element(frame, value, index, length, size->number);
    return frame_absent(frame, "the array is not in memory here, so its index must be a constant");
}

static bool add_leaf(struct leaves *leaves, struct leaf leaf)
{
    if (leaves->count == LEAVES_MOST)
        return false;
    leaves->items[leaves->count++] = leaf;
    return true;
}

static bool add_leaves(struct frame *frame, struct datatype type, uint64_t offset,
                       struct leaves *leaves, unsigned depth);

static bool add_member_leaves(struct frame *frame, struct datatype type, uint64_t offset,
                              struct leaves *leaves, unsigned depth)
{
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (dwarf_tag(&child) == DW_TAG_variant_part)
            return false;
        if (!member_describe(&child, &member) || member.is_static)
            continue;
        struct leaf field = {member.type, offset + member.bit_offset, member.bit_size};
        if (member.is_computed ||
            !(field.bits ? add_leaf(leaves, field)
                         : add_leaves(frame, field.type, field.offset, leaves, depth + 1)))
            return false;
    }
    return true;
}

static bool add_leaves(struct frame *frame, struct datatype type, uint64_t offset,
                       struct leaves *leaves, unsigned depth)
{
    type = datatype_strip(catalog_complete(frame->catalog, type));
    enum datatype_kind kind = datatype_kind(type);
    uint64_t size, length;
    if (kind == DATATYPE_VOID || (kind == DATATYPE_ARRAY && !datatype_length(type, &length)))
        return true;
    if (depth == NESTING_MOST || !datatype_size(type, &size))
        return false;
    if (kind == DATATYPE_RECORD)
        return add_member_leaves(frame, type, offset, leaves, depth);
    if (kind == DATATYPE_COMPLEX)
        return add_leaf(leaves, (struct leaf){type, offset, size * 4}) &&
               add_leaf(leaves, (struct leaf){type, offset + size * 4, size * 4});
    if (kind != DATATYPE_ARRAY || die_flag(&type.die, DW_AT_GNU_vector))
        return add_leaf(leaves, (struct leaf){type, offset, size * 8});
    for (uint64_t i = 0; size && i < length; i++)
        if (i == LEAVES_MOST || !add_leaves(frame, datatype_target(type),
                                            offset + size / length * i * 8, leaves, depth + 1))
            return false;
    return true;
}

bool datatype_leaves(struct frame *frame, struct datatype type, struct leaves *leaves)
{
    leaves->count = 0;
    return add_leaves(frame, type, 0, leaves, 0);
}
