/* The types that follow values into a script's variables. Each unit of a program has its own DIEs
   for one struct, so types are compared by name and layout. */
#include "translator/values/values.h"

#include <dwarf.h>

#define NESTING_MOST 8

static void add_layout(struct values *values, struct catalog *catalog, struct datatype type,
                       struct text *text, unsigned depth)
{
    type = datatype_strip(type);
    enum datatype_kind kind = datatype_kind(type);
    if (depth < NESTING_MOST &&
        (kind == DATATYPE_POINTER || kind == DATATYPE_REFERENCE || kind == DATATYPE_ARRAY)) {
        uint64_t length = 0;
        if (kind == DATATYPE_ARRAY)
            datatype_length(type, &length);
        text_add_format(text, kind == DATATYPE_ARRAY ? "[%llu]" : "*", (unsigned long long)length);
        add_layout(values, catalog, datatype_target(type), text, depth + 1);
        return;
    }
    type = datatype_strip(catalog_complete(catalog, type));
    uint64_t size = 0;
    datatype_size(type, &size);
    text_add_format(text, "%s/%llu", datatype_name(&values->scratch, type),
                    (unsigned long long)size);
    if (kind != DATATYPE_RECORD)
        return;
    text_add_format(text, " in %s", binary_identity(catalog_binary(catalog)));
    DIE_EACH_CHILD (child, &type.die) {
        struct member member;
        if (member_describe(&child, &member) && !member.is_static)
            text_add_format(text, ",%s %s@%llu", datatype_name(&values->scratch, member.type),
                            member.name ? member.name : "", (unsigned long long)member.bit_offset);
    }
}

static const char *layout_of(struct values *values, const struct type_detail *detail)
{
    struct text text = {0};
    if (detail->is_address && datatype_kind(detail->type) != DATATYPE_ARRAY)
        text_add(&text, datatype_kind(detail->type) == DATATYPE_POINTER ? "&" : "*");
    add_layout(values, detail->catalog, detail->type, &text, 0);
    void **place = table_slot(&values->details, text_string(&text));
    if (!*place)
        *place = arena_string(&values->translation->arena, text_string(&text));
    text_release(&text);
    return *place;
}

const struct type_detail *detail_of_resolved(struct values *values, const struct node *node,
                                             const struct resolved *resolved)
{
    struct datatype type = resolved->value.type;
    enum datatype_kind kind = datatype_kind(type);
    bool is_address = node->address_of || kind == DATATYPE_ARRAY;
    if (node->pretty || kind == DATATYPE_VOID ||
        (!is_address && ((kind != DATATYPE_POINTER && kind != DATATYPE_REFERENCE) ||
                         datatype_kind(datatype_target(type)) == DATATYPE_VOID)))
        return NULL;
    uintptr_t key[] = {0, (uintptr_t)type.die.addr, type.dimension, is_address};
    struct type_detail *detail = table_get_bytes(&values->details, key, sizeof key);
    if (detail)
        return detail;
    detail = ARENA_NEW(&values->translation->arena, struct type_detail);
    *detail = (struct type_detail){resolved->frame.catalog, type, is_address, NULL};
    detail->layout = layout_of(values, detail);
    return *table_slot_bytes(&values->details, key, sizeof key) = detail;
}

bool values_same_detail(const struct type_detail *first, const struct type_detail *second)
{
    return first == second || (first && second && first->layout == second->layout);
}
