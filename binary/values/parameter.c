/* LLVM describes `n += 5` as a sum from the first instruction on, and keeps no word of what `n` was
   before. It also forgets that an argument is passed by its address, if that goes on the stack. */
#include "binary/values/parameter.h"

#include "binary/values/expression.h"
#include "binary/values/rust_layout.h"
#include "binary/values/scope.h"

#include <dwarf.h>

/* Whether a term only takes `bits` bits out of a register or a word of memory. */
static bool is_excerpt(const struct term *term, uint64_t bits, bool may_shift)
{
    const struct term *right = term->operands[1];
    bool is_constant = right && right->operation == PTAP_OP_CONSTANT;
    switch (term->operation) {
    case PTAP_OP_REGISTER:
    case PTAP_OP_VECTOR:
    case PTAP_OP_LOAD:
        return true;
    case PTAP_OP_ZERO_EXTEND:
    case PTAP_OP_SIGN_EXTEND:
        return term->number >= bits && is_excerpt(term->operands[0], bits, may_shift);
    case PTAP_OP_AND:
        return is_constant && !ptap_zero_extend(~right->number, bits) &&
               is_excerpt(term->operands[0], bits, may_shift);
    case PTAP_OP_SHIFT_RIGHT:
        return may_shift && is_constant && is_excerpt(term->operands[0], bits, may_shift);
    default:
        return false;
    }
}

bool parameter_is_changed(struct frame *frame, const struct value *value)
{
    struct compilation compilation = scope_compilation(frame);
    if (compilation.is_gcc || compilation.language == LANGUAGE_GO)
        return false;
    /* Small fields share a register, and a truth value has one bit. */
    enum datatype_kind kind = datatype_kind(value->type);
    bool is_scalar = kind != DATATYPE_RECORD && kind != DATATYPE_ARRAY;
    uint64_t size, bits = 1;
    if (is_scalar && datatype_encoding(value->type) != DW_ATE_boolean)
        bits = datatype_size(value->type, &size) && size && size < 8 ? size * 8 : 64;
    VECTOR_EACH (piece, &value->location.pieces) {
        if (piece->kind != PIECE_VALUE && piece->kind != PIECE_BYTES)
            continue;
        /* A constant may be what all callers pass, if the compiler saw them all. */
        if (piece->kind == PIECE_BYTES || !(term_find(piece->term, PTAP_OP_REGISTER) ||
                                            term_find(piece->term, PTAP_OP_VECTOR))
                ? compilation.keeps_convention && compilation.language == LANGUAGE_C
                : !is_excerpt(piece->term, bits, !is_scalar))
            return true;
    }
    return false;
}

bool parameter_is_on_stack(struct frame *frame, const struct location *location)
{
    const struct piece *piece = location->pieces.items;
    if (location->pieces.count != 1 || piece->kind != PIECE_MEMORY || piece->bits != PIECE_WHOLE)
        return false;
    const struct term *top = expression_frame_address(frame);
    int64_t offset, top_offset;
    return top && term_base(piece->term, &offset) == term_base(top, &top_offset) &&
           offset >= top_offset;
}

static bool is_surely_pair(struct rust_layout layout)
{
    return layout.form == RUST_PAIR && !layout.may_be_bytes;
}

bool parameter_mend_indirect(struct frame *frame, struct value *value)
{
    enum datatype_kind kind = datatype_kind(value->type);
    if ((kind != DATATYPE_RECORD && kind != DATATYPE_ARRAY) ||
        !parameter_is_on_stack(frame, &value->location))
        return true;
    struct datatype type = datatype_strip(catalog_complete(frame->catalog, value->type));
    uint64_t number;
    if (die_constant(&type.die, DW_AT_calling_convention, &number) &&
        number == DW_CC_pass_by_reference) {
        value->location = location_in_memory(frame, location_read(frame, &value->location, 0, 64));
        return true;
    }
    /* Rust's own convention passes the address, and C's the value. A function with no mangled name
       is there for C to call. */
    Dwarf_Attribute attribute;
    return scope_compilation(frame).language != LANGUAGE_RUST ||
           (datatype_size(type, &number) && number <= 8) || is_surely_pair(rust_layout_of(type)) ||
           !dwarf_attr_integrate(&frame->point->subprogram, DW_AT_linkage_name, &attribute) ||
           frame_absent(frame, "the debuginfo does not say whether it or its address is passed");
}
