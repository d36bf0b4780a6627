/* Ties each name to its variable or function, pulling in the tapsets that define them, and checks
   what needs no types: the shapes of arrays, what can be assigned to, and probe conditions. */
#include "translator/regex/regex.h"
#include "translator/semantics/elaboration.h"

struct binder {
    struct elaboration *elaboration;
    struct body *body;
};

#define ANY_SHAPE (-1)
#define refuse(binder, node, ...)                                                                  \
    report_error((binder)->elaboration->diagnostics, (node)->span, __VA_ARGS__)

static void bind_node(struct binder *binder, struct node *node);

static void add_facts(struct arena *arena, struct variable *variable)
{
    variable->facts = ARENA_NEW(arena, struct variable_facts);
    variable->facts->value = (struct cell){.type = variable->type, .evidence = &variable->span};
    if (variable->initial) {
        variable->facts->value =
            (struct cell){.type = variable->initial->type, .evidence = &variable->initial->span};
        variable->facts->shape = &variable->initial->span;
    }
}

void reach_global(struct elaboration *elaboration, struct variable *global)
{
    if (global->facts)
        return;
    add_facts(elaboration->arena, global);
    global->index = elaboration->program->globals.count;
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->program->globals, global);
    use_script(elaboration, global->script);
}

void reach_function(struct elaboration *elaboration, struct function *function)
{
    if (function->facts)
        return;
    struct body *body = function->facts = ARENA_NEW(elaboration->arena, struct body);
    body->root = &function->body;
    body->locals = &function->locals;
    body->function = function;
    body->effects = &function->effects;
    body->result = (struct cell){.type = function->type, .evidence = &function->span};
    VECTOR_EACH (parameter, &function->parameters) {
        add_facts(elaboration->arena, *parameter);
        *scoped_slot(elaboration, body, (*parameter)->name) = *parameter;
    }
    use_script(elaboration, function->script);
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->reached, body);
    if (elaboration->reached.count > FUNCTIONS_MAX)
        report_overflow(elaboration, function->span, FUNCTIONS_MAX, "functions");
}

static void mark_needs_probe(struct body *body)
{
    if (body->needs_probe)
        return;
    body->needs_probe = true;
    VECTOR_EACH (caller, &body->callers)
        mark_needs_probe(*caller);
}

static struct variable *find_variable(struct binder *binder, const struct node *node)
{
    struct elaboration *elaboration = binder->elaboration;
    struct body *body = binder->body;
    struct variable *variable = *scoped_slot(elaboration, body, node->name);
    if (variable && variable->scope == VARIABLE_PARAMETER)
        return variable;
    struct variable *global = find_global(elaboration, body, node->name, node->span);
    if (global)
        reach_global(elaboration, global);
    if (global || variable)
        return global ? global : variable;

    variable = ARENA_NEW(elaboration->arena, struct variable);
    variable->name = node->name;
    variable->span = node->span;
    add_facts(elaboration->arena, variable);
    *scoped_slot(elaboration, body, node->name) = variable;
    if (body->locals)
        VECTOR_PUSH_IN(elaboration->arena, body->locals, variable);
    else
        refuse(binder, node, "a probe's condition can only read globals, and '%s' is not one",
               node->name);
    return variable;
}

static const char *shape_text(struct arena *arena, unsigned key_count)
{
    return key_count ? arena_format(arena, "with %u key%s", key_count, key_count == 1 ? "" : "s")
                     : "as a scalar";
}

void refuse_local_array(struct elaboration *elaboration, const struct body *body,
                        const struct node *node)
{
    if (node->variable->facts->is_reported || diagnostics_saturated(elaboration->diagnostics))
        return;
    node->variable->facts->is_reported = true;
    struct diagnostic *error =
        diagnostic_new(elaboration->diagnostics, node->span,
                       "'%s' is used as an array, and arrays must be global: declare 'global %s'",
                       node->name, node->name);
    struct near_names near = {.wanted = node->name};
    offer_variables(elaboration, body, &near);
    diagnostic_suggest_near(error, &near);
    diagnostic_report(elaboration->diagnostics, error);
}

static void set_shape(struct binder *binder, const struct node *node, unsigned key_count)
{
    struct arena *arena = binder->elaboration->arena;
    struct variable *variable = node->variable;
    struct variable_facts *facts = variable->facts;
    struct diagnostics *diagnostics = binder->elaboration->diagnostics;
    bool declared_array = variable->size || variable->wraps;
    if (key_count > KEYS_MAX) {
        refuse(binder, node, "an array can have at most %d keys", KEYS_MAX);
    } else if (key_count && variable->scope != VARIABLE_GLOBAL) {
        refuse_local_array(binder->elaboration, binder->body, node);
    } else if (facts->shape ? variable->key_count != key_count : declared_array && !key_count) {
        struct diagnostic *error = diagnostic_new(diagnostics, node->span, "'%s' is used %s here",
                                                  node->name, shape_text(arena, key_count));
        if (facts->shape)
            diagnostic_note(error, *facts->shape, "but %s here",
                            shape_text(arena, variable->key_count));
        else
            diagnostic_note(error, variable->span, "but it is declared as an array");
        diagnostic_report(diagnostics, error);
    } else if (!facts->shape) {
        facts->shape = &node->span;
        variable->key_count = key_count;
        if (key_count)
            facts->keys = arena_allocate(arena, key_count * sizeof *facts->keys);
    }
}

