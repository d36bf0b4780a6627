/* Writes the inferred types into variables, functions and nodes, and reports those that are needed
   but unknown. Also records what each statistic must gather. */
#include "translator/semantics/elaboration.h"
#include <string.h>

struct typing {
    struct elaboration *elaboration;
    const struct body *body;
};

#define refuse(typing, node, ...)                                                                  \
    report_error((typing)->elaboration->diagnostics, (node)->span, __VA_ARGS__)

static void settle(struct typing *typing, struct node *node, bool is_used);

void settle_variable(struct variable *variable)
{
    variable->type = cell_type(&variable->facts->value);
    for (unsigned index = 0; index < variable->key_count; index++)
        variable->key_types[index] = cell_type(&variable->facts->keys[index]);
}

static void check_variable(struct typing *typing, struct variable *variable,
                           struct source_span span)
{
    struct diagnostics *diagnostics = typing->elaboration->diagnostics;
    struct variable_facts *facts = variable->facts;
    if (facts->is_mentioned)
        return;
    facts->is_mentioned = true;
    settle_variable(variable);
    unsigned key = 0;
    while (key < variable->key_count &&
           (variable->key_types[key] == TYPE_LONG || variable->key_types[key] == TYPE_STRING))
        key++;
    if (variable->type == TYPE_STATISTIC && variable->scope != VARIABLE_GLOBAL)
        report_error(diagnostics, span, "'%s' is used as a statistic, and only a global can be one",
                     variable->name);
    else if (!variable->type && cell_is_news(&facts->value))
        report_error(diagnostics, span,
                     "cannot tell the type of '%s': nothing gives it a number or a string",
                     variable->name);
    else if (key < variable->key_count && cell_is_news(&facts->keys[key]))
        report_error(diagnostics, span,
                     variable->key_types[key] ? "key %u of '%s' cannot be a statistic"
                                              : "cannot tell the type of key %u of '%s'",
                     key + 1, variable->name);
    else if (variable->type && !facts->shape && (variable->size || variable->wraps))
        report_error(diagnostics, span, "cannot tell the keys of '%s'", variable->name);
}

/* A variable or an element, where it may be a statistic. */
static void settle_place(struct typing *typing, struct node *node)
{
    struct variable *variable = variable_of(node);
    if (!variable)
        return settle(typing, node, true);
    check_variable(typing, variable, node->span);
    node->type = variable->type;
    if (node->kind == NODE_INDEX)
        node->base->type = variable->type;
    VECTOR_EACH (key, &node->items)
        settle(typing, *key, true);
}

/* False, with a report, if an earlier use asked for something else. */
static bool agree(struct typing *typing, const struct source_span **first, bool same,
                  const struct node *node, const char *what)
{
    if (!*first)
        *first = &node->span;
    else if (!same) {
        struct diagnostics *diagnostics = typing->elaboration->diagnostics;
        struct diagnostic *error =
            diagnostic_new(diagnostics, node->span, "the statistic '%s' can have only one %s",
                           variable_of(node->operand)->name, what);
        diagnostic_note(error, **first, "another is asked for here");
        diagnostic_report(diagnostics, error);
        return false;
    }
    return true;
}

static void record_histogram(struct typing *typing, const struct node *node,
                             struct variable *variable)
{
    const struct histogram *wanted = &node->histogram, *known = &variable->histogram;
    if (wanted->kind == HISTOGRAM_LINEAR) {
        if (wanted->step <= 0)
            refuse(typing, node, "the step of a histogram must be above 0");
        else if (wanted->high < wanted->low)
            refuse(typing, node, "the high end of this histogram is below its low end");
        else if (((uint64_t)wanted->high - wanted->low) / wanted->step >= BUCKETS_MAX)
            refuse(typing, node, "a histogram can have at most %d buckets", BUCKETS_MAX);
    }
    bool same = wanted->kind == known->kind && wanted->low == known->low &&
                wanted->high == known->high && wanted->step == known->step;
    if (agree(typing, &variable->facts->histogram, same, node, "kind of histogram"))
        variable->histogram = *wanted;
}

static void record_extractor(struct typing *typing, const struct node *node,
                             struct variable *variable)
{
    enum {
        SHIFT_MAX = 62
    };
    variable->extractors |= 1U << node->extractor;
    if (node->extractor != EXTRACTOR_VARIANCE)
        return;
    if (node->number < 0 || node->number > SHIFT_MAX)
        refuse(typing, node, "the shift of @variance must be from 0 to %d", SHIFT_MAX);
    else if (agree(typing, &variable->facts->variance, variable->variance_shift == node->number,
                   node, "shift for @variance"))
        variable->variance_shift = (int)node->number;
}

static void settle_statistic(struct typing *typing, struct node *node)
{
    struct variable *variable = variable_of(node->operand);
    if (!variable)
        return refuse(typing, node->operand,
                      "expected a statistic: a global or an array's element");
    settle_place(typing, node->operand);
    VECTOR_EACH (item, &node->items)
        settle(typing, *item, true);
    if (node->kind == NODE_HISTOGRAM)
        record_histogram(typing, node, variable);
    else
        record_extractor(typing, node, variable);
}

