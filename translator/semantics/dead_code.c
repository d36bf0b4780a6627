/* Removes code that has no effect: stores to variables that nothing reads, values that nothing
   uses and, when folding, branches that cannot run. Blocks are taken backwards and the counts of
   reads kept up, so a chain of dead stores goes in one round. */
#include "translator/semantics/elaboration.h"

struct pruner {
    struct elaboration *elaboration;
    bool fold;
    bool keeps; /* -u: stores, calls and loops stay */
    bool changed;
};

static void prune_statement(struct pruner *pruner, struct node **place);

/* Whether the node itself, apart from its children and from stores, does something. */
static bool acts(const struct node *node)
{
    if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            if (!(*callee)->facts->is_pure)
                return true;
    return (node->kind == NODE_PRINT && !node->print.to_string) || node->kind == NODE_MATCH ||
           node->kind == NODE_EXPORT || (node->kind == NODE_EMBEDDED && !node->embedded->pure) ||
           node->kind == NODE_NEXT;
}

static bool find_effect(struct node *node, void *data)
{
    *(bool *)data |= acts(node) || node_is_update(node);
    return !*(bool *)data;
}

static bool is_pure(struct node *expression)
{
    bool has_effect = false;
    node_walk(expression, find_effect, &has_effect);
    return !has_effect;
}

static bool find_outer_effect(struct node *node, void *data)
{
    *(bool *)data |= acts(node) || (node_is_update(node) && !variable_of(node->left));
    return !*(bool *)data;
}

static void find_global_write(struct variable *variable, enum use use, struct source_span span,
                              void *data)
{
    (void)span;
    *(bool *)data |= variable->scope == VARIABLE_GLOBAL && use != USE_READ;
}

/* Functions that call each other are pure if none of them does anything else. */
static void find_purity(const struct pruner *pruner, struct body *const *bodies, size_t count)
{
    bool has_effect = pruner->keeps;
    for (size_t index = 0; index < count; index++)
        bodies[index]->is_pure = true;
    for (size_t index = 0; index < count && bodies[index]->function; index++) {
        const struct function *function = bodies[index]->function;
        has_effect |= function->has_next || (function->embedded && !function->embedded->pure);
        node_walk(function->body, find_outer_effect, &has_effect);
        each_use_in_body(bodies[index], find_global_write, &has_effect);
    }
    for (size_t index = 0; index < count; index++)
        bodies[index]->is_pure = !has_effect;
}

static bool is_empty(const struct node *statement)
{
    return !statement || (statement->kind == NODE_BLOCK && !statement->items.count);
}

static struct node *nothing(struct pruner *pruner, const struct node *replaced)
{
    pruner->changed = true;
    return node_new(pruner->elaboration->arena, NODE_BLOCK, replaced->span);
}

/* The script's own globals can also be printed at the end, or looked at from outside. */
static bool is_observed(const struct variable *variable)
{
    return variable->facts->reads || variable->facts->updates ||
           (variable->scope == VARIABLE_GLOBAL && variable->script->source->kind == SOURCE_USER);
}

static bool is_dead_store(struct pruner *pruner, struct node *node)
{
    const struct variable *variable = node->kind == NODE_ASSIGN ? variable_of(node->left) : NULL;
    bool is_plain = node->operation == OPERATOR_NONE || node->operation == OPERATOR_SAMPLE;
    if (!variable || pruner->keeps || is_observed(variable) || !is_plain || !is_pure(node->left))
        return false;
    if (is_users_code(node) && !pruner->fold)
        report_warning(pruner->elaboration->diagnostics, node->left->span,
                       "'%s' is never read, so this assignment is dropped", variable->name);
    return true;
}

/* Whether the operand alone gives the result: a 0 in `*`, `&` or `&&`, or a true one in `||`. */
static bool absorbs(enum operator_kind operation, const struct node *operand)
{
    int64_t value;
    bool by_zero = operation == OPERATOR_AND || operation == OPERATOR_BIT_AND ||
                   operation == OPERATOR_MULTIPLY;
    return (by_zero || operation == OPERATOR_OR) && constant_value(operand, &value) &&
           by_zero == !value;
}

