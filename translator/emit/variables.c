/* Reading and changing scalars and the elements of arrays. As in SystemTap, an assignment evaluates
   its keys, then its right side, and only then looks at what it changes. */
#include "translator/emit/emitter.h"

#define INLINED_SEARCHES_MAX 12

/* In a frequent handler only additions reach a sharded global, unless it is keyed by a task. In any
   other the shard is 0. */
static const char *copy_text(struct emitter *emitter, const struct variable *variable, bool adds)
{
    if (variable->scope != VARIABLE_GLOBAL)
        return c_format(emitter, "l_%s", variable->identifier);
    bool is_sharded = emitter->globals[variable->index].is_sharded;
    const char *copy = !is_sharded                                  ? ""
                       : emitter->globals[variable->index].keyed_by ? "[context->task_shard]"
                       : adds                                       ? "[context->shard]"
                                                                    : "[0]";
    const char *member = "";
    if (!variable->key_count)
        member = variable->type == TYPE_STATISTIC ? ".statistic" : is_sharded ? ".value" : "";
    return c_format(emitter, "g_%s%s%s", variable->identifier, copy, member);
}

const char *variable_text(struct emitter *emitter, const struct variable *variable)
{
    return copy_text(emitter, variable, false);
}

const char *map_arguments(struct emitter *emitter, const struct variable *map)
{
    return c_format(emitter, "&%s, &type_%s", variable_text(emitter, map), map->identifier);
}

unsigned given_keys(const node_list *items)
{
    unsigned given = 0;
    for (size_t i = 0; i < items->count; i++)
        given |= (unsigned)(items->items[i]->kind != NODE_WILDCARD) << i;
    return given;
}

bool is_slice(const node_list *items)
{
    return given_keys(items) != (1U << items->count) - 1;
}

struct c_value emit_variable(struct emitter *emitter, const struct variable *variable)
{
    bool is_string = variable->type == TYPE_STRING;
    return (struct c_value){variable_text(emitter, variable), .is_string = is_string,
                            .is_global = is_string && variable->scope == VARIABLE_GLOBAL};
}

void emit_store(struct emitter *emitter, const struct variable *variable, struct c_value value)
{
    line(emitter, variable->type == TYPE_STRING ? "ptap_string_copy(%s, %s);" : "%s = %s;",
         variable_text(emitter, variable), value.text);
}

/* What ends the name of the runtime's function: inline C is faster, but slow to compile. */
static const char *search_suffix(struct emitter *emitter)
{
    if (!emitter->body->is_frequent || emitter->inlined_searches == INLINED_SEARCHES_MAX)
        return "";
    emitter->inlined_searches++;
    emitter->body->other_bytes += 4 * INLINED_BYTES;
    return "_inline";
}

/* The entry of a foreach around `element` whose own keys that names, or NULL. */
static const char *likely_entry(const struct emitter *emitter, const struct node *element)
{
    for (const struct loop *loop = emitter->body->loop; loop; loop = loop->outer) {
        bool is_same = loop->entry && loop->node->base->variable == element->base->variable;
        for (size_t i = 0; is_same && i < element->items.count; i++)
            is_same =
                element->items.items[i]->kind == NODE_VARIABLE &&
                element->items.items[i]->variable == loop->node->keys->items.items[i]->variable;
        if (is_same)
            return loop->entry;
    }
    return NULL;
}

/* `element` is a NODE_INDEX or a NODE_IN. */
static const char *find(struct emitter *emitter, const struct node *element,
                        const struct c_value *keys)
{
    const struct variable *map = element->base->variable;
    const char *entry = likely_entry(emitter, element);
    fill_cells(emitter, keys, map->key_count);
    if (entry)
        return c_format(emitter, "ptap_map_find_at(%s, cells, %s)", map_arguments(emitter, map),
                        entry);
    return c_format(emitter, "ptap_map_find%s(%s, cells)", search_suffix(emitter),
                    map_arguments(emitter, map));
}

static struct c_value read_element(struct emitter *emitter, const struct node *element,
                                   const struct c_value *keys)
{
    const char *found = find(emitter, element, keys);
    if (element->base->variable->type == TYPE_LONG)
        return new_long(emitter, c_format(emitter, "ptap_value_long(%s)", found));
    struct c_value value = {new_name(emitter, "t"), .is_string = true, .is_global = true};
    line(emitter, "const char *%s = ptap_value_string(%s);", value.text, found);
    return value;
}

