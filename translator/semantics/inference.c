/* Type inference in one walk. Each variable, key and result has a cell, and each use joins the
   cells that must agree (union-find). A set remembers what gave it its type, so a conflict can name
   both places. */
#include "translator/semantics/elaboration.h"

struct inference {
    struct elaboration *elaboration;
    struct body *body;
};

static struct cell *infer(struct inference *inference, struct node *node);

static struct cell *find_root(struct cell *cell)
{
    for (; cell->parent; cell = cell->parent)
        if (cell->parent->parent)
            cell->parent = cell->parent->parent;
    return cell;
}

enum type cell_type(struct cell *cell)
{
    return find_root(cell)->type;
}

bool cell_is_news(struct cell *cell)
{
    struct cell *root = find_root(cell);
    bool is_news = !root->is_reported;
    root->is_reported = true;
    return is_news;
}

static struct cell *new_cell(struct inference *inference, enum type type, const struct node *node)
{
    struct cell *cell = ARENA_NEW(inference->elaboration->arena, struct cell);
    *cell = (struct cell){.type = type, .evidence = &node->span};
    return cell;
}

static const char *type_phrase(enum type type)
{
    static const char *const phrases[] = {"unknown", "a long", "a string", "a statistic"};
    return phrases[type];
}

static const char *subject_of(struct arena *arena, const struct node *node)
{
    if (node->kind == NODE_VARIABLE)
        return arena_format(arena, "'%s'", node->name);
    if (variable_of(node))
        return arena_format(arena, "an element of '%s'", node->base->name);
    return node->kind == NODE_CALL ? arena_format(arena, "the result of '%s'", node->name) : "this";
}

static bool is_at(const struct source_span *evidence, const struct node *node)
{
    return evidence->source == node->span.source && evidence->line == node->span.line &&
           evidence->column == node->span.column;
}

static void report_conflict(struct inference *inference, const struct cell *wanted,
                            const struct cell *found, const struct node *node)
{
    struct elaboration *elaboration = inference->elaboration;
    const char *subject = subject_of(elaboration->arena, node);
    struct diagnostic *error = diagnostic_new(
        elaboration->diagnostics, node->span, "type mismatch: %s is %s, where %s is needed",
        subject, type_phrase(found->type), type_phrase(wanted->type));
    if (!is_at(found->evidence, node))
        diagnostic_note(error, *found->evidence, "it is %s because of this",
                        type_phrase(found->type));
    if (!is_at(wanted->evidence, node))
        diagnostic_note(error, *wanted->evidence, "%s is needed because of this",
                        type_phrase(wanted->type));
    if (found->type == TYPE_STATISTIC)
        diagnostic_note(error, NOWHERE, "@count, @sum, @min, @max and @avg read a statistic");
    diagnostic_report(elaboration->diagnostics, error);
}

/* `found` is the cell of `node`. */
static void unify(struct inference *inference, struct cell *wanted, struct cell *found,
                  const struct node *node)
{
    wanted = find_root(wanted);
    found = find_root(found);
    if (wanted == found)
        return;
    if (!wanted->type)
        wanted->parent = found;
    else if (!found->type)
        found->parent = wanted;
    else if (wanted->type != found->type)
        report_conflict(inference, wanted, found, node);
}

static void require_cell(struct inference *inference, struct cell *wanted, struct node *node)
{
    unify(inference, wanted, infer(inference, node), node);
}

/* `user` is what needs the type. */
static void require(struct inference *inference, enum type type, struct node *node,
                    const struct node *user)
{
    if (!node)
        return;
    struct cell *found = find_root(infer(inference, node));
    struct cell wanted = {.type = type, .evidence = &user->span};
    if (!found->type)
        *found = wanted;
    else if (found->type != type)
        report_conflict(inference, &wanted, found, node);
}

/* Returns the cell of the values of an array or a histogram. */
static struct cell *infer_keys(struct inference *inference, struct node *base,
                               const node_list *keys)
{
    struct cell *value = infer(inference, base);
    const struct variable *array = variable_of(base);
    for (size_t index = 0; index < keys->count; index++) {
        if (!array)
            require(inference, TYPE_LONG, keys->items[index], base);
        else if (index < array->key_count)
            require_cell(inference, &array->facts->keys[index], keys->items[index]);
    }
    return array ? value : new_cell(inference, TYPE_LONG, base);
}

static struct cell *infer_operation(struct inference *inference, struct node *node)
{
    enum operator_kind operation = node->operation;
    if (operation == OPERATOR_NONE || operator_compares(operation)) {
        struct cell *left = infer(inference, node->left);
        require_cell(inference, left, node->right);
        return operation == OPERATOR_NONE ? left : new_cell(inference, TYPE_LONG, node);
    }
    enum type type = operation == OPERATOR_CONCATENATE ? TYPE_STRING : TYPE_LONG;
    require(inference, operation == OPERATOR_SAMPLE ? TYPE_STATISTIC : type, node->left, node);
    require(inference, type, node->right, node);
    return new_cell(inference, type, node);
}

static struct cell *infer_call(struct inference *inference, struct node *call)
{
    struct cell *result = new_cell(inference, TYPE_NONE, call);
    for (size_t index = 0; index < call->items.count; index++) {
        struct node *argument = call->items.items[index];
        struct cell *found = infer(inference, argument);
        VECTOR_EACH (callee, &call->callees)
            unify(inference, &(*callee)->parameters.items[index]->facts->value, found, argument);
    }
    VECTOR_EACH (callee, &call->callees)
        unify(inference, result, &(*callee)->facts->result, call);
    return result;
}