static void bind_variable(struct binder *binder, struct node *node, long key_count)
{
    node->variable = find_variable(binder, node);
    if (key_count != ANY_SHAPE)
        set_shape(binder, node, key_count);
}

/* The array or histogram of an index, an `in` or a foreach, and the keys in its items. */
static void bind_keyed(struct binder *binder, struct node *node, size_t key_count, bool is_slice)
{
    if (node->base->kind == NODE_VARIABLE)
        bind_variable(binder, node->base, (long)key_count);
    else
        bind_node(binder, node->base);
    VECTOR_EACH (key, &node->items)
        if (!is_slice || (*key)->kind != NODE_WILDCARD)
            bind_node(binder, *key);
}

static void bind_foreach(struct binder *binder, struct node *node)
{
    size_t key_count = node->keys->items.count;
    if (node->base->kind == NODE_HISTOGRAM && (key_count > 1 || node->items.count))
        refuse(binder, node->base, "a histogram has one key, the bucket, and cannot be sliced");
    else if (node->items.count && node->items.count != key_count)
        refuse(binder, node->base, "the slice needs as many keys as the foreach names: %zu",
               key_count);
    bind_node(binder, node->value);
    bind_node(binder, node->keys);
    bind_keyed(binder, node, key_count, true);
    bind_node(binder, node->limit);
    bind_node(binder, node->body);
}

static bool is_stored(const struct node *node)
{
    return node->kind == NODE_VARIABLE ||
           (node->kind == NODE_INDEX && node->base->kind == NODE_VARIABLE);
}

static void bind_delete(struct binder *binder, struct node *node)
{
    struct node *operand = node->operand;
    if (!is_stored(operand)) {
        refuse(binder, operand, "only a variable, an array or its elements can be deleted");
        bind_node(binder, operand);
    } else if (operand->kind == NODE_VARIABLE) {
        bind_variable(binder, operand, ANY_SHAPE);
    } else {
        bind_keyed(binder, operand, operand->items.count, true);
    }
}

static void check_update(struct binder *binder, const struct node *node)
{
    const struct node *left = node->left;
    bool in_target = node_has_path(left) && node->operation != OPERATOR_SAMPLE;
    if (!binder->body->locals)
        refuse(binder, node, "a probe's condition cannot change a variable");
    else if (in_target && (left->address_of || left->pretty))
        refuse(binder, node, "%s cannot be assigned to",
               left->pretty ? "a value that '$' turns into text" : "an address");
    else if (!in_target && !is_stored(left))
        refuse(binder, node, "only a variable or an array's element can be assigned to");
}

static void bind_call(struct binder *binder, struct node *call)
{
    struct elaboration *elaboration = binder->elaboration;
    if (!binder->body->locals && !call->is_synthetic)
        refuse(binder, call, "a probe's condition cannot call a function");
    if (call->callees.count)
        return;
    find_callees(elaboration, call);
    VECTOR_EACH (place, &call->callees) {
        struct function *callee = *place;
        if (callee->embedded && callee->embedded->guru && is_users_code(call) &&
            !elaboration->translation->options->guru)
            refuse(binder, call, "the function '%s' needs guru mode (-g)", call->name);
        reach_function(elaboration, callee);
        VECTOR_PUSH_IN(elaboration->arena, &callee->facts->callers, binder->body);
        if (callee->facts->needs_probe)
            mark_needs_probe(binder->body);
    }
}

static void bind_pragma(struct binder *binder, struct embedded *embedded, const char *name)
{
    struct elaboration *elaboration = binder->elaboration;
    struct variable *global = find_global(elaboration, binder->body, name, embedded->span);
    if (!global) {
        refuse(binder, embedded, "a pragma names '%s', which is not a global", name);
        return;
    }
    reach_global(elaboration, global);
    VECTOR_EACH (known, &embedded->globals)
        if (*known == global)
            return;
    VECTOR_PUSH_IN(elaboration->arena, &embedded->globals, global);
}

static void bind_embedded(struct binder *binder, struct embedded *embedded)
{
    VECTOR_EACH (name, &embedded->reads)
        bind_pragma(binder, embedded, *name);
    VECTOR_EACH (name, &embedded->writes)
        bind_pragma(binder, embedded, *name);
}

static void check_embedded_expression(struct binder *binder, const struct node *node)
{
    const struct source *home = span_in_file(node->span).source;
    if (!binder->body->locals && !node->embedded->pure)
        refuse(binder, node, "embedded C in a probe's condition must be marked /* pure */");
    if (node->embedded->guru && !node->is_synthetic && home && home->kind == SOURCE_USER &&
        !binder->elaboration->translation->options->guru)
        refuse(binder, node, "this embedded C needs guru mode (-g)");
}

