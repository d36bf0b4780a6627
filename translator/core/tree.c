/* Making, copying and walking nodes. */
#include "translator/core/tree.h"

#include <string.h>

#define BYTES_PER_NODE 32

struct node *node_new(struct arena *arena, enum node_kind kind, struct source_span span)
{
    struct node *node = ARENA_NEW(arena, struct node);
    node->kind = kind;
    node->span = span;
    return node;
}

struct node *node_number(struct arena *arena, int64_t number, struct source_span span)
{
    struct node *node = node_new(arena, NODE_NUMBER, span);
    node->type = TYPE_LONG;
    node->number = number;
    return node;
}

struct node *node_string(struct arena *arena, const char *string, struct source_span span)
{
    struct node *node = node_new(arena, NODE_STRING, span);
    node->type = TYPE_STRING;
    node->string = arena_string(arena, string);
    return node;
}

struct node *node_call(struct arena *arena, const char *name, struct node *const *arguments,
                       size_t count, struct source_span span)
{
    struct node *node = node_new(arena, NODE_CALL, span);
    node->name = arena_string(arena, name);
    for (size_t index = 0; index < count; index++)
        VECTOR_PUSH_IN(arena, &node->items, arguments[index]);
    return node;
}

struct node *node_binary(struct arena *arena, struct node *left, enum operator_kind operation,
                         struct node *right, struct source_span span)
{
    struct node *node = node_new(arena, NODE_BINARY, span);
    node->left = left;
    node->operation = operation;
    node->right = right;
    return node;
}

struct node *node_copy(struct arena *arena, const struct node *node)
{
    if (!node)
        return NULL;
    struct node *copy = arena_copy(arena, node, sizeof *node);
    if (node->items.count)
        copy->items.items =
            arena_copy(arena, node->items.items, node->items.count * sizeof *node->items.items);
    else
        copy->items.items = NULL;
    copy->items.capacity = copy->items.count;
    if (node->kind == NODE_VARIABLE)
        copy->variable = NULL;
    if (node->kind == NODE_CALL)
        copy->callees = (function_list){0};
    NODE_EACH_CHILD (place, copy)
        *place = node_copy(arena, *place);
    return copy;
}

static bool add_weight(struct node *node, void *weight)
{
    const char *text = node->kind == NODE_EMBEDDED                      ? node->embedded->code
                       : node->kind == NODE_PRINT && node->print.format ? node->print.format->text
                                                                        : node->string;
    *(size_t *)weight += 1 + (text ? strlen(text) / BYTES_PER_NODE : 0);
    return true;
}

size_t node_weight(struct node *node)
{
    size_t weight = 0;
    node_walk(node, add_weight, &weight);
    return weight;
}

struct node **node_next_child(struct node *node, struct node **previous)
{
    struct node **end = node->children + COUNT_OF(node->children);
    if (!previous || ((uintptr_t)previous - (uintptr_t)node->children < sizeof node->children)) {
        for (struct node **place = previous ? previous + 1 : node->children; place < end; place++)
            if (*place)
                return place;
        return node->items.count ? node->items.items : NULL;
    }
    return previous + 1 < node->items.items + node->items.count ? previous + 1 : NULL;
}

void node_walk(struct node *node, bool (*visit)(struct node *node, void *data), void *data)
{
    if (!node || !visit(node, data))
        return;
    NODE_EACH_CHILD (place, node)
        node_walk(*place, visit, data);
}

bool node_is_target_value(const struct node *node)
{
    switch (node->kind) {
    case NODE_TARGET:
    case NODE_AT_VAR:
    case NODE_CAST:
    case NODE_DEREFERENCE:
    case NODE_ENTRY:
    case NODE_UDEREF:
    case NODE_UREGISTER:
        return true;
    default:
        return false;
    }
}

bool node_has_path(const struct node *node)
{
    return node->kind == NODE_TARGET || node->kind == NODE_AT_VAR || node->kind == NODE_CAST ||
           node->kind == NODE_DEREFERENCE;
}

bool node_is_update(const struct node *node)
{
    return node->kind == NODE_ASSIGN || node->kind == NODE_PREFIX || node->kind == NODE_POSTFIX;
}

const char *operator_text(enum operator_kind kind)
{
    static const char *const texts[] = {
        [OPERATOR_NONE] = "",
        [OPERATOR_ADD] = "+",
        [OPERATOR_SUBTRACT] = "-",
        [OPERATOR_MULTIPLY] = "*",
        [OPERATOR_DIVIDE] = "/",
        [OPERATOR_REMAINDER] = "%",
        [OPERATOR_SHIFT_LEFT] = "<<",
        [OPERATOR_SHIFT_RIGHT] = ">>",
        [OPERATOR_SHIFT_RIGHT_UNSIGNED] = ">>>",
        [OPERATOR_BIT_AND] = "&",
        [OPERATOR_BIT_OR] = "|",
        [OPERATOR_BIT_XOR] = "^",
        [OPERATOR_AND] = "&&",
        [OPERATOR_OR] = "||",
        [OPERATOR_CONCATENATE] = ".",
        [OPERATOR_EQUAL] = "==",
        [OPERATOR_UNEQUAL] = "!=",
        [OPERATOR_LESS] = "<",
        [OPERATOR_LESS_EQUAL] = "<=",
        [OPERATOR_GREATER] = ">",
        [OPERATOR_GREATER_EQUAL] = ">=",
        [OPERATOR_NOT] = "!",
        [OPERATOR_COMPLEMENT] = "~",
        [OPERATOR_SAMPLE] = "<<<",
    };
    return texts[kind];
}

bool operator_compares(enum operator_kind kind)
{
    return kind >= OPERATOR_EQUAL && kind <= OPERATOR_GREATER_EQUAL;
}

bool operator_accepts_order(enum operator_kind kind, int order)
{
    if (order == 0)
        return kind == OPERATOR_EQUAL || kind == OPERATOR_LESS_EQUAL ||
               kind == OPERATOR_GREATER_EQUAL;
    if (order < 0)
        return kind == OPERATOR_UNEQUAL || kind == OPERATOR_LESS || kind == OPERATOR_LESS_EQUAL;
    return kind == OPERATOR_UNEQUAL || kind == OPERATOR_GREATER || kind == OPERATOR_GREATER_EQUAL;
}

const char *type_text(enum type type)
{
    static const char *const texts[] = {"unknown", "long", "string", "stats"};
    return texts[type];
}

const char *extractor_text(enum extractor extractor)
{
    static const char *const texts[] = {"",     "@count", "@sum",      "@min",
                                        "@max", "@avg",   "@variance", "@percentile"};
    return texts[extractor];
}

const char *export_text(enum ptap_metric_kind kind)
{
    static const char *const texts[] = {"@export_counter", "@export_gauge", "@export_histogram",
                                        "@export_note"};
    return texts[kind];
}