static void infer_formatted(struct inference *inference, struct node *node)
{
    const struct format *format = node->print.format;
    size_t wanted = format->argument_count, given = node->items.count;
    if (wanted != given) {
        report_error(inference->elaboration->diagnostics, node->span,
                     "the format of %s() takes %zu value%s, but %zu %s given", node->name, wanted,
                     wanted == 1 ? "" : "s", given, given == 1 ? "is" : "are");
        return;
    }
    struct node **argument = node->items.items;
    VECTOR_EACH (piece, &format->pieces) {
        if (piece->width == FORMAT_STAR)
            require(inference, TYPE_LONG, *argument++, node);
        if (piece->precision == FORMAT_STAR)
            require(inference, TYPE_LONG, *argument++, node);
        if (piece->conversion)
            require(inference, piece->conversion == 's' ? TYPE_STRING : TYPE_LONG, *argument++,
                    node);
    }
}

static void infer_children(struct inference *inference, struct node *node)
{
    NODE_EACH_CHILD (place, node)
        infer(inference, *place);
}

static struct cell *infer_export(struct inference *inference, struct node *node)
{
    enum ptap_metric_kind kind = node->exported->kind;
    require(inference,
            kind == PTAP_METRIC_HISTOGRAM ? TYPE_STATISTIC
            : kind == PTAP_METRIC_NOTE    ? TYPE_STRING
                                          : TYPE_LONG,
            node->operand, node);
    VECTOR_EACH (key, &node->items)
        infer(inference, *key);
    return new_cell(inference, TYPE_LONG, node);
}

static void infer_foreach(struct inference *inference, struct node *node)
{
    struct cell *value = infer_keys(inference, node->base, &node->keys->items);
    if (node->items.count)
        infer_keys(inference, node->base, &node->items);
    if (node->value)
        require_cell(inference, value, node->value);
    if (node->sort.extractor)
        require(inference, TYPE_STATISTIC, node->base, node);
    require(inference, TYPE_LONG, node->limit, node);
    infer(inference, node->body);
}

static void infer_statement(struct inference *inference, struct node *node)
{
    switch (node->kind) {
    case NODE_IF:
    case NODE_FOR:
        if (node->kind == NODE_FOR)
            infer(inference, node->initial);
        require(inference, TYPE_LONG, node->condition, node);
        infer(inference, node->body);
        infer(inference, node->kind == NODE_FOR ? node->step : node->otherwise);
        return;
    case NODE_FOREACH:
        return infer_foreach(inference, node);
    case NODE_TRY:
        infer(inference, node->body);
        require(inference, TYPE_STRING, node->value, node);
        infer(inference, node->otherwise);
        return;
    case NODE_RETURN:
        if (node->operand)
            require_cell(inference, &inference->body->result, node->operand);
        return;
    default:
        return infer_children(inference, node);
    }
}

/* NULL for a statement. */
static struct cell *infer(struct inference *inference, struct node *node)
{
    if (!node)
        return NULL;
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_STRING:
        return new_cell(inference, node->kind == NODE_NUMBER ? TYPE_LONG : TYPE_STRING, node);
    case NODE_VARIABLE:
        return &node->variable->facts->value;
    case NODE_INDEX:
        return infer_keys(inference, node->base, &node->items);
    case NODE_IN:
        infer_keys(inference, node->base, &node->items);
        return new_cell(inference, TYPE_LONG, node);
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_ASSIGN:
    case NODE_PREFIX:
    case NODE_POSTFIX:
        return infer_operation(inference, node);
    case NODE_TERNARY: {
        require(inference, TYPE_LONG, node->condition, node);
        struct cell *result = infer(inference, node->then);
        require_cell(inference, result, node->otherwise);
        return result;
    }
    case NODE_MATCH:
        require(inference, TYPE_STRING, node->operand, node);
        return new_cell(inference, TYPE_LONG, node);
    case NODE_CALL:
        return infer_call(inference, node);
    case NODE_PRINT:
        if (node->print.format)
            infer_formatted(inference, node);
        else
            infer_children(inference, node);
        return new_cell(inference, node->print.to_string ? TYPE_STRING : TYPE_LONG, node);
    case NODE_EXTRACT:
    case NODE_HISTOGRAM:
        require(inference, TYPE_STATISTIC, node->operand, node);
        VECTOR_EACH (item, &node->items)
            require(inference, TYPE_LONG, *item, node);
        return new_cell(inference, TYPE_LONG, node);
    case NODE_EXPORT:
        return infer_export(inference, node);
    case NODE_EMBEDDED:
        return new_cell(inference, node->embedded->string ? TYPE_STRING : TYPE_LONG, node);
    default:
        infer_statement(inference, node);
        return node->kind < NODE_BLOCK ? new_cell(inference, TYPE_NONE, node) : NULL;
    }
}

void infer_body(struct elaboration *elaboration, struct body *body)
{
    struct inference inference = {elaboration, body};
    enter_body(elaboration, body);
    if (body->locals)
        infer(&inference, *body->root);
    else
        require(&inference, TYPE_LONG, *body->root, *body->root);
}

/* A global that only -G assigns takes the type of that value. */
static void infer_from_setting(const struct elaboration *elaboration, struct variable *global)
{
    const char *value = setting_of(elaboration, global);
    struct cell *root = find_root(&global->facts->value);
    if (!value || root->type || global->key_count)
        return;
    char *end;
    (void)strtoull(value, &end, 0);
    *root =
        (struct cell){.type = *value && !*end ? TYPE_LONG : TYPE_STRING, .evidence = &global->span};
}

void infer_types(struct elaboration *elaboration)
{
    VECTOR_EACH (body, &elaboration->live)
        infer_body(elaboration, *body);
    VECTOR_EACH (global, &elaboration->program->globals)
        infer_from_setting(elaboration, *global);
}
