/* Turns trees back into script text, for -p1, -p2 and messages. Operands are parenthesised unless
   they are simple, so the text shows how the script was understood. */
#include "translator/core/tree.h"

#include <inttypes.h>
#include <string.h>

static void print_statement(struct text *text, const struct node *node, int indent);

void print_string_literal(struct text *text, const char *string)
{
    static const char specials[] = "\a\b\t\n\v\f\r\"\\", letters[] = "abtnvfr\"\\";
    text_add_character(text, '"');
    for (; *string; string++) {
        const char *special = strchr(specials, *string);
        if (special)
            text_add_format(text, "\\%c", letters[special - specials]);
        else if ((unsigned char)*string < ' ' || *string == 0x7f)
            text_add_format(text, "\\%03o", *string);
        else
            text_add_character(text, *string);
    }
    text_add_character(text, '"');
}

static void print_list(struct text *text, const char *open, const node_list *nodes,
                       const char *close)
{
    text_add(text, open);
    VECTOR_EACH (item, nodes) {
        if (item != nodes->items)
            text_add(text, ", ");
        print_node(text, *item);
    }
    text_add(text, close);
}

static void print_between(struct text *text, const char *before, const struct node *node,
                          const char *after)
{
    text_add(text, before);
    if (node)
        print_node(text, node);
    text_add(text, after);
}

static void print_operand(struct text *text, const struct node *node)
{
    bool compound = node_is_update(node) || node->kind == NODE_IN || node->kind == NODE_UNARY ||
                    node->kind == NODE_BINARY || node->kind == NODE_TERNARY ||
                    node->kind == NODE_MATCH || (node->kind == NODE_NUMBER && node->number < 0) ||
                    (node_has_path(node) && node->address_of);
    print_between(text, compound ? "(" : "", node, compound ? ")" : "");
}

static void print_target_value(struct text *text, const struct node *node)
{
    text_add(text, node->address_of ? "&" : "");
    if (node->kind == NODE_TARGET) {
        text_add(text, node->name);
    } else if (node->kind == NODE_DEREFERENCE) {
        print_between(text, "(", node->operand, ")");
    } else {
        if (node->kind == NODE_CAST)
            print_between(text, "@cast(", node->operand, ", ");
        else
            text_add(text, "@var(");
        print_string_literal(text, node->name);
        if (node->module) {
            text_add(text, ", ");
            print_string_literal(text, node->module);
        }
        text_add_character(text, ')');
    }
    VECTOR_EACH (item, &node->items)
        print_node(text, *item);
    for (unsigned count = 0; count < node->pretty; count++)
        text_add_character(text, '$');
}

static void print_print(struct text *text, const struct node *node)
{
    const char *first = node->print.format ? node->print.format->text : node->print.delimiter;
    text_add_format(text, "%s(", node->name);
    if (first && strcmp(node->name, "print_char") != 0) {
        print_string_literal(text, first);
        text_add(text, node->items.count ? ", " : "");
    }
    print_list(text, "", &node->items, ")");
}

static void print_statistic(struct text *text, const struct node *node)
{
    if (node->kind == NODE_EXTRACT) {
        text_add(text, extractor_text(node->extractor));
        print_between(text, "(", node->operand, "");
        if (node->number)
            text_add_format(text, ", %" PRId64, node->number);
        VECTOR_EACH (item, &node->items)
            print_between(text, ", ", *item, "");
    } else if (node->histogram.kind == HISTOGRAM_LOG) {
        print_between(text, "@hist_log(", node->operand, "");
    } else {
        print_between(text, "@hist_linear(", node->operand, "");
        text_add_format(text, ", %" PRId64 ", %" PRId64 ", %" PRId64, node->histogram.low,
                        node->histogram.high, node->histogram.step);
    }
    text_add_character(text, ')');
}

static void print_export(struct text *text, const struct node *node)
{
    const struct exported *metric = node->exported;
    text_add(text, export_text(metric->kind));
    print_between(text, "(", node->operand, "");
    text_add_format(text, metric->key_count ? ", \"%s{%s}\", " : ", \"%s%s\", ", metric->name,
                    metric->labels);
    print_string_literal(text, metric->unit);
    text_add(text, ", ");
    print_string_literal(text, metric->help);
    print_list(text, node->items.count ? ", " : "", &node->items, ")");
}

