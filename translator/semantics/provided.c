/* The variables that a family provides, such as `argstr`. They behave as if an alias had set them,
   but one that the handler only reads is computed where it is read, and so costs nothing on a path
   that does not use it. A global of the same name is left alone. */
#include "translator/semantics/elaboration.h"

#include <string.h>

enum {
    IS_SEEN = 1,
    IS_CHANGED = 2,
    IS_OWN = 4, /* the handler sets it before any use */
    IS_SET_FIRST = 8,
};

struct provision {
    struct elaboration *elaboration;
    const struct probe_family *family;
    const struct resolution *resolution;
    struct table names;
    bool may_change_target; /* so a value read late could differ from one read at the start */
    struct node *prologue;
};

static uintptr_t mark(struct provision *provision, const struct node *node, uintptr_t marks)
{
    if (!node || node->kind != NODE_VARIABLE)
        return 0;
    void **place = table_slot(&provision->names, node->name);
    uintptr_t before = (uintptr_t)*place;
    *place = (void *)(before | marks);
    return before;
}

static bool note_uses(struct node *node, void *data)
{
    struct provision *provision = data;
    mark(provision, node, IS_SEEN);
    if (node_is_update(node) || node->kind == NODE_DELETE || node->kind == NODE_INDEX ||
        node->kind == NODE_IN || node->kind == NODE_FOREACH || node->kind == NODE_EXTRACT ||
        node->kind == NODE_HISTOGRAM || node->kind == NODE_EXPORT)
        mark(provision, node->left, IS_CHANGED);
    if (node->kind == NODE_FOREACH || node->kind == NODE_TRY)
        mark(provision, node->value, IS_CHANGED);
    if (node->kind == NODE_FOREACH)
        VECTOR_EACH (key, &node->keys->items)
            mark(provision, *key, IS_CHANGED);
    provision->may_change_target |=
        (node_is_update(node) && node_has_path(node->left)) || node->kind == NODE_EMBEDDED ||
        (node->kind == NODE_CALL && strncmp(node->name, "set_", strlen("set_")) == 0);
    return true;
}

/* Takes the statements that always run, in order. */
static void survey(struct provision *provision, struct node *node)
{
    const struct node *store = node->kind == NODE_EXPRESSION ? node->operand : NULL;
    if (node->kind == NODE_BLOCK) {
        VECTOR_EACH (item, &node->items)
            survey(provision, *item);
        return;
    }
    if (store && store->kind == NODE_ASSIGN && store->operation == OPERATOR_NONE) {
        node_walk(store->right, note_uses, provision);
        if (!(mark(provision, store->left, 0) & IS_SEEN))
            mark(provision, store->left, IS_OWN);
    }
    node_walk(node, note_uses, provision);
}

/* NULL if the family has no such variable. */
static struct node *value_for(struct provision *provision, const struct node *variable,
                              bool is_changed)
{
    struct elaboration *elaboration = provision->elaboration;
    if (find_global(elaboration, &(struct body){0}, variable->name, variable->span))
        return NULL;
    enum type type = provision->family->provides(provision->resolution, variable->name, is_changed);
    if (!type)
        return NULL;
    struct node *value = node_new(elaboration->arena, NODE_TARGET, variable->span);
    value->name = arena_format(elaboration->arena, PROVIDED_PREFIX "%s", variable->name);
    value->number = type;
    return value;
}

/* What is under @entry runs in another handler, which has none of this one's locals. */
static void substitute(struct provision *provision, struct node **place, bool is_at_entry)
{
    struct node *node = *place;
    NODE_EACH_CHILD (child, node)
        substitute(provision, child, is_at_entry || node->kind == NODE_ENTRY);
    if (node->kind != NODE_VARIABLE)
        return;
    uintptr_t marks = mark(provision, node, 0);
    bool is_changed = marks & IS_CHANGED;
    if (is_at_entry || (!is_changed && !provision->may_change_target)) {
        *place = value_for(provision, node, false) ?: node;
        return;
    }
    struct node *value =
        marks & (IS_OWN | IS_SET_FIRST) ? NULL : value_for(provision, node, is_changed);
    if (!value)
        return;
    mark(provision, node, IS_SET_FIRST);
    struct arena *arena = provision->elaboration->arena;
    struct node *statement = node_new(arena, NODE_EXPRESSION, node->span);
    statement->operand = node_new(arena, NODE_ASSIGN, node->span);
    statement->operand->left = node_copy(arena, node);
    statement->operand->right = value;
    statement->is_synthetic = statement->operand->is_synthetic = true;
    VECTOR_PUSH_IN(arena, &provision->prologue->items, statement);
}

struct node *provide_variables(struct elaboration *elaboration, const struct probe_family *family,
                               const struct resolution *resolution, struct node *body)
{
    struct provision provision = {elaboration, family, resolution,
                                  .prologue = node_new(elaboration->arena, NODE_BLOCK, body->span)};
    survey(&provision, body);
    provision.may_change_target &= elaboration->translation->options->guru;
    substitute(&provision, &body, false);
    table_release(&provision.names);
    if (!provision.prologue->items.count)
        return body;
    VECTOR_PUSH_IN(elaboration->arena, &provision.prologue->items, body);
    return provision.prologue;
}