static bool fold_absorbed(struct pruner *pruner, struct node **place)
{
    struct node *node = *place;
    if (node->kind != NODE_BINARY ||
        (!absorbs(node->operation, node->right) && !absorbs(node->operation, node->left)) ||
        !is_pure(node))
        return false;
    *place = node_number(pruner->elaboration->arena, node->operation == OPERATOR_OR, node->span);
    return true;
}

static void prune_expression(struct pruner *pruner, struct node **place)
{
    if (!*place)
        return;
    while (is_dead_store(pruner, *place)) {
        forget_uses((*place)->left, false);
        variable_of((*place)->left)->facts->reads = 0;
        *place = (*place)->right;
        pruner->changed = true;
    }
    struct node *node = *place;
    NODE_EACH_CHILD (child, node)
        prune_expression(pruner, child);
    if (pruner->fold && (fold_branch(pruner->elaboration, place) || fold_absorbed(pruner, place)))
        pruner->changed = true;
}

static struct node *effects_of(struct pruner *pruner, struct node *expression);

static struct node *effects_of_branch(struct pruner *pruner, struct node *node)
{
    bool inverted = node->kind == NODE_BINARY && node->operation == OPERATOR_OR;
    struct node *branch = node_new(pruner->elaboration->arena, NODE_IF, node->span);
    branch->condition = node->condition;
    branch->then = inverted ? nothing(pruner, node) : effects_of(pruner, node->then);
    if (inverted || node->otherwise)
        branch->otherwise = effects_of(pruner, inverted ? node->right : node->otherwise);
    return branch;
}

/* A statement that does what the expression does, without computing its value. */
static struct node *effects_of(struct pruner *pruner, struct node *expression)
{
    struct arena *arena = pruner->elaboration->arena;
    if (acts(expression) || node_is_update(expression)) {
        struct node *statement = node_new(arena, NODE_EXPRESSION, expression->span);
        statement->operand = expression;
        return statement;
    }
    if (expression->kind == NODE_TERNARY ||
        (expression->kind == NODE_BINARY &&
         (expression->operation == OPERATOR_AND || expression->operation == OPERATOR_OR)))
        return effects_of_branch(pruner, expression);
    struct node *block = nothing(pruner, expression);
    if (expression->kind == NODE_VARIABLE || expression->kind == NODE_EMBEDDED)
        forget_uses(expression, false);
    NODE_EACH_CHILD (child, expression) {
        struct node *part = effects_of(pruner, *child);
        if (!is_empty(part))
            VECTOR_PUSH_IN(arena, &block->items, part);
    }
    return block;
}

static void prune_expression_statement(struct pruner *pruner, struct node **place)
{
    struct node *statement = *place;
    if (!pruner->keeps && is_users_code(statement) && !statement->is_examined &&
        is_pure(statement->operand))
        report_warning(pruner->elaboration->diagnostics, statement->span,
                       "this expression has no effect");
    statement->is_examined = true;
    prune_expression(pruner, &statement->operand);
    if (acts(statement->operand) || node_is_update(statement->operand))
        return;
    *place = effects_of(pruner, statement->operand);
    pruner->changed = true;
}

static bool leaves(const struct node *statement)
{
    return statement->kind == NODE_RETURN || statement->kind == NODE_NEXT ||
           statement->kind == NODE_BREAK || statement->kind == NODE_CONTINUE;
}

static void prune_block(struct pruner *pruner, struct node *block)
{
    node_list *statements = &block->items;
    for (size_t index = statements->count; index--;)
        prune_statement(pruner, &statements->items[index]);
    size_t kept = 0;
    VECTOR_EACH (statement, statements) {
        if (pruner->fold && kept && leaves(statements->items[kept - 1])) {
            pruner->changed = true;
            break;
        }
        bool is_wrapped = (*statement)->kind == NODE_BLOCK && (*statement)->items.count == 1;
        if (!is_empty(*statement))
            statements->items[kept++] = is_wrapped ? (*statement)->items.items[0] : *statement;
    }
    statements->count = kept;
}