struct c_value emit_element(struct emitter *emitter, const struct node *node)
{
    unsigned strings = emitter->body->strings;
    struct c_value value = read_element(emitter, node, emit_values(emitter, &node->items, NULL));
    emitter->body->strings = strings;
    return value;
}

const char *emit_statistic(struct emitter *emitter, const struct node *node)
{
    if (node->kind == NODE_VARIABLE)
        return c_format(emitter, "&%s", variable_text(emitter, node->variable));
    unsigned strings = emitter->body->strings;
    const char *found = find(emitter, node, emit_values(emitter, &node->items, NULL));
    const char *name = new_name(emitter, "t");
    line(emitter, "struct ptap_statistic *%s = %s;", name, found);
    emitter->body->strings = strings;
    return name;
}

struct c_value emit_membership(struct emitter *emitter, const struct node *node)
{
    const struct variable *map = node->base->variable;
    const struct c_value *keys = emit_values(emitter, &node->items, NULL);
    if (!is_slice(&node->items))
        return new_long(emitter, c_format(emitter, "%s != NULL", find(emitter, node, keys)));
    fill_cells(emitter, keys, map->key_count);
    return new_long(emitter, c_format(emitter, "ptap_slice_first(context, %s, cells, %#x) != NULL",
                                      map_arguments(emitter, map), given_keys(&node->items)));
}

/* An assignment whose operands have been evaluated. */
struct change {
    const struct node *node, *target;
    const struct variable *variable;
    const struct c_value *keys; /* NULL for a scalar */
    enum operator_kind operation;
    struct c_value right;
    bool is_wanted;
};

static bool accumulates(enum operator_kind operation)
{
    return operation == OPERATOR_ADD || operation == OPERATOR_SUBTRACT ||
           operation == OPERATOR_SAMPLE;
}

/* The C lvalue of a long or a statistic, for which an array makes room. */
static const char *emit_place(struct emitter *emitter, const struct change *change)
{
    const struct variable *variable = change->variable;
    const char *text = copy_text(emitter, variable, accumulates(change->operation));
    if (!change->keys)
        return text;
    fill_cells(emitter, change->keys, variable->key_count);
    const char *name = new_name(emitter, "t");
    line(emitter, "%s *%s = ptap_map_add%s(context, &%s, &type_%s, cells);",
         variable->type == TYPE_LONG ? "int64_t" : "struct ptap_statistic", name,
         search_suffix(emitter), text, variable->identifier);
    check_place(emitter, name, change->target->base);
    return c_format(emitter, "(*%s)", name);
}

static struct c_value change_long(struct emitter *emitter, const struct change *change)
{
    enum operator_kind operation = change->operation;
    struct c_value right = change->right;
    if (operation != OPERATOR_NONE && !accumulates(operation)) {
        /* Worked out first, so that a division by 0 adds no element. */
        struct c_value old = change->keys ? read_element(emitter, change->target, change->keys)
                                          : emit_variable(emitter, change->variable);
        right = emit_arithmetic(emitter, change->node, operation, old, right);
        operation = OPERATOR_NONE;
    }
    struct c_value place = {emit_place(emitter, change), .is_stable = false};
    struct c_value result = place;
    if (change->is_wanted && change->node->kind == NODE_POSTFIX)
        result = stabilize(emitter, place);
    line(emitter, "%s %s= %s;", place.text, operation ? operator_text(operation) : "", right.text);
    return result;
}

/* The compiler would work out the place again after the first store. */
static void sample_with_distribution(struct emitter *emitter, const struct change *change,
                                     const char *place, const char *sample)
{
    const char *statistic = c_format(emitter, "sampled, &shape_%s", change->variable->identifier);
    const char *pool =
        change->keys ? c_format(emitter, "&%s.pool", copy_text(emitter, change->variable, true))
                     : c_format(emitter, "ptap_scalar_pool(%s)", statistic);
    line(emitter, "{");
    line(emitter, "struct ptap_statistic *sampled = &%s;", place);
    line(emitter, "if (ptap_distribute_quickly(ptap_distribution_of(%s), %s)) {", statistic,
         sample);
    line(emitter, "ptap_sample(%s, %s);", statistic, sample);
    line(emitter, "} else {");
    line(emitter, "ptap_sample_slowly(context, %s, %s, %s);", statistic, pool, sample);
    check(emitter, change->keys ? change->target->base : change->target);
    line(emitter, "}");
    line(emitter, "}");
}

