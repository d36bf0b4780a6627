/* Expressions. Whatever has an effect or can fail becomes lines of its own, so that operands are
   evaluated from left to right; the rest stays a C expression. An operand is copied only if a later
   one could change it. */
#include "translator/emit/emitter.h"

#include <string.h>

/* A longer expression goes into a temporary. */
#define TEXT_MAX 160

static bool writes_globals(const struct effects *effects)
{
    VECTOR_EACH (use, &effects->globals)
        if (use->access & ~ACCESS_READ)
            return true;
    return false;
}

bool callees_write_globals(const struct node *call)
{
    VECTOR_EACH (callee, &call->callees)
        if (writes_globals(&(*callee)->effects))
            return true;
    return false;
}

static bool find_change(struct node *node, void *data)
{
    bool *found = data;
    *found |= node->kind == NODE_ASSIGN || node->kind == NODE_PREFIX ||
              node->kind == NODE_POSTFIX || node->kind == NODE_EMBEDDED ||
              (node->kind == NODE_CALL && callees_write_globals(node));
    return !*found;
}

static bool changes_variables(const struct node *node)
{
    bool found = false;
    node_walk((struct node *)node, find_change, &found);
    return found;
}

static struct c_value copy_string(struct emitter *emitter, struct c_value value)
{
    struct c_value copy = new_string(emitter);
    line(emitter, "ptap_string_copy(%s, %s);", copy.text, value.text);
    return copy;
}

struct c_value stabilize(struct emitter *emitter, struct c_value value)
{
    if (value.is_stable)
        return value;
    return value.is_string ? copy_string(emitter, value) : new_long(emitter, value.text);
}

static struct c_value emit_before(struct emitter *emitter, const struct node *node,
                                  const struct node *later)
{
    struct c_value value = emit_value(emitter, node);
    return !value.is_stable && changes_variables(later) ? stabilize(emitter, value) : value;
}

struct c_value *emit_values(struct emitter *emitter, const node_list *nodes,
                            const struct node *later)
{
    size_t exposed = nodes->count; /* how many are followed by a change */
    if (!changes_variables(later))
        while (exposed && !changes_variables(nodes->items[--exposed]))
            continue;
    struct c_value *values = arena_allocate(emitter->arena, (nodes->count + 1) * sizeof *values);
    for (size_t i = 0; i < nodes->count; i++) {
        values[i] = emit_value(emitter, nodes->items[i]);
        if (i < exposed)
            values[i] = stabilize(emitter, values[i]);
    }
    return values;
}

const char *as_cell(struct emitter *emitter, struct c_value value)
{
    if (!value.text)
        return "0";
    return value.is_string ? c_format(emitter, "PTAP_CELL(%s)", value.text) : value.text;
}

void fill_cells(struct emitter *emitter, const struct c_value *values, size_t count)
{
    if (count > emitter->body->cells_most)
        emitter->body->cells_most = count;
    for (size_t i = 0; i < count; i++)
        if (values[i].text)
            line(emitter, "cells[%zu] = %s;", i, as_cell(emitter, values[i]));
}

static struct c_value composed(struct emitter *emitter, const char *text, bool is_stable)
{
    if (strlen(text) > TEXT_MAX)
        return new_long(emitter, text);
    return (struct c_value){text, .is_stable = is_stable};
}

static const char *operator_function(enum operator_kind operation)
{
    switch (operation) {
    case OPERATOR_DIVIDE:
        return "ptap_divide";
    case OPERATOR_REMAINDER:
        return "ptap_remainder";
    case OPERATOR_SHIFT_LEFT:
        return "ptap_shift_left";
    case OPERATOR_SHIFT_RIGHT:
        return "ptap_shift_right";
    case OPERATOR_SHIFT_RIGHT_UNSIGNED:
        return "ptap_shift_right_unsigned";
    default:
        return NULL;
    }
}

struct c_value emit_arithmetic(struct emitter *emitter, const struct node *node,
                               enum operator_kind operation, struct c_value left,
                               struct c_value right)
{
    bool divides = operation == OPERATOR_DIVIDE || operation == OPERATOR_REMAINDER;
    if (divides && (node->right->kind != NODE_NUMBER || !node->right->number))
        fail_if(emitter, c_format(emitter, "%s == 0", right.text), "PTAP_DIVISION_BY_ZERO", node);
    const char *function = operator_function(operation);
    const char *text =
        function ? c_format(emitter, "%s(%s, %s)", function, left.text, right.text)
                 : c_format(emitter, "(%s %s %s)", left.text, operator_text(operation), right.text);
    return composed(emitter, text, left.is_stable && right.is_stable);
}

/* The lines for a value that is computed only on some path, not yet placed in the body. */
struct branch {
    struct text code;
    struct c_value value;
};

static struct branch emit_branch(struct emitter *emitter, const struct node *node)
{
    struct c_function *body = emitter->body;
    struct text outer = body->code;
    body->code = (struct text){0};
    body->depth++;
    struct branch branch = {.value = emit_value(emitter, node)};
    body->depth--;
    branch.code = body->code;
    body->code = outer;
    return branch;
}

static void place_branch(struct emitter *emitter, struct branch *branch)
{
    text_add(&emitter->body->code, text_string(&branch->code));
    text_release(&branch->code);
}