static void prune_if(struct pruner *pruner, struct node **place)
{
    struct node *node = *place;
    prune_statement(pruner, &node->otherwise);
    prune_statement(pruner, &node->then);
    prune_expression(pruner, &node->condition);
    if (is_empty(node->otherwise))
        node->otherwise = NULL;
    if (is_empty(node->then) && !node->otherwise)
        *place = effects_of(pruner, node->condition);
    else if (pruner->fold)
        fold_branch(pruner->elaboration, place);
    pruner->changed |= *place != node;
}

static void prune_clause(struct pruner *pruner, struct node **place)
{
    prune_expression(pruner, place);
    if (*place && is_pure(*place)) {
        forget_uses(*place, true);
        *place = NULL;
        pruner->changed = true;
    }
}

static void prune_for(struct pruner *pruner, struct node **place)
{
    struct node *node = *place;
    int64_t value;
    prune_clause(pruner, &node->step);
    prune_statement(pruner, &node->body);
    prune_expression(pruner, &node->condition);
    prune_clause(pruner, &node->initial);
    bool never_runs =
        pruner->fold && node->condition && constant_value(node->condition, &value) && !value;
    if (never_runs ||
        (!pruner->keeps && is_empty(node->body) && !node->step && is_pure(node->condition))) {
        *place = node->initial ? effects_of(pruner, node->initial) : nothing(pruner, node);
        pruner->changed = true;
    }
}

static void prune_foreach(struct pruner *pruner, struct node **place)
{
    struct node *node = *place;
    prune_statement(pruner, &node->body);
    prune_expression(pruner, &node->limit);
    VECTOR_EACH (key, &node->items)
        prune_expression(pruner, key);
    /* A loop over an array that nothing fills stays, for its unknown types to be reported. */
    const struct variable *array = variable_of(node->base);
    bool is_unfilled = array && !array->facts->writes;
    bool needed = pruner->keeps || (is_unfilled && is_users_code(node)) || !is_empty(node->body) ||
                  !is_pure(node) || (node->value && is_observed(node->value->variable));
    VECTOR_EACH (key, &node->keys->items)
        needed |= is_observed((*key)->variable);
    if (!needed)
        *place = nothing(pruner, node);
}

static void prune_statement(struct pruner *pruner, struct node **place)
{
    struct node *node = *place;
    if (!node)
        return;
    switch (node->kind) {
    case NODE_BLOCK:
        return prune_block(pruner, node);
    case NODE_EXPRESSION:
        return prune_expression_statement(pruner, place);
    case NODE_IF:
        return prune_if(pruner, place);
    case NODE_FOR:
        return prune_for(pruner, place);
    case NODE_FOREACH:
        return prune_foreach(pruner, place);
    case NODE_TRY:
        prune_statement(pruner, &node->otherwise);
        prune_statement(pruner, &node->body);
        if (is_empty(node->body))
            *place = nothing(pruner, node);
        return;
    default:
        return prune_expression(pruner, &node->operand);
    }
}

static void prune_component(struct pruner *pruner, struct body *const *bodies, size_t count)
{
    find_purity(pruner, bodies, count);
    for (size_t index = 0; index < count; index++) {
        if (bodies[index]->locals)
            prune_statement(pruner, bodies[index]->root);
        else
            prune_expression(pruner, bodies[index]->root);
    }
    find_purity(pruner, bodies, count);
}

void remove_dead_code(struct elaboration *elaboration, bool fold)
{
    /* Only a long chain of dead stores that runs backwards needs more; its rest is harmless. */
    enum {
        ROUNDS_MAX = 50
    };
    struct pruner pruner = {elaboration, fold, elaboration->translation->options->unoptimized,
                            true};
    enter_body(elaboration, NULL);
    for (int round = 0; pruner.changed && round < ROUNDS_MAX; round++) {
        pruner.changed = false;
        count_uses(elaboration);
        for (size_t first = 0, count; first < elaboration->live.count; first += count) {
            count = component_size(elaboration, first);
            prune_component(&pruner, elaboration->live.items + first, count);
        }
        find_live_bodies(elaboration);
    }
}
