/* Makes `stacks[ubacktrace()] <<< size` cheap. A place that is only ever given stacks holds their
   short keys instead of their text, and the text is made wherever the script looks at one.

   A place is a local, a function's result, an array's values, or one column of its keys. Each is
   taken to hold keys until something else is seen to flow into it. */
#include "translator/core/options.h"
#include "translator/emit/emitter.h"

#include <string.h>

struct flow {
    struct arena *arena;
    struct table texts; /* the places that hold text */
    const struct function *function;
    bool rewrites;
};

/* Column 0 is the value. With no owner it is no place, and holds text. */
struct holder {
    const void *owner;
    uintptr_t column;
};

static bool holds_keys(const struct flow *flow, struct holder place)
{
    return place.owner && !table_get_bytes(&flow->texts, &place, sizeof place);
}

static void give_text(struct flow *flow, struct holder place)
{
    *table_slot_bytes(&flow->texts, &place, sizeof place) = flow;
}

static bool has_marker(const struct function *function, const char *marker)
{
    return function->embedded && strstr(function->embedded->code, marker);
}

static const struct function *only_callee(const struct node *node)
{
    return node->kind == NODE_CALL && node->callees.count == 1 ? node->callees.items[0] : NULL;
}

static bool makes_stack(const struct node *node)
{
    return only_callee(node) && has_marker(only_callee(node), MAKES_STACK);
}

static struct holder column_of(const struct node *base, size_t column)
{
    return (struct holder){base->kind == NODE_VARIABLE ? base->variable : NULL, column};
}

/* A scalar global can be read and set from outside, so it is no place. */
static struct holder place_of(const struct node *node)
{
    if (node->kind == NODE_VARIABLE && node->variable->scope != VARIABLE_GLOBAL &&
        node->variable->type == TYPE_STRING)
        return (struct holder){node->variable, 0};
    if (node->kind == NODE_INDEX && node->base->kind == NODE_VARIABLE &&
        node->base->variable->type == TYPE_STRING)
        return column_of(node->base, 0);
    if (node->kind == NODE_ASSIGN)
        return place_of(node->left);
    const struct function *callee = only_callee(node);
    return (struct holder){callee && callee->body && callee->type == TYPE_STRING ? callee : NULL,
                           0};
}

static void visit(struct flow *flow, struct node *node, bool takes_key);

static void flow_into(struct flow *flow, struct node *node, struct holder place)
{
    bool is_addresses = only_callee(node) && has_marker(only_callee(node), MAKES_ADDRESSES);
    if (node->kind != NODE_WILDCARD && !makes_stack(node) && !is_addresses &&
        !holds_keys(flow, place_of(node)))
        give_text(flow, place);
    visit(flow, node, holds_keys(flow, place));
}

/* Nothing can be converted between these two. */
static void tie(struct flow *flow, struct holder first, struct holder second)
{
    if (holds_keys(flow, first) && holds_keys(flow, second))
        return;
    give_text(flow, first);
    give_text(flow, second);
}

static void visit_keys(struct flow *flow, struct node *node)
{
    visit(flow, node->base, true);
    for (size_t index = 0; index < node->items.count; index++)
        flow_into(flow, node->items.items[index], column_of(node->base, index + 1));
}

static void visit_foreach(struct flow *flow, struct node *node)
{
    visit_keys(flow, node);
    for (size_t index = 0; index < node->keys->items.count; index++)
        tie(flow, place_of(node->keys->items.items[index]), column_of(node->base, index + 1));
    if (node->value)
        tie(flow, place_of(node->value), column_of(node->base, 0));
    if (node->sort.direction)
        give_text(flow, column_of(node->base, node->sort.column));
    visit(flow, node->limit, false);
    visit(flow, node->body, false);
}