static struct c_value emit_logical(struct emitter *emitter, const struct node *node)
{
    struct c_value left = emit_value(emitter, node->left);
    struct branch right = emit_branch(emitter, node->right);
    if (!right.code.length)
        return emit_arithmetic(emitter, node, node->operation, left, right.value);
    struct c_value result = new_long(emitter, c_format(emitter, "%s != 0", left.text));
    line(emitter, "if (%s%s) {", node->operation == OPERATOR_OR ? "!" : "", result.text);
    place_branch(emitter, &right);
    line(emitter, "%s = %s != 0;", result.text, right.value.text);
    line(emitter, "}");
    return result;
}

static void finish_branch(struct emitter *emitter, struct branch *branch, const char *result)
{
    place_branch(emitter, branch);
    if (result && branch->value.text)
        line(emitter, "%s = %s;", result, branch->value.text);
}

static struct c_value emit_ternary(struct emitter *emitter, const struct node *node)
{
    struct c_value condition = emit_value(emitter, node->condition);
    unsigned strings = emitter->body->strings;
    struct branch then = emit_branch(emitter, node->then);
    unsigned strings_then = emitter->body->strings;
    emitter->body->strings = strings;
    struct branch otherwise = emit_branch(emitter, node->otherwise);
    if (emitter->body->strings < strings_then)
        emitter->body->strings = strings_then;
    if (node->type == TYPE_LONG && !then.code.length && !otherwise.code.length)
        return composed(emitter,
                        c_format(emitter, "(%s ? %s : %s)", condition.text, then.value.text,
                                 otherwise.value.text),
                        false);
    struct c_value result = {0};
    if (node->type == TYPE_STRING) {
        result = (struct c_value){new_name(emitter, "t"), .is_string = true,
                                  .is_stable = then.value.is_stable && otherwise.value.is_stable,
                                  .is_global = then.value.is_global || otherwise.value.is_global};
        line(emitter, "const char *%s;", result.text);
    } else {
        result = new_long(emitter, "0");
    }
    line(emitter, "if (%s) {", condition.text);
    finish_branch(emitter, &then, result.text);
    line(emitter, "} else {");
    finish_branch(emitter, &otherwise, result.text);
    line(emitter, "}");
    return result;
}

static struct c_value emit_concatenation(struct emitter *emitter, const struct node *node)
{
    struct c_value result = emit_value(emitter, node->left);
    if (!result.is_temporary)
        result = copy_string(emitter, result);
    unsigned strings = emitter->body->strings;
    line(emitter, "ptap_string_append(%s, %s);", result.text,
         emit_value(emitter, node->right).text);
    emitter->body->strings = strings;
    return result;
}

static struct c_value emit_binary(struct emitter *emitter, const struct node *node)
{
    if (node->operation == OPERATOR_AND || node->operation == OPERATOR_OR)
        return emit_logical(emitter, node);
    if (node->operation == OPERATOR_CONCATENATE)
        return emit_concatenation(emitter, node);
    unsigned strings = emitter->body->strings;
    struct c_value left = emit_before(emitter, node->left, node->right);
    struct c_value right = emit_value(emitter, node->right);
    if (!left.is_string)
        return emit_arithmetic(emitter, node, node->operation, left, right);
    const char *text = c_format(emitter, "(ptap_string_compare(%s, %s) %s 0)", left.text,
                                right.text, operator_text(node->operation));
    if (emitter->body->strings == strings)
        return composed(emitter, text, false);
    emitter->body->strings = strings;
    return new_long(emitter, text);
}

static struct c_value emit_unary(struct emitter *emitter, const struct node *node)
{
    struct c_value operand = emit_value(emitter, node->operand);
    return composed(emitter,
                    c_format(emitter, "(%s%s)", operator_text(node->operation), operand.text),
                    operand.is_stable);
}

const char *string_literal(struct emitter *emitter, const char *string)
{
    size_t length = strnlen(string, emitter->limits.values[LIMIT_STRING] - 1);
    return c_string(emitter, arena_copy(emitter->arena, string, length));
}

struct c_value emit_value(struct emitter *emitter, const struct node *node)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return (struct c_value){c_number(emitter, node->number), .is_stable = true};
    case NODE_STRING:
        return (struct c_value){string_literal(emitter, node->string), .is_string = true,
                                .is_stable = true};
    case NODE_VARIABLE:
        return emit_variable(emitter, node->variable);
    case NODE_INDEX:
        return node->base->kind == NODE_HISTOGRAM ? emit_bucket(emitter, node)
                                                  : emit_element(emitter, node);
    case NODE_IN:
        return emit_membership(emitter, node);
    case NODE_UNARY:
        return emit_unary(emitter, node);
    case NODE_BINARY:
        return emit_binary(emitter, node);
    case NODE_ASSIGN:
    case NODE_PREFIX:
    case NODE_POSTFIX:
        return emit_change(emitter, node, true);
    case NODE_TERNARY:
        return emit_ternary(emitter, node);
    case NODE_MATCH:
        return emit_match(emitter, node);
    case NODE_CALL:
        return emit_call(emitter, node);
    case NODE_PRINT:
        return emit_print(emitter, node);
    case NODE_EXTRACT:
        return emit_extraction(emitter, node);
    case NODE_EXPORT:
        return emit_export(emitter, node);
    case NODE_EMBEDDED:
        return emit_embedded_value(emitter, node);
    default:
        return (struct c_value){.is_stable = true};
    }
}

void emit_discarded(struct emitter *emitter, const struct node *node)
{
    unsigned strings = emitter->body->strings;
    if (node->kind == NODE_ASSIGN || node->kind == NODE_PREFIX || node->kind == NODE_POSTFIX)
        emit_change(emitter, node, false);
    else
        emit_value(emitter, node);
    emitter->body->strings = strings;
}
