/* Evaluates constant conditions, to find the branches that cannot run. Arithmetic itself is left to
   the C compiler. */
#include "translator/semantics/elaboration.h"

#include <string.h>

/* Operations that can fail at run time, or depend on the width of a shift, are not evaluated. */
static bool calculate(enum operator_kind operation, int64_t left, int64_t right, int64_t *value)
{
    uint64_t first = left, second = right;
    switch (operation) {
    case OPERATOR_ADD:
        *value = first + second;
        return true;
    case OPERATOR_SUBTRACT:
        *value = first - second;
        return true;
    case OPERATOR_MULTIPLY:
        *value = first * second;
        return true;
    case OPERATOR_DIVIDE:
    case OPERATOR_REMAINDER:
        *value = right <= 0 ? 0 : operation == OPERATOR_DIVIDE ? left / right : left % right;
        return right > 0;
    case OPERATOR_SHIFT_LEFT:
        *value = first << (second & 63);
        return second < 64;
    case OPERATOR_SHIFT_RIGHT:
        *value = left >> (second & 63);
        return second < 64;
    case OPERATOR_BIT_AND:
        *value = left & right;
        return true;
    case OPERATOR_BIT_OR:
        *value = left | right;
        return true;
    case OPERATOR_BIT_XOR:
        *value = left ^ right;
        return true;
    case OPERATOR_AND:
    case OPERATOR_OR:
        *value = right != 0;
        return true;
    default:
        *value = operator_accepts_order(operation, (left > right) - (left < right));
        return operator_compares(operation);
    }
}

static bool decides(const struct node *node, int64_t left)
{
    return node->operation == (left ? OPERATOR_OR : OPERATOR_AND);
}

static bool constant_binary(const struct node *node, int64_t *value)
{
    int64_t left, right;
    if (node->left->kind == NODE_STRING && node->right->kind == NODE_STRING) {
        *value = operator_accepts_order(node->operation,
                                        strcmp(node->left->string, node->right->string));
        return node->operation == OPERATOR_EQUAL || node->operation == OPERATOR_UNEQUAL;
    }
    if (!constant_value(node->left, &left))
        return false;
    *value = left != 0;
    return decides(node, left) ||
           (constant_value(node->right, &right) && calculate(node->operation, left, right, value));
}

bool constant_value(const struct node *node, int64_t *value)
{
    switch (node->kind) {
    case NODE_NUMBER:
        *value = node->number;
        return true;
    case NODE_UNARY:
        if (!constant_value(node->operand, value))
            return false;
        if (node->operation == OPERATOR_ADD || node->operation == OPERATOR_SUBTRACT)
            return calculate(node->operation, 0, *value, value);
        *value = node->operation == OPERATOR_NOT ? !*value : ~*value;
        return true;
    case NODE_BINARY:
        return constant_binary(node, value);
    case NODE_TERNARY:
        return constant_value(node->condition, value) &&
               constant_value(*value ? node->then : node->otherwise, value);
    default:
        return false;
    }
}

bool fold_branch(struct elaboration *elaboration, struct node **place)
{
    struct node *node = *place;
    int64_t value;
    bool is_logical = node->kind == NODE_BINARY &&
                      (node->operation == OPERATOR_AND || node->operation == OPERATOR_OR);
    if ((!is_logical && node->kind != NODE_IF && node->kind != NODE_TERNARY) ||
        !constant_value(node->condition, &value) || (is_logical && !decides(node, value)))
        return false;
    if (is_logical)
        *place = node_number(elaboration->arena, value != 0, node->span);
    else
        *place = value ? node->then : node->otherwise;
    if (!*place)
        *place = node_new(elaboration->arena, NODE_BLOCK, node->span);
    return true;
}