static void print_operation(struct text *text, const struct node *node)
{
    const char *symbol = node->kind == NODE_TERNARY ? "" : operator_text(node->operation);
    if (node->kind == NODE_UNARY || node->kind == NODE_PREFIX)
        text_add_format(text, "%s%s", symbol, node->kind == NODE_PREFIX ? symbol : "");
    print_operand(text, node->left);
    if (node->kind == NODE_POSTFIX) {
        text_add_format(text, "%s%s", symbol, symbol);
    } else if (node->kind == NODE_MATCH) {
        text_add(text, node->operation == OPERATOR_EQUAL ? " =~ " : " !~ ");
        print_string_literal(text, node->string);
    } else if (node->kind == NODE_ASSIGN) {
        text_add_format(text, " %s%s", symbol, node->operation == OPERATOR_SAMPLE ? "" : "=");
        print_between(text, " ", node->right, "");
    } else if (node->kind == NODE_BINARY) {
        text_add_format(text, " %s ", symbol);
        print_operand(text, node->right);
    } else if (node->kind == NODE_TERNARY) {
        text_add(text, " ? ");
        print_operand(text, node->then);
        text_add(text, " : ");
        print_operand(text, node->otherwise);
    }
}

void print_node(struct text *text, const struct node *node)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return text_add_format(text, "%" PRId64, node->number);
    case NODE_STRING:
        return print_string_literal(text, node->string);
    case NODE_VARIABLE:
        return text_add(text, node->name);
    case NODE_INDEX:
        print_node(text, node->base);
        return print_list(text, "[", &node->items, "]");
    case NODE_WILDCARD:
        return text_add(text, "*");
    case NODE_IN:
        print_list(text, "[", &node->items, "] in ");
        return print_node(text, node->base);
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_ASSIGN:
    case NODE_PREFIX:
    case NODE_POSTFIX:
    case NODE_TERNARY:
    case NODE_MATCH:
        return print_operation(text, node);
    case NODE_CALL:
    case NODE_KERNEL_ONLY:
        text_add(text, node->name);
        return print_list(text, "(", &node->items, ")");
    case NODE_PRINT:
        return print_print(text, node);
    case NODE_EXTRACT:
    case NODE_HISTOGRAM:
        return print_statistic(text, node);
    case NODE_EXPORT:
        return print_export(text, node);
    case NODE_EMBEDDED:
        return text_add_format(text, "%%{%s%%}", node->embedded->code);
    case NODE_TARGET:
    case NODE_AT_VAR:
    case NODE_CAST:
    case NODE_DEREFERENCE:
        return print_target_value(text, node);
    case NODE_MEMBER:
        return text_add_format(text, "->%s", node->name);
    case NODE_SUBSCRIPT:
        return print_between(text, "[", node->operand, "]");
    case NODE_ENTRY:
        return print_between(text, "@entry(", node->operand, ")");
    case NODE_UDEREF:
        text_add_format(text, "@uderef(%" PRId64, node->number);
        return print_between(text, ", ", node->operand, ")");
    case NODE_UREGISTER:
        return text_add_format(text, "@uregister(%" PRId64 ")", node->number);
    case NODE_DEFINED:
        return print_between(text, "@defined(", node->operand, ")");
    case NODE_PROBEWRITE:
        return text_add_format(text, "@probewrite(%s)", node->name);
    default:
        return print_statement(text, node, 0);
    }
}

/* Always with braces, so that no `else` can change its owner. */
static void print_block(struct text *text, const struct node *node, int indent)
{
    struct node *single = (struct node *)node;
    node_list statements = node->kind == NODE_BLOCK ? node->items : (node_list){&single, 1, 1};
    text_add(text, "{\n");
    VECTOR_EACH (statement, &statements) {
        text_add_format(text, "%*s", indent + 2, "");
        print_statement(text, *statement, indent + 2);
        text_add_character(text, '\n');
    }
    text_add_format(text, "%*s}", indent, "");
}

static void print_foreach_header(struct text *text, const struct node *node)
{
    const char *sign = node->sort.direction > 0 ? "+" : node->sort.direction < 0 ? "-" : "";
    text_add(text, "foreach (");
    if (node->value)
        print_between(text, "", node->value, " = ");
    for (size_t index = 0; index < node->keys->items.count; index++)
        print_between(text, index ? ", " : "[", node->keys->items.items[index],
                      node->sort.column == index + 1 ? sign : "");
    print_between(text, "] in ", node->base, "");
    if (node->items.count)
        print_list(text, "[", &node->items, "]");
    if (node->sort.extractor)
        text_add_format(text, " %s", extractor_text(node->sort.extractor));
    if (node->sort.extractor == EXTRACTOR_PERCENTILE)
        text_add_format(text, "(%" PRId32 ", %" PRId32 ")", node->sort.part, node->sort.whole);
    text_add(text, node->sort.column ? "" : sign);
    print_between(text, node->limit ? " limit " : "", node->limit, ") ");
}

