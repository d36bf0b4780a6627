/* $arg1 to $arg12, $$name, $$provider and $$parms at a marker, and a trace site's $$file, $$line,
   $$format and $$message. The last is made from $__trace1 and so on, which every trace site has:
   they are its arguments as printf would get them, and 0 past the last. */
#include "translator/values/markers.h"

#include "binary/values/machine.h"
#include "runtime/library/trace_format.h"
#include "translator/probes/marker.h"
#include "translator/probes/process.h"

#include <string.h>

static const struct string_value {
    const char *name, *function;
    unsigned flag; /* of the sites that have it */
} strings[] = {
    {"$$provider", "_site_provider", PTAP_SITE_MARKER},
    {"$$name", "_site_name", PTAP_SITE_MARKER},
    {"$$file", "_site_provider", PTAP_SITE_TRACE},
    {"$$format", "_site_format", PTAP_SITE_TRACE},
    {"$$message", NULL, PTAP_SITE_TRACE},
};

const struct marker *marker_of(const struct site *site)
{
    const struct code_point *point = point_of(site);
    return point ? point->marker : NULL;
}

static const struct string_value *string_named(const struct site *site, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (site->flags & strings[i].flag && strcmp(name, strings[i].name) == 0)
            return &strings[i];
    return NULL;
}

/* The number that follows `prefix` and ends the name, or 0. */
static unsigned long number_after(const char *prefix, const char *name)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || name[length] == '0')
        return 0;
    char *end;
    unsigned long number = strtoul(name + length, &end, 10);
    return *end ? 0 : number;
}

static bool is_all_arguments(const struct node *node)
{
    return strcmp(node->name, "$$parms") == 0 || strcmp(node->name, "$$vars") == 0;
}

bool marker_has(const struct site *site, const struct node *node)
{
    if (!marker_of(site) || node->kind != NODE_TARGET)
        return false;
    return number_after("$arg", node->name) || is_all_arguments(node) ||
           string_named(site, node->name) ||
           (site->flags & PTAP_SITE_TRACE &&
            (strcmp(node->name, "$$line") == 0 || number_after("$__trace", node->name)));
}

/* Only a trace site's format tells a float from an int. */
static bool is_narrow_float(const struct marker *marker, unsigned index)
{
    if (!marker->format || strncmp(marker->operands[index], "4@", 2) != 0)
        return false;
    struct ptap_conversion conversion;
    struct ptap_trace_reader reader = {.cursor = marker->format};
    while (ptap_trace_next(&reader, &conversion))
        if (conversion.argument == index && ptap_trace_is_float(&conversion))
            return true;
    return false;
}

const struct term *marker_argument(const struct site *site, unsigned index, struct frame *frame)
{
    const struct marker *marker = marker_of(site);
    const struct term *term =
        machine_marker_operand(frame, point_of(site), marker->operands[index]);
    return term && is_narrow_float(marker, index) ? term_unary(frame->terms, PTAP_OP_WIDEN, term, 0)
                                                  : term;
}

static bool lacks_argument(struct frame *frame, unsigned count)
{
    return count > 1
               ? frame_fail(frame, "this marker has $arg1 to $arg%u", count)
               : frame_fail(frame, "this marker has %s", count ? "only $arg1" : "no argument");
}

bool marker_resolve(struct values *values, const struct site *site, const struct node *node,
                    struct resolved *resolved)
{
    const struct marker *marker = marker_of(site);
    struct frame *frame = &resolved->frame;
    frame->catalog = catalog_of(values, point_of(site)->binary);
    frame->bias = term_leaf(frame->terms, PTAP_OP_BIAS, 0);
    unsigned long visible = number_after("$arg", node->name);
    unsigned long number = visible ?: number_after("$__trace", node->name);
    bool is_string = is_all_arguments(node) || string_named(site, node->name);
    if (node->items.count || node->address_of)
        return frame_fail(frame, is_string ? "it is a string, with no members or address"
                                           : "it is a plain number: give it a type with @cast");
    if (is_string)
        return true;
    if (visible > marker->operand_count)
        return lacks_argument(frame, marker->operand_count);
    if (number && number <= marker->operand_count)
        resolved->term = marker_argument(site, number - 1, frame);
    else
        resolved->term = term_constant(frame->terms, number ? 0 : strtoul(marker->line, NULL, 10));
    frame->catalog = NULL; /* the value has no type */
    return resolved->term;
}

struct node *marker_string(struct values *values, const struct handler *handler,
                           const struct node *node)
{
    const struct site *site = site_at(handler, node, 0);
    const struct string_value *string =
        marker_has(site, node) ? string_named(site, node->name) : NULL;
    struct arena *arena = &values->translation->arena;
    if (!string || node->items.count || node->address_of)
        return NULL;
    if (string->function)
        return node_call(arena, string->function, NULL, 0, node->span);
    return translation_parse_expression(values->translation,
                                        marker_trace_call(arena, "_trace_message", &handler->sites),
                                        NULL, 0, node->span);
}

void marker_list_values(const struct site *site, struct arena *arena, struct text *text)
{
    const struct marker *marker = marker_of(site);
    if (marker->format)
        text_add_format(text, " %s", process_quote(arena, marker->format));
    for (unsigned number = 1; number <= marker->operand_count; number++)
        text_add_format(text, " $arg%u:long", number);
}