static void check_pattern(struct binder *binder, const struct node *match)
{
    struct failure failure;
    size_t work = 0;
    if (!binder->elaboration->overflowed && !regex_check(match->string, &work, &failure))
        refuse(binder, match, "invalid regular expression: %s", failure.message);
    count_operations(binder->elaboration, work, match->span);
}

/* All but the binding of the node's children. */
static void examine(struct binder *binder, struct node *node)
{
    if (node_is_update(node))
        check_update(binder, node);
    if (node->kind == NODE_TARGET || node->kind == NODE_ENTRY ||
        ((node->kind == NODE_AT_VAR || node->kind == NODE_CAST) && !node->module))
        mark_needs_probe(binder->body);
    if (!binder->body->locals && (node_is_target_value(node) || node->kind == NODE_DEFINED ||
                                  node->kind == NODE_KERNEL_ONLY))
        refuse(binder, node, "a probe's condition can only read globals, not the target's values");

    if (node->kind == NODE_CALL) {
        bind_call(binder, node);
    } else if (node->kind == NODE_EMBEDDED) {
        check_embedded_expression(binder, node);
        bind_embedded(binder, node->embedded);
    } else if (node->kind == NODE_WILDCARD) {
        refuse(binder, node, "'*' can stand for a key only in 'delete', 'in' and 'foreach'");
    } else if (node->kind == NODE_MATCH) {
        check_pattern(binder, node);
    } else if (node->kind == NODE_PROBEWRITE) {
        refuse(binder, node, "@probewrite can only be used in the body of an alias");
    } else if (node->kind == NODE_PRINT && !binder->body->locals && !node->print.to_string) {
        refuse(binder, node, "a probe's condition cannot print");
    }
}

/* Whether it is `name[index]` on a local or a parameter, which can only mean a pointer's element.
 */
static bool indexes_local(struct binder *binder, const struct node *node)
{
    return node->kind == NODE_INDEX && node->base->kind == NODE_VARIABLE &&
           node->items.count == 1 &&
           *scoped_slot(binder->elaboration, binder->body, node->base->name);
}

/* Makes the index the first step of the path of `owner`, which may be the index itself. */
static void index_to_path(struct arena *arena, struct node *owner, const struct node *index)
{
    struct node *step = node_new(arena, NODE_SUBSCRIPT, index->span);
    step->operand = index->items.items[0];
    node_list path = {0};
    VECTOR_PUSH_IN(arena, &path, step);
    for (size_t place = 0; owner != index && place < owner->items.count; place++)
        VECTOR_PUSH_IN(arena, &path, owner->items.items[place]);
    owner->kind = NODE_DEREFERENCE;
    owner->operand = index->base;
    owner->items = path;
    owner->was_index = true;
}

static void find_pointer_index(struct binder *binder, struct node *node)
{
    const struct node *index = node->kind == NODE_DEREFERENCE ? node->operand : node;
    if (indexes_local(binder, index))
        index_to_path(binder->elaboration->arena, node, index);
}

static void bind_node(struct binder *binder, struct node *node)
{
    if (!node)
        return;
    find_pointer_index(binder, node);
    if (node->kind == NODE_ASSIGN && node->operation == OPERATOR_SAMPLE &&
        indexes_local(binder, node->left))
        return bind_keyed(binder, node->left, 1, false);
    if (node->kind == NODE_EXPORT && !binder->body->locals)
        refuse(binder, node, "a probe's condition cannot export a metric");
    if (exports_array(node))
        return bind_variable(binder, node->operand, node->exported->key_count);
    switch (node->kind) {
    case NODE_VARIABLE:
        return bind_variable(binder, node, 0);
    case NODE_IN:
        if (node->base->kind == NODE_HISTOGRAM)
            refuse(binder, node, "'in' needs an array, not a histogram");
        return bind_keyed(binder, node, node->items.count, true);
    case NODE_INDEX:
        return bind_keyed(binder, node, node->items.count, false);
    case NODE_FOREACH:
        return bind_foreach(binder, node);
    case NODE_DELETE:
        return bind_delete(binder, node);
    default:
        examine(binder, node);
        NODE_EACH_CHILD (place, node)
            bind_node(binder, *place);
    }
}

void bind_code(struct elaboration *elaboration, struct body *body, struct node *node)
{
    struct binder binder = {elaboration, body};
    bind_node(&binder, node);
    while (elaboration->functions_bound < elaboration->reached.count && !elaboration->overflowed) {
        binder.body = elaboration->reached.items[elaboration->functions_bound++];
        enter_body(elaboration, binder.body);
        bind_node(&binder, *binder.body->root);
        if (binder.body->function->embedded)
            bind_embedded(&binder, binder.body->function->embedded);
    }
    enter_body(elaboration, body);
}
