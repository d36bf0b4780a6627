/* Reads type DIEs. Every walk is bounded, since damaged DWARF can have cycles. */
#include "binary/dwarf/datatype.h"

#include "support/text.h"

#include <dwarf.h>
#include <string.h>

#define DEPTH_MOST 64

bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target) != NULL;
}

bool attribute_number(Dwarf_Attribute *attribute, uint64_t *number)
{
    unsigned form = dwarf_whatform(attribute);
    if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
        return dwarf_formsdata(attribute, (Dwarf_Sword *)number) == 0;
    return dwarf_formudata(attribute, number) == 0;
}

bool die_constant(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_attr_integrate(die, name, &attribute) && attribute_number(&attribute, number);
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

const char *unit_producer(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    return producer ? producer : "";
}

struct datatype datatype_of(Dwarf_Die *die)
{
    struct datatype type = {0};
    Dwarf_Die defined;
    if (!die_reference(die, DW_AT_type, &type.die))
        return (struct datatype){0};
    if (die_reference(&type.die, DW_AT_signature, &defined))
        type.die = defined;
    return type;
}

static int tag_of(struct datatype type)
{
    return type.die.addr ? dwarf_tag(&type.die) : 0;
}

static const char *qualifier_of(int tag)
{
    switch (tag) {
    case DW_TAG_const_type:
        return "const";
    case DW_TAG_volatile_type:
        return "volatile";
    case DW_TAG_restrict_type:
        return "restrict";
    case DW_TAG_atomic_type:
        return "_Atomic";
    default:
        return NULL;
    }
}

struct datatype datatype_strip(struct datatype type)
{
    for (unsigned i = 0; i < DEPTH_MOST; i++) {
        int tag = tag_of(type);
        if (tag != DW_TAG_typedef && !qualifier_of(tag))
            return type;
        type = datatype_of(&type.die);
    }
    return (struct datatype){0};
}

/* Older compilers give an enumeration no underlying type. */
static unsigned enumeration_encoding(Dwarf_Die *enumeration)
{
    DIE_EACH_CHILD (enumerator, enumeration) {
        uint64_t value;
        if (die_constant(&enumerator, DW_AT_const_value, &value) && (int64_t)value < 0)
            return DW_ATE_signed;
    }
    return DW_ATE_unsigned;
}

unsigned datatype_encoding(struct datatype type)
{
    type = datatype_strip(type);
    uint64_t encoding = 0;
    if (tag_of(type) == DW_TAG_enumeration_type) {
        struct datatype underlying = datatype_strip(datatype_of(&type.die));
        if (!underlying.die.addr && !dwarf_hasattr(&type.die, DW_AT_encoding))
            return enumeration_encoding(&type.die);
        if (underlying.die.addr)
            type = underlying;
    }
    if (type.die.addr)
        die_constant(&type.die, DW_AT_encoding, &encoding);
    return encoding;
}

enum datatype_kind datatype_kind(struct datatype type)
{
    type = datatype_strip(type);
    switch (tag_of(type)) {
    case 0:
        return DATATYPE_VOID;
    case DW_TAG_base_type:
        if (datatype_encoding(type) == DW_ATE_float)
            return DATATYPE_FLOAT;
        if (datatype_encoding(type) == DW_ATE_complex_float)
            return DATATYPE_COMPLEX;
        if (dwarf_bytesize(&type.die) == 0) /* Rust's () */
            return DATATYPE_VOID;
        return datatype_encoding(type) == DW_ATE_decimal_float ? DATATYPE_OTHER : DATATYPE_INTEGER;
    case DW_TAG_enumeration_type:
    case DW_TAG_ptr_to_member_type:
        return DATATYPE_INTEGER;
    case DW_TAG_pointer_type:
        return DATATYPE_POINTER;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return DATATYPE_REFERENCE;
    case DW_TAG_array_type:
        return DATATYPE_ARRAY;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return DATATYPE_RECORD;
    case DW_TAG_subroutine_type: /* in Go it has a size, and is a pointer to a closure */
        return dwarf_bytesize(&type.die) > 0 ? DATATYPE_INTEGER : DATATYPE_FUNCTION;
    case DW_TAG_subprogram:
        return DATATYPE_FUNCTION;
    case DW_TAG_unspecified_type:
        return dwarf_diename(&type.die) && strstr(dwarf_diename(&type.die), "nullptr")
                   ? DATATYPE_INTEGER
                   : DATATYPE_VOID;
    default:
        return DATATYPE_OTHER;
    }
}

bool datatype_is_signed(struct datatype type)
{
    unsigned encoding = datatype_encoding(type);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

bool datatype_is_character(struct datatype type)
{
    unsigned encoding = datatype_encoding(type);
    return tag_of(datatype_strip(type)) == DW_TAG_base_type &&
           (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char);
}

bool datatype_is_long_double(struct datatype type)
{
    type = datatype_strip(type);
    const char *name = tag_of(type) == DW_TAG_base_type ? dwarf_diename(&type.die) : NULL;
    if (name && strcmp(name, "complex") == 0) /* clang's name for them all */
        return dwarf_bytesize(&type.die) == 32;
    return name && (strstr(name, "long double") || strstr(name, "_Float64x"));
}

bool datatype_is_incomplete(struct datatype type)
{
    type = datatype_strip(type);
    return datatype_kind(type) == DATATYPE_RECORD && dwarf_hasattr(&type.die, DW_AT_declaration);
}

bool datatype_range(struct datatype type, Dwarf_Die *range)
{
    type = datatype_strip(type);
    unsigned passed = 0;
    DIE_EACH_CHILD (child, &type.die) {
        if (dwarf_tag(&child) == DW_TAG_subrange_type && passed++ == type.dimension) {
            *range = child;
            return true;
        }
    }
    return false;
}

struct datatype datatype_target(struct datatype type)
{
    type = datatype_strip(type);
    struct datatype row = {type.die, type.dimension + 1};
    Dwarf_Die range;
    if (tag_of(type) == DW_TAG_array_type && datatype_range(row, &range))
        return row;
    return datatype_of(&type.die);
}

bool datatype_length(struct datatype type, uint64_t *length)
{
    Dwarf_Die range;
    if (!datatype_range(type, &range))
        return false;
    if (die_constant(&range, DW_AT_count, length))
        return (int64_t)*length >= 0;
    uint64_t lower = 0;
    die_constant(&range, DW_AT_lower_bound, &lower);
    if (!die_constant(&range, DW_AT_upper_bound, length))
        return false;
    *length += 1 - lower;
    return true;
}

bool datatype_size(struct datatype type, uint64_t *size)
{
    uint64_t count = 1;
    for (unsigned i = 0; datatype_kind(type) == DATATYPE_ARRAY; i++) {
        uint64_t length;
        if (i == DEPTH_MOST || !datatype_length(type, &length))
            return false;
        count *= length;
        type = datatype_target(type);
    }
    type = datatype_strip(type);
    enum datatype_kind kind = datatype_kind(type);
    if (!type.die.addr || !die_constant(&type.die, DW_AT_byte_size, size)) {
        if (kind != DATATYPE_POINTER && kind != DATATYPE_REFERENCE && kind != DATATYPE_INTEGER)
            return false;
        bool is_method = tag_of(type) == DW_TAG_ptr_to_member_type &&
                         datatype_kind(datatype_of(&type.die)) == DATATYPE_FUNCTION;
        *size = is_method ? 16 : 8;
    }
    *size *= count;
    return true;
}

static uint64_t alignment_of(struct datatype type, unsigned depth);

/* DWARF does not say that a record is packed, but a misplaced member gives it away. */
static uint64_t record_alignment(struct datatype type, uint64_t size, unsigned depth)
{
    uint64_t most = 1;
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (!member_describe(&child, &member) || member.is_static)
            continue;
        uint64_t alignment = alignment_of(member.type, depth + 1);
        die_constant(&child, DW_AT_alignment, &alignment);
        if (!alignment || (!member.bit_size && member.bit_offset / 8 % alignment))
            return 1;
        most = alignment > most ? alignment : most;
    }
    return size % most ? 1 : most;
}

static uint64_t alignment_of(struct datatype type, unsigned depth)
{
    uint64_t size = 0, alignment = 0;
    type = datatype_strip(type);
    if (!type.die.addr || depth > DEPTH_MOST)
        return 1;
    if (die_constant(&type.die, DW_AT_alignment, &alignment) && alignment)
        return alignment;
    enum datatype_kind kind = datatype_kind(type);
    if (kind == DATATYPE_ARRAY && !die_flag(&type.die, DW_AT_GNU_vector))
        return alignment_of(datatype_target(type), depth + 1);
    if (!datatype_size(type, &size) || size < 2)
        return 1;
    if (kind == DATATYPE_RECORD)
        return record_alignment(type, size, depth);
    if (tag_of(type) == DW_TAG_ptr_to_member_type)
        return 8;
    return kind == DATATYPE_COMPLEX ? size / 2 : size;
}

uint64_t datatype_alignment(struct datatype type)
{
    return alignment_of(type, 0);
}

static const char *keyword_of(int tag)
{
    switch (tag) {
    case DW_TAG_structure_type:
        return "struct ";
    case DW_TAG_class_type:
        return "class ";
    case DW_TAG_union_type:
        return "union ";
    case DW_TAG_enumeration_type:
        return "enum ";
    default:
        return "";
    }
}

static void add_name(struct text *text, struct datatype type, unsigned depth);

static void add_function_name(struct text *text, struct datatype type, const char *middle,
                              unsigned depth)
{
    add_name(text, datatype_of(&type.die), depth + 1);
    text_add_format(text, " %s(", middle);
    const char *separator = "";
    DIE_EACH_CHILD (parameter, &type.die) {
        int tag = dwarf_tag(&parameter);
        if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
            continue;
        text_add(text, separator);
        if (tag == DW_TAG_formal_parameter)
            add_name(text, datatype_of(&parameter), depth + 8);
        else
            text_add(text, "...");
        separator = ", ";
    }
    text_add(text, ")");
}

static void add_name(struct text *text, struct datatype type, unsigned depth)
{
    int tag = tag_of(type);
    if (!tag || depth > DEPTH_MOST) {
        text_add(text, tag ? "?" : "void");
        return;
    }
    const char *name = dwarf_diename(&type.die);
    struct datatype inner = datatype_of(&type.die);
    if ((tag == DW_TAG_subroutine_type && !name) || tag == DW_TAG_subprogram) {
        add_function_name(text, type, "", depth);
    } else if (name || *keyword_of(tag)) {
        text_add_format(text, "%s%s", keyword_of(tag), name ? name : "{...}");
    } else if (tag == DW_TAG_pointer_type && tag_of(inner) == DW_TAG_subroutine_type) {
        add_function_name(text, inner, "(*) ", depth);
    } else {
        add_name(text, inner, depth + 1);
        if (qualifier_of(tag))
            text_add_format(text, " %s", qualifier_of(tag));
        else
            text_add(text, tag == DW_TAG_array_type              ? "[]"
                           : tag == DW_TAG_reference_type        ? "&"
                           : tag == DW_TAG_rvalue_reference_type ? "&&"
                                                                 : "*");
    }
}

const char *datatype_name(struct arena *arena, struct datatype type)
{
    struct text text = {0};
    add_name(&text, type, 0);
    const char *name = arena_string(arena, text_string(&text));
    text_release(&text);
    return name;
}

static void find_member_offset(struct member *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    uint64_t offset = 0;
    if (die_constant(&member->die, DW_AT_data_bit_offset, &member->bit_offset))
        return;
    if (dwarf_attr(&member->die, DW_AT_data_member_location, &attribute) &&
        !attribute_number(&attribute, &offset)) {
        if (dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
            operations->atom == DW_OP_plus_uconst)
            offset = operations->number;
        else
            member->is_computed = true;
    }
    member->bit_offset = offset * 8;

    /* Before DWARF 5 a bit field is counted from the top bit of its storage unit. */
    uint64_t from_top, unit;
    if (member->bit_size && die_constant(&member->die, DW_AT_bit_offset, &from_top) &&
        (die_constant(&member->die, DW_AT_byte_size, &unit) || datatype_size(member->type, &unit)))
        member->bit_offset += unit * 8 - from_top - member->bit_size;
}

bool member_describe(Dwarf_Die *die, struct member *member)
{
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_member && tag != DW_TAG_inheritance && tag != DW_TAG_variable)
        return false;
    uint64_t bit_size = 0;
    die_constant(die, DW_AT_bit_size, &bit_size);
    *member = (struct member){
        .die = *die,
        .name = tag == DW_TAG_inheritance ? NULL : dwarf_diename(die),
        .type = datatype_of(die),
        .bit_size = bit_size,
        .is_base = tag == DW_TAG_inheritance,
        .is_static = tag == DW_TAG_variable || dwarf_hasattr(die, DW_AT_declaration),
    };
    find_member_offset(member);
    return true;
}