static void visit_call(struct flow *flow, struct node *node)
{
    const struct function *callee = only_callee(node);
    if (callee && callee->body) {
        for (size_t index = 0; index < node->items.count; index++)
            flow_into(flow, node->items.items[index],
                      (struct holder){callee->parameters.items[index], 0});
        return;
    }
    VECTOR_EACH (overload, &node->callees) {
        give_text(flow, (struct holder){*overload, 0});
        VECTOR_EACH (parameter, &(*overload)->parameters)
            give_text(flow, (struct holder){*parameter, 0});
    }
    for (size_t index = 0; index < node->items.count; index++)
        visit(flow, node->items.items[index], !index && callee && has_marker(callee, TAKES_STACK));
}

static void visit_embedded(struct flow *flow, const struct embedded *embedded)
{
    VECTOR_EACH (global, &embedded->globals)
        for (unsigned column = 0; column <= (*global)->key_count; column++)
            give_text(flow, (struct holder){*global, column});
}

static void visit_parts(struct flow *flow, struct node *node)
{
    switch (node->kind) {
    case NODE_INDEX:
    case NODE_IN:
        visit_keys(flow, node);
        return;
    case NODE_FOREACH:
        visit_foreach(flow, node);
        return;
    case NODE_CALL:
        visit_call(flow, node);
        return;
    case NODE_ASSIGN:
        if (node->operation != OPERATOR_NONE)
            give_text(flow, place_of(node->left));
        visit(flow, node->left, true);
        flow_into(flow, node->right, place_of(node->left));
        return;
    case NODE_RETURN:
        if (node->operand)
            flow_into(flow, node->operand, (struct holder){flow->function, 0});
        return;
    case NODE_TRY:
        if (node->value)
            give_text(flow, place_of(node->value));
        break;
    case NODE_EXPORT:
        if (!exports_array(node))
            break;
        for (unsigned column = 0; column <= node->exported->key_count; column++)
            give_text(flow, column_of(node->operand, column));
        return;
    case NODE_EMBEDDED:
        visit_embedded(flow, node->embedded);
        break;
    default:
        break;
    }
    NODE_EACH_CHILD (child, node)
        visit(flow, *child, node->kind == NODE_DELETE || node->kind == NODE_EXPRESSION);
}

/* A call with no callee is one of the runtime's function of that name. */
static void become_call(struct node *node, const char *name)
{
    *node = (struct node){NODE_CALL, TYPE_STRING, node->span, .name = name};
}

static void visit(struct flow *flow, struct node *node, bool takes_key)
{
    if (!node)
        return;
    visit_parts(flow, node);
    if (flow->rewrites && takes_key && makes_stack(node)) {
        become_call(node, "ptap_stack_key");
    } else if (flow->rewrites && !takes_key && holds_keys(flow, place_of(node))) {
        struct node *key = arena_copy(flow->arena, node, sizeof *node);
        become_call(node, "ptap_stack_key_text");
        VECTOR_PUSH_IN(flow->arena, &node->items, key);
    }
}

static void visit_program(struct flow *flow, const struct program *program)
{
    VECTOR_EACH (function, &program->functions) {
        flow->function = *function;
        visit(flow, (*function)->body, false);
        if ((*function)->embedded)
            visit_embedded(flow, (*function)->embedded);
    }
    flow->function = NULL;
    VECTOR_EACH (handler, &program->handlers)
        visit(flow, (*handler)->body, false);
    VECTOR_EACH (probe, &program->probes)
        visit(flow, (*probe)->condition, false);
}

void use_stack_keys(const struct program *program)
{
    bool has_stacks = false;
    VECTOR_EACH (function, &program->functions)
        has_stacks |= has_marker(*function, MAKES_STACK);
    if (!has_stacks || program->options->snapshot_bytes)
        return;
    struct flow flow = {.arena = program->arena};
    size_t known;
    do {
        known = flow.texts.entries.count;
        visit_program(&flow, program);
    } while (flow.texts.entries.count > known);
    flow.rewrites = true;
    visit_program(&flow, program);
    table_release(&flow.texts);
}
