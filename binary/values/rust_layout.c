/* Works out a Rust type's form from its debuginfo. A struct has that of its only field, or is a
   pair of two scalar fields. An enum with a tag of its own is a pair if its variants hold like
   scalars; one that keeps its tag in a field's spare values has the form of that field's variant.
 */
#include "binary/values/rust_layout.h"

#include <dwarf.h>
#include <string.h>

enum {
    NESTING_MOST = 32,
};

static const struct rust_layout unknown = {.form = RUST_UNKNOWN}, bytes = {.form = RUST_BYTES};

static struct rust_layout layout_at(struct datatype type, uint64_t offset, unsigned depth);

static struct rust_layout pair_of(struct rust_scalar first, struct rust_scalar second)
{
    bool is_ordered = first.offset < second.offset;
    return (struct rust_layout){
        .form = RUST_PAIR, .scalars = {is_ordered ? first : second, is_ordered ? second : first}};
}

static struct rust_layout join_fields(struct rust_layout first, struct rust_layout second)
{
    if (first.form == RUST_EMPTY || second.form == RUST_EMPTY)
        return first.form == RUST_EMPTY ? second : first;
    if (first.form == RUST_SCALAR && second.form == RUST_SCALAR)
        return pair_of(first.scalars[0], second.scalars[0]);
    return first.form == RUST_UNKNOWN || second.form == RUST_UNKNOWN ? unknown : bytes;
}

static struct rust_layout fields_at(Dwarf_Die *record, uint64_t offset, unsigned depth)
{
    struct rust_layout layout = {.form = RUST_EMPTY};
    DIE_EACH_CHILD (child, record) {
        struct member member;
        if (member_describe(&child, &member) && !member.is_static)
            layout =
                join_fields(layout, layout_at(member.type, offset + member.bit_offset, depth + 1));
    }
    return layout;
}

static struct rust_layout join_variants(struct rust_layout first, struct rust_layout second)
{
    if (first.form == RUST_EMPTY || second.form == RUST_EMPTY)
        return first.form == RUST_EMPTY ? second : first;
    if (first.form == RUST_UNKNOWN || second.form == RUST_UNKNOWN)
        return unknown;
    const struct rust_scalar *left = first.scalars, *right = second.scalars;
    if (first.form != RUST_SCALAR || second.form != RUST_SCALAR || left->bits != right->bits)
        return bytes;
    if (left->offset != right->offset || left->is_float != right->is_float)
        return unknown;
    first.scalars[0].is_truth &= right->is_truth;
    return first;
}

static struct rust_layout enum_at(Dwarf_Die *part, uint64_t offset, unsigned depth)
{
    Dwarf_Die die;
    struct member member;
    if (!die_reference(part, DW_AT_discr, &die) || !member_describe(&die, &member))
        return unknown;
    struct rust_layout tag = layout_at(member.type, offset + member.bit_offset, depth + 1);
    struct rust_layout data = {.form = RUST_EMPTY};
    unsigned variants = 0, with_data = 0;
    bool has_own_tag = true;
    DIE_EACH_CHILD (variant, part) {
        if (dwarf_tag(&variant) != DW_TAG_variant)
            continue;
        struct rust_layout own = fields_at(&variant, offset, depth + 1);
        variants++;
        with_data += own.form != RUST_EMPTY;
        has_own_tag &= dwarf_hasattr(&variant, DW_AT_discr_value);
        data = join_variants(data, own);
    }
    if (tag.form != RUST_SCALAR || data.form == RUST_UNKNOWN || (!has_own_tag && with_data != 1))
        return unknown;
    if (!has_own_tag) {
        for (size_t i = 0; i < 2; i++)
            data.scalars[i].is_truth &= data.scalars[i].offset != tag.scalars[0].offset;
        return data;
    }
    tag.scalars[0].is_truth = variants == 2;
    return join_fields(tag, data);
}

static struct rust_layout record_at(struct datatype type, uint64_t offset, unsigned depth)
{
    if (dwarf_tag(&type.die) == DW_TAG_union_type)
        return unknown;
    DIE_EACH_CHILD (child, &type.die) {
        if (dwarf_tag(&child) == DW_TAG_variant_part)
            return enum_at(&child, offset, depth);
    }
    /* The debuginfo does not show that attribute, but tuples and wide pointers cannot have it. */
    struct rust_layout layout = fields_at(&type.die, offset, depth);
    layout.may_be_bytes |=
        layout.form == RUST_PAIR && !strchr("(&*", *(dwarf_diename(&type.die) ?: "("));
    return layout;
}

static struct rust_layout layout_at(struct datatype type, uint64_t offset, unsigned depth)
{
    uint64_t size;
    type = datatype_strip(type);
    enum datatype_kind kind = datatype_kind(type);
    if (kind == DATATYPE_VOID)
        return (struct rust_layout){.form = RUST_EMPTY};
    if (depth >= NESTING_MOST || !datatype_size(type, &size))
        return unknown;
    if (!size)
        return (struct rust_layout){.form = RUST_EMPTY};
    if (kind == DATATYPE_RECORD)
        return record_at(type, offset, depth);
    if (kind == DATATYPE_ARRAY)
        return bytes;
    if (size > sizeof(uint64_t))
        return unknown;
    return (struct rust_layout){.form = RUST_SCALAR,
                                .scalars = {{offset, size * 8, kind == DATATYPE_FLOAT,
                                             datatype_encoding(type) == DW_ATE_boolean}}};
}

struct rust_layout rust_layout_of(struct datatype type)
{
    return layout_at(type, 0, 0);
}
