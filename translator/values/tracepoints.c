#include "translator/values/tracepoints.h"

#include <string.h>

struct value tracepoint_argument(const struct site *site, size_t index, struct frame *frame)
{
    return value_of_term(frame, datatype_of(&tracepoint_of(site)->arguments.items[index]),
                         term_leaf(frame->terms, PTAP_OP_EVENT_ARGUMENT, index));
}

const char *tracepoint_string(const struct site *site, const struct node *node)
{
    if (!tracepoint_of(site) || node->kind != NODE_TARGET || node->items.count || node->address_of)
        return NULL;
    return strcmp(node->name, "$$name") == 0     ? "_site_name"
           : strcmp(node->name, "$$system") == 0 ? "_site_provider"
                                                 : NULL;
}

bool tracepoint_start(const struct site *site, const struct node *node, struct resolved *resolved)
{
    const struct tracepoint *tracepoint = tracepoint_of(site);
    struct frame *frame = &resolved->frame;
    const char *names = "";
    if (node_is_variable_set(node))
        return (!node->items.count && !node->address_of) ||
               frame_fail(frame, "it is a string, with no members or address");
    VECTOR_EACH (argument, &tracepoint->arguments) {
        const char *name = dwarf_diename(argument) ?: "";
        if (strcmp(name, node->name + 1) == 0) {
            resolved->value =
                tracepoint_argument(site, argument - tracepoint->arguments.items, frame);
            return true;
        }
        names = arena_format(frame->arena, "%s $%s", names, name);
    }
    return frame_fail(frame, "this tracepoint has%s", *names ? names : " no argument");
}

void tracepoint_list_values(const struct site *site, struct arena *arena, struct text *text)
{
    VECTOR_EACH (argument, &tracepoint_of(site)->arguments)
        text_add_format(text, " $%s:%s", dwarf_diename(argument) ?: "",
                        datatype_name(arena, datatype_of(argument)));
}
