#include "translator/values/clauses.h"

enum {
    /* Up to so many values under @defined get a model for each combination. */
    MOST_COMBINED = 4,
};

/* Where a handler has a type from. */
struct origin {
    struct pattern *pattern;
    const char *layout, *value;
};

bool handler_is_model(const struct handler *handler)
{
    return handler && handler->sites.count && handler->sites.items[0]->is_model;
}

static void hide_computation(struct arena *arena, struct node **place)
{
    if (!*place || (*place)->kind == NODE_NUMBER)
        return;
    *place = node_new(arena, NODE_VARIABLE, (*place)->span);
    (*place)->name = "x";
}

static const char *spelling_of(struct values *values, const struct node *node)
{
    struct arena *arena = &values->translation->arena;
    struct node copy = *node;
    struct text text = {0};
    copy.items = (node_list){0};
    hide_computation(arena, &copy.operand);
    VECTOR_EACH (step, &node->items) {
        VECTOR_PUSH_IN(arena, &copy.items, arena_copy(arena, *step, sizeof **step));
        hide_computation(arena, &VECTOR_LAST(&copy.items)->operand);
    }
    if (copy.kind == NODE_DEREFERENCE) {
        copy.kind = NODE_CAST;
        copy.name = "void";
        copy.module = NULL;
    }
    print_node(&text, &copy);
    const char *spelling = arena_string(arena, text_string(&text));
    text_release(&text);
    return spelling;
}

static struct origin **origin_of(struct values *values, const struct handler *handler,
                                 const char *layout)
{
    const void *key[] = {handler, layout};
    return (struct origin **)table_slot_bytes(&values->origins, key, sizeof key);
}

/* A module that @cast names follows the site if it is the site's own file, or is not there yet. */
static bool follows_site(struct values *values, const struct handler *handler,
                         const struct node *node)
{
    struct resolved resolved;
    if (node->kind != NODE_CAST || !node->module)
        return true;
    bool is_found = resolve(values, NULL, node, &resolved), is_own = false;
    VECTOR_EACH (site, &handler->sites)
        is_own |= is_found && point_of(*site) &&
                  point_of(*site)->binary == catalog_binary(resolved.frame.catalog);
    arena_release(&values->scratch);
    return is_own || (!resolved.frame.catalog && handler_is_model(handler) && *node->module != '<');
}

const char *clause_value(struct values *values, const struct handler *handler,
                         const struct node *node)
{
    if (!handler || !handler->probe->pattern || !follows_site(values, handler, node))
        return NULL;
    if (node->kind != NODE_DEREFERENCE)
        return spelling_of(values, node);
    const struct type_detail *detail = node->operand->detail;
    const struct origin *origin = detail ? *origin_of(values, handler, detail->layout) : NULL;
    return origin ? arena_format(&values->translation->arena, "%s\t%s", origin->value,
                                 spelling_of(values, node))
                  : NULL;
}

void clause_add(struct values *values, struct handler *handler, const char *word, int64_t number,
                const char *value, const char *function)
{
    struct arena *arena = &values->translation->arena;
    if (value)
        VECTOR_PUSH_IN(
            arena, &handler->clauses,
            {arena_format(arena, "%s %lld %s", word, (long long)number, value), function});
}

static void **fixed_mark(struct values *values, const char *layout)
{
    return table_slot_bytes(&values->fixed_layouts, &layout, sizeof layout);
}

const struct type_detail *clause_note_detail(struct values *values, const struct handler *handler,
                                             const char *value, const struct type_detail *detail)
{
    struct arena *arena = &values->translation->arena;
    if (value && handler_is_model(handler)) {
        void **known = table_slot(&values->model_details, value);
        if (!*known)
            *known = arena_copy(arena, &(struct type_detail){.layout = value}, sizeof *detail);
        detail = *known;
    }
    if (!value || !detail)
        return detail;
    struct origin **origin = origin_of(values, handler, detail->layout);
    if (!*origin)
        *origin =
            arena_copy(arena, &(struct origin){handler->probe->pattern, detail->layout, value},
                       sizeof **origin);
    handler->probe->pattern->is_closed |= *fixed_mark(values, detail->layout) != NULL;
    return detail;
}

/* A pointer from another build could reach a `->` that has one layout compiled in. So the probes
   that give such pointers are not bound to other files. */
void clause_note_fixed(struct values *values, const struct node *node,
                       const struct resolved *resolved)
{
    if (resolved->frame.catalog)
        program_fix(&values->translation->program,
                    binary_identity(catalog_binary(resolved->frame.catalog)));
    if (node->kind != NODE_DEREFERENCE || *fixed_mark(values, node->operand->detail->layout))
        return;
    const char *layout = node->operand->detail->layout;
    *fixed_mark(values, layout) = values;
    TABLE_EACH (entry, &values->origins) {
        const struct origin *origin = entry->value;
        if (origin && origin->layout == layout)
            origin->pattern->is_closed = true;
    }
}

bool model_defines(struct values *values, const struct handler *handler, const struct node *node)
{
    const char *spelling = spelling_of(values, node);
    VECTOR_EACH (absent, &handler->sites.items[0]->absent)
        if (strcmp(*absent, spelling) == 0)
            return false;
    return true;
}

/* With more values, the models are those of a chain of alternatives: the first few are missing. */
void values_vary_model(struct translation *translation, struct handler *handler,
                       const node_list *tested)
{
    struct values *values = values_of(translation);
    struct site *first = handler->sites.items[0];
    struct table spellings = {0};
    first->absent.count = first->absent.capacity = 0;
    VECTOR_EACH (node, tested)
        table_slot(&spellings, spelling_of(values, *node));
    size_t count = spellings.entries.count;
    for (size_t group = 1; group < (count <= MOST_COMBINED ? 1U << count : count + 1); group++) {
        struct site *site = arena_copy(&translation->arena, first, sizeof *first);
        site->group = group;
        for (size_t index = 0; index < count; index++)
            if (count <= MOST_COMBINED ? group >> index & 1 : index < group)
                VECTOR_PUSH_IN(
                    &translation->arena, &site->absent,
                    arena_string(&translation->arena, spellings.entries.items[index].key));
        VECTOR_PUSH_IN(&translation->arena, &handler->sites, site);
    }
    table_release(&spellings);
}