static struct c_value change_statistic(struct emitter *emitter, const struct change *change)
{
    const struct variable *variable = change->variable;
    bool is_used_again = change->is_wanted || has_distribution(variable);
    struct c_value sample = is_used_again ? stabilize(emitter, change->right) : change->right;
    const char *place = emit_place(emitter, change);
    if (has_distribution(variable))
        sample_with_distribution(emitter, change, place, sample.text);
    else
        line(emitter, "ptap_sample(&%s, &shape_%s, %s);", place, variable->identifier, sample.text);
    emitter->body->other_bytes += INLINED_BYTES;
    return sample;
}

static struct c_value change_string_element(struct emitter *emitter, const struct change *change)
{
    struct c_value value = change->right;
    if (change->operation == OPERATOR_CONCATENATE) {
        value = stabilize(emitter, read_element(emitter, change->target, change->keys));
        line(emitter, "ptap_string_append(%s, %s);", value.text, change->right.text);
    } else if (value.is_global) {
        value = stabilize(emitter, value);
    }
    fill_cells(emitter, change->keys, change->variable->key_count);
    line(emitter, "ptap_map_set_string(context, %s, cells, %s);",
         map_arguments(emitter, change->variable), value.text);
    check(emitter, change->target->base);
    return value;
}

static struct c_value change_string(struct emitter *emitter, const struct change *change)
{
    if (change->keys)
        return change_string_element(emitter, change);
    struct c_value place = emit_variable(emitter, change->variable);
    if (change->operation == OPERATOR_CONCATENATE)
        line(emitter, "ptap_string_append(%s, %s);", place.text, change->right.text);
    else
        emit_store(emitter, change->variable, change->right);
    return place;
}

struct c_value emit_change(struct emitter *emitter, const struct node *node, bool is_wanted)
{
    const struct node *right = node->kind == NODE_ASSIGN ? node->right : NULL;
    struct change change = {node, node->left, named_variable(node->left),
                            .operation = node->operation, .is_wanted = is_wanted};
    if (change.target->kind == NODE_INDEX)
        change.keys = emit_values(emitter, &change.target->items, right);
    change.right = right ? emit_value(emitter, right) : (struct c_value){"1", .is_stable = true};
    if (emitter->body->is_tallied && change.variable->scope == VARIABLE_GLOBAL)
        change.right.text = c_format(emitter, "ptap_weighted(context, %s)", change.right.text);
    if (change.variable->type == TYPE_STATISTIC)
        return change_statistic(emitter, &change);
    return change.variable->type == TYPE_STRING ? change_string(emitter, &change)
                                                : change_long(emitter, &change);
}

static void delete_elements(struct emitter *emitter, const struct node *target)
{
    const struct variable *map = target->base->variable;
    struct c_value *keys = emit_values(emitter, &target->items, NULL);
    if (!is_slice(&target->items)) {
        fill_cells(emitter, keys, map->key_count);
        line(emitter, "ptap_map_delete(%s, cells);", map_arguments(emitter, map));
        return;
    }
    /* A key could lie in an entry that goes. */
    for (size_t i = 0; i < map->key_count; i++)
        if (keys[i].is_global)
            keys[i] = stabilize(emitter, keys[i]);
    fill_cells(emitter, keys, map->key_count);
    line(emitter, "ptap_slice_delete(context, %s, cells, %#x);", map_arguments(emitter, map),
         given_keys(&target->items));
}

void emit_delete(struct emitter *emitter, const struct node *target)
{
    if (target->kind == NODE_INDEX) {
        delete_elements(emitter, target);
        return;
    }
    const struct variable *variable = target->variable;
    const char *text = variable_text(emitter, variable);
    if (variable->key_count)
        line(emitter, "ptap_map_clear(context, %s);", map_arguments(emitter, variable));
    else if (variable->type == TYPE_STATISTIC)
        line(emitter, "ptap_statistic_clear(&%s, &shape_%s);", text, variable->identifier);
    else
        line(emitter, variable->type == TYPE_STRING ? "%s[0] = '\\0';" : "%s = 0;", text);
}

const struct variable *named_variable(const struct node *node)
{
    return node->kind == NODE_INDEX ? node->base->variable : node->variable;
}