/* Rows of one name are merged, so they must be of one metric. */
static void check_export(struct typing *typing, const struct node *node)
{
    static const char owner;
    const struct exported *metric = node->exported;
    void **slot = scoped_slot(typing->elaboration, &owner, metric->name);
    const struct node *first = *slot = *slot ?: (void *)node;
    if (first->exported->kind == metric->kind &&
        strcmp(first->exported->labels, metric->labels) == 0 &&
        strcmp(first->exported->unit, metric->unit) == 0)
        return;
    struct diagnostics *diagnostics = typing->elaboration->diagnostics;
    struct diagnostic *error = diagnostic_new(
        diagnostics, node->span, "the metric '%s' must always have the same kind, labels and unit",
        metric->name);
    diagnostic_note(error, first->span, "it is first exported here");
    diagnostic_report(diagnostics, error);
}

static void settle_export(struct typing *typing, struct node *node)
{
    struct variable *variable = variable_of(node->operand);
    check_export(typing, node);
    settle_place(typing, node->operand);
    VECTOR_EACH (key, &node->items)
        settle(typing, *key, true);
    if (variable && node->exported->kind == PTAP_METRIC_HISTOGRAM)
        variable->extractors |= 1U << EXTRACTOR_PERCENTILE;
    else if (node->exported->kind == PTAP_METRIC_HISTOGRAM)
        refuse(typing, node->operand, "expected a statistic: a global or an array's element");
}

static void settle_embedded(struct typing *typing, const struct embedded *embedded)
{
    VECTOR_EACH (global, &embedded->globals) {
        check_variable(typing, *global, embedded->span);
        if ((*global)->type == TYPE_STATISTIC)
            refuse(typing, embedded, "embedded C cannot use the statistic '%s'", (*global)->name);
    }
}

static void settle_children(struct typing *typing, struct node *node)
{
    bool keyed = node->kind == NODE_IN || node->kind == NODE_FOREACH;
    bool stores = node_is_update(node) || node->kind == NODE_DELETE;
    NODE_EACH_CHILD (place, node) {
        bool is_void =
            node->kind == NODE_EXPRESSION || (node->kind == NODE_FOR && place != &node->condition);
        if (place == &node->base && (keyed || stores))
            settle_place(typing, *place);
        else
            settle(typing, *place, !is_void);
    }
}

static enum type type_of(const struct node *node)
{
    switch (node->kind) {
    case NODE_STRING:
        return TYPE_STRING;
    case NODE_ASSIGN:
        return node->right->type;
    case NODE_TERNARY:
        return node->then->type;
    case NODE_BINARY:
        return node->operation == OPERATOR_CONCATENATE ? TYPE_STRING : TYPE_LONG;
    case NODE_CALL:
        return cell_type(&node->callees.items[0]->facts->result);
    case NODE_PRINT:
        return node->print.to_string ? TYPE_STRING : TYPE_LONG;
    case NODE_EMBEDDED:
        return node->embedded->string ? TYPE_STRING : TYPE_LONG;
    case NODE_WILDCARD:
    case NODE_HISTOGRAM:
        return TYPE_NONE;
    default:
        return node->kind < NODE_BLOCK ? TYPE_LONG : TYPE_NONE;
    }
}

static void check_value(struct typing *typing, const struct node *node, bool is_used)
{
    const struct function *function = typing->body->function;
    if (node->kind == NODE_CALL && is_used && !node->type)
        refuse(typing, node, "the function '%s' returns no value, or none of a known type",
               node->name);
    if (variable_of(node) && node->type == TYPE_STATISTIC &&
        variable_of(node)->scope == VARIABLE_GLOBAL)
        refuse(typing, node,
               "the statistic '%s' has no value of its own; read it with @count, "
               "@sum, @min, @max, @avg or a histogram",
               variable_of(node)->name);
    if (node->kind == NODE_RETURN && !node->operand && function && function->type)
        refuse(typing, node, "this 'return' needs a value: '%s' returns a %s", function->name,
               type_text(function->type));
}

static void settle(struct typing *typing, struct node *node, bool is_used)
{
    if (variable_of(node)) {
        settle_place(typing, node);
        return check_value(typing, node, is_used);
    }
    if (node->kind == NODE_EXTRACT || node->kind == NODE_HISTOGRAM)
        settle_statistic(typing, node);
    else if (node->kind == NODE_EXPORT)
        settle_export(typing, node);
    else if (node->kind == NODE_EMBEDDED)
        settle_embedded(typing, node->embedded);
    else
        settle_children(typing, node);
    struct variable *array = node->kind == NODE_FOREACH ? variable_of(node->base) : NULL;
    if (array && array->type == TYPE_STATISTIC && node->sort.direction && !node->sort.column)
        array->extractors |= 1U << (node->sort.extractor ? node->sort.extractor : EXTRACTOR_COUNT);
    node->type = type_of(node);
    check_value(typing, node, is_used);
}

void settle_types(struct elaboration *elaboration)
{
    struct typing typing = {.elaboration = elaboration};
    VECTOR_EACH (place, &elaboration->live) {
        struct body *body = *place;
        struct function *function = body->function;
        typing.body = body;
        enter_body(elaboration, body);
        if (function) {
            function->type = cell_type(&body->result);
            VECTOR_EACH (parameter, &function->parameters)
                check_variable(&typing, *parameter, (*parameter)->span);
        }
        if (function && function->embedded)
            settle_embedded(&typing, function->embedded);
        else
            settle(&typing, *body->root, true);
    }
    enter_body(elaboration, NULL);
    VECTOR_EACH (global, &elaboration->program->globals) {
        bool is_users = (*global)->script->source->kind == SOURCE_USER;
        bool is_settable =
            !(*global)->key_count && (*global)->facts->shape && cell_type(&(*global)->facts->value);
        if ((is_users && is_settable) || setting_of(elaboration, *global))
            check_variable(&typing, *global, (*global)->span);
    }
}