static void print_statement(struct text *text, const struct node *node, int indent)
{
    switch (node->kind) {
    case NODE_BLOCK:
        return print_block(text, node, indent);
    case NODE_IF:
        print_between(text, "if (", node->condition, ") ");
        print_block(text, node->then, indent);
        if (!node->otherwise)
            return;
        text_add(text, " else ");
        if (node->otherwise->kind == NODE_IF)
            return print_statement(text, node->otherwise, indent);
        return print_block(text, node->otherwise, indent);
    case NODE_FOR:
        print_between(text, "for (", node->initial, "; ");
        print_between(text, "", node->condition, "; ");
        print_between(text, "", node->step, ") ");
        return print_block(text, node->body, indent);
    case NODE_FOREACH:
        print_foreach_header(text, node);
        return print_block(text, node->body, indent);
    case NODE_TRY:
        text_add(text, "try ");
        print_block(text, node->body, indent);
        print_between(text, node->value ? " catch (" : " catch", node->value,
                      node->value ? ") " : " ");
        return print_block(text, node->otherwise, indent);
    case NODE_DELETE:
        return print_between(text, "delete ", node->operand, ";");
    case NODE_RETURN:
        return print_between(text, node->operand ? "return " : "return", node->operand, ";");
    case NODE_NEXT:
        return text_add(text, "next;");
    case NODE_BREAK:
        return text_add(text, "break;");
    case NODE_CONTINUE:
        return text_add(text, "continue;");
    default:
        return print_between(text, "", node->operand, ";");
    }
}

void print_components(struct text *text, const struct point *point)
{
    VECTOR_EACH (component, &point->components) {
        text_add(text, component == point->components.items ? "" : ".");
        text_add(text, component->name);
        if (component->argument)
            print_between(text, "(", component->argument, ")");
    }
}

void print_point(struct text *text, const struct point *point)
{
    print_components(text, point);
    text_add(text, point->sufficient ? "!" : point->optional ? "?" : "");
    if (point->condition)
        print_between(text, " if (", point->condition, ")");
}

static void print_typed_name(struct text *text, const char *name, enum type type)
{
    text_add(text, name);
    if (type)
        text_add_format(text, ":%s", type_text(type));
}

void print_function_header(struct text *text, const struct function *function)
{
    print_typed_name(text, function->name, function->type);
    text_add_character(text, '(');
    VECTOR_EACH (parameter, &function->parameters) {
        text_add(text, parameter == function->parameters.items ? "" : ", ");
        print_typed_name(text, (*parameter)->name, (*parameter)->type);
    }
    text_add_character(text, ')');
}

static void print_function(struct text *text, const struct function *function)
{
    text_add(text, function->is_private ? "private function " : "function ");
    print_function_header(text, function);
    if (function->priority > (function->script->source->kind == SOURCE_USER ? 0 : 1))
        text_add_format(text, ":%" PRId64, function->priority);
    if (function->embedded)
        text_add_format(text, " %%{%s%%}\n", function->embedded->code);
    else
        print_between(text, " ", function->body, "\n");
}

static void print_global(struct text *text, const struct variable *global)
{
    text_add_format(text, "%sglobal %s%s", global->is_private ? "private " : "", global->name,
                    global->wraps ? "%" : "");
    if (global->size)
        text_add_format(text, "[%" PRId64 "]", global->size);
    if (global->initial)
        print_between(text, " = ", global->initial, "");
}

static void print_probe(struct text *text, const struct probe_definition *probe)
{
    text_add(text, "probe ");
    VECTOR_EACH (name, &probe->names) {
        print_point(text, *name);
        text_add(text, probe->body ? " = " : " += ");
    }
    VECTOR_EACH (point, &probe->points) {
        text_add(text, point == probe->points.items ? "" : ", ");
        print_point(text, *point);
    }
    print_between(text, " ", probe->body, probe->body && probe->epilogue ? ", " : "");
    print_between(text, "", probe->epilogue, "\n");
}

void print_script(struct text *text, const struct script *script)
{
    VECTOR_EACH (embedded, &script->embedded)
        text_add_format(text, "%%{%s%%}\n", (*embedded)->code);
    VECTOR_EACH (global, &script->globals) {
        print_global(text, *global);
        text_add_character(text, '\n');
    }
    VECTOR_EACH (alias, &script->aliases)
        print_probe(text, *alias);
    VECTOR_EACH (probe, &script->probes)
        print_probe(text, *probe);
    VECTOR_EACH (function, &script->functions)
        print_function(text, *function);
}
