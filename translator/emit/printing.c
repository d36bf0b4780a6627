/* The print family. Each member becomes a format for the runtime's one formatter. */
#include "translator/emit/emitter.h"

#include <string.h>

static void add_literal(struct text *format, const char *literal)
{
    for (; *literal; literal++) {
        if (*literal == '%')
            text_add_character(format, '%');
        text_add_character(format, *literal);
    }
}

/* For the members that have no format. Literals go into it, and the rest into `operands`. */
static const char *make_format(struct emitter *emitter, const struct node *node,
                               node_list *operands)
{
    struct text format = {0};
    VECTOR_EACH (item, &node->items) {
        if (node->print.delimiter && item != node->items.items)
            add_literal(&format, node->print.delimiter);
        if ((*item)->kind == NODE_STRING) {
            add_literal(&format, (*item)->string);
        } else {
            text_add(&format, (*item)->type == TYPE_STRING ? "%s" : "%d");
            VECTOR_PUSH_IN(emitter->arena, operands, *item);
        }
    }
    if (node->print.newline)
        text_add_character(&format, '\n');
    const char *text = arena_string(emitter->arena, text_string(&format));
    text_release(&format);
    return text;
}

static bool reads_memory(const struct format *format)
{
    VECTOR_EACH (piece, &format->pieces)
        if (piece->conversion == 'm' || piece->conversion == 'M')
            return true;
    return false;
}

static void print_formatted(struct emitter *emitter, const struct node *node, const char *place)
{
    const struct format *parsed = node->print.format;
    node_list operands = parsed ? node->items : (node_list){0};
    const char *format = parsed ? parsed->text : make_format(emitter, node, &operands);
    const struct value *values = emit_values(emitter, &operands, NULL);
    if (!place && !strchr(format, '%')) {
        line(emitter, "ptap_output_text(context, %s, %zu);", c_string(emitter, format),
             strlen(format));
        return;
    }
    fill_cells(emitter, values, operands.count);
    const char *cells = operands.count ? "cells" : "NULL";
    if (place)
        line(emitter, "ptap_sprintf(context, %s, %s, %s);", place, c_string(emitter, format),
             cells);
    else
        line(emitter, "ptap_printf(context, %s, %s);", c_string(emitter, format), cells);
    if (parsed && reads_memory(parsed))
        check(emitter, node);
}

static void print_histogram(struct emitter *emitter, const struct node *node, const char *place)
{
    const struct node *operand = node->items.items[0]->operand;
    const char *statistic = emit_statistic(emitter, operand);
    fail_if_empty(emitter, statistic, node);
    line(emitter, "ptap_print_histogram(context, %s, %s, &shape_%s);", place ? place : "NULL",
         statistic, named_variable(operand)->identifier);
}

struct value emit_print(struct emitter *emitter, const struct node *node)
{
    struct value result = {"0", .is_stable = true};
    const char *place = NULL;
    if (node->print.to_string) {
        result = new_string(emitter);
        place = result.text;
    } else {
        emitter->body->must_finish = true;
    }
    unsigned strings = emitter->body->strings;
    if (node->items.count && node->items.items[0]->kind == NODE_HISTOGRAM)
        print_histogram(emitter, node, place);
    else
        print_formatted(emitter, node, place);
    emitter->body->strings = strings;
    return result;
}
