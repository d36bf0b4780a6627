/* Lets the type of a target value follow it through variables, arguments and results, so that `->`
   works on them. A place that is given two types has none. */
#include "translator/semantics/elaboration.h"
#include "translator/semantics/target_values.h"

static const char conflict_marker;
#define CONFLICT ((const struct type_detail *)&conflict_marker)

struct propagation {
    struct body *body;
    bool changed;
};

static const struct type_detail *join(const struct type_detail *first,
                                      const struct type_detail *second)
{
    if (!first || !second || first == second)
        return first ? first : second;
    return first != CONFLICT && second != CONFLICT && values_same_detail(first, second) ? first
                                                                                        : CONFLICT;
}

static const struct type_detail *find_detail(const struct node *node)
{
    const struct type_detail *detail = node->detail;
    const struct variable *variable = variable_of(node);
    if (detail || variable)
        return detail ? detail : variable->detail;
    if (node->kind == NODE_TERNARY)
        return join(find_detail(node->then), find_detail(node->otherwise));
    if (node->kind == NODE_ASSIGN && node->operation == OPERATOR_NONE)
        return find_detail(node->right);
    if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            detail = join(detail, (*callee)->detail);
    return detail;
}

const struct type_detail *detail_of(const struct node *node)
{
    const struct type_detail *detail = find_detail(node);
    return detail == CONFLICT ? NULL : detail;
}

static void flow(struct propagation *propagation, const struct type_detail **place,
                 const struct node *value)
{
    const struct type_detail *joined = join(*place, find_detail(value));
    propagation->changed |= joined != *place;
    *place = joined;
}

static bool propagate_node(struct node *node, void *data)
{
    struct propagation *propagation = data;
    if (node->kind == NODE_ASSIGN && node->operation == OPERATOR_NONE && variable_of(node->left))
        flow(propagation, &variable_of(node->left)->detail, node->right);
    else if (node->kind == NODE_FOREACH && node->value)
        flow(propagation, &node->value->variable->detail, node->base);
    else if (node->kind == NODE_RETURN && node->operand && propagation->body->function)
        flow(propagation, &propagation->body->function->detail, node->operand);
    else if (node->kind == NODE_CALL)
        VECTOR_EACH (callee, &node->callees)
            for (size_t index = 0; index < node->items.count; index++)
                flow(propagation, &(*callee)->parameters.items[index]->detail,
                     node->items.items[index]);
    return true;
}

void propagate_details(struct elaboration *elaboration)
{
    struct propagation propagation = {.changed = true};
    find_live_bodies(elaboration);
    for (bool forward = true; propagation.changed; forward = !forward) {
        propagation.changed = false;
        size_t count = elaboration->live.count;
        for (size_t index = 0; index < count; index++) {
            propagation.body = elaboration->live.items[forward ? index : count - 1 - index];
            node_walk(*propagation.body->root, propagate_node, &propagation);
        }
    }
}

/* A second type can reach a variable after a `->` has relied on its first. */
void check_details(struct elaboration *elaboration)
{
    if (elaboration->dereferenced.count)
        propagate_details(elaboration);
    VECTOR_EACH (operand, &elaboration->dereferenced)
        if (find_detail(*operand) == CONFLICT)
            report_error(elaboration->diagnostics, (*operand)->span,
                         "this holds pointers to more than one type; say which with @cast");
}
