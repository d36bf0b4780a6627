/* The print family. Each member becomes a format for the runtime's formatter or, if it is plain and
   events are frequent, a line for each piece: see runtime/core/format_plain.h. */
#include "translator/emit/emitter.h"

#include <inttypes.h>
#include <string.h>

#define INLINED_PRINTS_MAX 12
#define PLAIN_ROOM 32              /* PTAP_PLAIN_ROOM */
#define PLAIN_ROOM_MAX (24 * 1024) /* well within the stage */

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

static bool is_plain(const struct format_piece *piece)
{
    static const char *const plain[] = {"%d", "%s", "%1b", "%2b", "%4b", "%8b"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (strcmp(piece->text, plain[i]) == 0)
            return true;
    return false;
}

/* The most bytes that its pieces can touch; UINT64_MAX if it is not plain. */
static uint64_t plain_room(const struct emitter *emitter, const struct format *format)
{
    uint64_t room = 0;
    VECTOR_EACH (piece, &format->pieces) {
        if (piece->conversion && !is_plain(piece))
            return UINT64_MAX;
        room += piece->conversion ? PLAIN_ROOM : strlen(piece->text);
        room += piece->conversion == 's' ? emitter->limits.values[LIMIT_STRING] : 0;
    }
    return room;
}

/* False, having written nothing, if the formatter is to do it. */
static bool print_piece_by_piece(struct emitter *emitter, const char *text,
                                 const struct c_value *value)
{
    struct failure failure;
    if (!emitter->body->is_frequent || emitter->inlined_prints == INLINED_PRINTS_MAX)
        return false;
    const struct format *format = format_parse(emitter->arena, text, &failure);
    uint64_t room = format ? plain_room(emitter, format) : UINT64_MAX;
    if (room > PLAIN_ROOM_MAX)
        return false;
    emitter->inlined_prints++;
    const char *next = new_name(emitter, "t");
    line(emitter, "char *%s = ptap_text_open(context, %" PRIu64 ");", next, room);
    VECTOR_EACH (piece, &format->pieces) {
        if (!piece->conversion)
            line(emitter, "%s = ptap_put_bytes(%s, %s, %zu);", next, next,
                 c_string(emitter, piece->text), strlen(piece->text));
        else if (piece->conversion == 'b')
            line(emitter, "%s = ptap_put_binary(%s, %s, %d);", next, next, value++->text,
                 piece->width);
        else
            line(emitter, "%s = ptap_put_%s(%s, %s);", next,
                 piece->conversion == 'd' ? "decimal" : "string", next, value++->text);
    }
    line(emitter, "ptap_text_close(context, %s);", next);
    emitter->body->other_bytes += INLINED_BYTES;
    return true;
}

static void print_formatted(struct emitter *emitter, const struct node *node, const char *place)
{
    const struct format *parsed = node->print.format;
    node_list operands = parsed ? node->items : (node_list){0};
    const char *format = parsed ? parsed->text : make_format(emitter, node, &operands);
    const struct c_value *values = emit_values(emitter, &operands, NULL);
    if (!place && print_piece_by_piece(emitter, format, values))
        return;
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

struct c_value emit_print(struct emitter *emitter, const struct node *node)
{
    struct c_value result = {"0", .is_stable = true};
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
