/* The rules for arguments and results that all machines have in common. */
#include "binary/conventions/passing.h"

#include "binary/values/machine.h"

#include <dwarf.h>
#include <string.h>

static bool is_same_record(struct datatype first, struct datatype second)
{
    first = datatype_strip(first);
    const char *name = first.die.addr ? dwarf_diename(&first.die) : NULL;
    return first.die.addr == second.die.addr ||
           (name && dwarf_diename(&second.die) && strcmp(name, dwarf_diename(&second.die)) == 0);
}

/* A destructor, or a copy or move constructor, that the programmer wrote. */
static bool is_special_method(Dwarf_Die *method, struct datatype record)
{
    const char *name = dwarf_diename(method), *own = dwarf_diename(&record.die);
    uint64_t defaulted = DW_DEFAULTED_no;
    die_constant(method, DW_AT_defaulted, &defaulted);
    if (!name || defaulted == DW_DEFAULTED_in_class || die_flag(method, DW_AT_artificial) ||
        die_flag(method, DW_AT_deleted))
        return false;
    if (name[0] == '~')
        return true;
    size_t length = strlen(name);
    if (!own || strncmp(name, own, length) != 0 || (own[length] && own[length] != '<'))
        return false;
    unsigned count = 0;
    bool takes_own = false;
    DIE_EACH_CHILD (parameter, method) {
        struct datatype type = datatype_of(&parameter);
        if (dwarf_tag(&parameter) == DW_TAG_formal_parameter && ++count == 2)
            takes_own = datatype_kind(type) == DATATYPE_REFERENCE &&
                        is_same_record(datatype_target(type), record);
    }
    return takes_own && count == 2;
}

/* clang says so; for gcc it must be worked out. */
static bool is_by_reference(struct frame *frame, struct datatype type, unsigned depth)
{
    if (depth == NESTING_MOST)
        return false;
    if (datatype_kind(type) == DATATYPE_ARRAY)
        return is_by_reference(frame, datatype_target(type), depth + 1);
    type = datatype_strip(catalog_complete(frame->catalog, type));
    if (datatype_kind(type) != DATATYPE_RECORD)
        return false;
    uint64_t number;
    if (die_constant(&type.die, DW_AT_calling_convention, &number))
        return number == DW_CC_pass_by_reference;
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (die_constant(&child, DW_AT_virtuality, &number) && number != DW_VIRTUALITY_none)
            return true;
        if (dwarf_tag(&child) == DW_TAG_subprogram && is_special_method(&child, type))
            return true;
        if (member_describe(&child, &member) && !member.is_static &&
            is_by_reference(frame, member.type, depth + 1))
            return true;
    }
    return false;
}

bool passing_is_by_reference(struct frame *frame, struct datatype type)
{
    return is_by_reference(frame, type, 0);
}

bool passing_takes_vector(const struct leaf *leaf)
{
    enum datatype_kind kind = datatype_kind(leaf->type);
    return kind == DATATYPE_FLOAT || kind == DATATYPE_COMPLEX || kind == DATATYPE_ARRAY ||
           datatype_encoding(leaf->type) == DW_ATE_decimal_float;
}

bool passing_take_register(struct supply *supply, bool is_vector, unsigned *number)
{
    if (is_vector ? supply->vectors_used == supply->vector_count
                  : supply->integers_used == supply->integer_count)
        return false;
    *number = is_vector ? FIRST_VECTOR_REGISTER + supply->vectors_used++
                        : supply->integers[supply->integers_used++];
    return true;
}

void passing_demote(struct frame *frame, struct location *location)
{
    const struct term *wide = location_read(frame, location, 0, 64);
    *location = location_whole(
        frame, (struct piece){.kind = PIECE_VALUE,
                              .term = term_unary(frame->terms, PTAP_OP_NARROW, wide, 0)});
}
