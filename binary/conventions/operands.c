/* A marker's operand, from its text to a term. The size comes first, as in "-4@", and the rest is
 * in the machine's assembly language. */
#include "binary/conventions/operands.h"

#include "binary/elf/symbols.h"
#include "binary/search/describe.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <ctype.h>
#include <string.h>

bool operand_is_malformed(struct operand *operand)
{
    return frame_fail(operand->frame, "its operand, \"%s\", is in a form that ptap does not know",
                      operand->text);
}

bool operand_take(struct operand *operand, const char *text)
{
    operand->cursor += strspn(operand->cursor, " ");
    bool is_there = strncasecmp(operand->cursor, text, strlen(text)) == 0;
    operand->cursor += is_there ? strlen(text) : 0;
    return is_there;
}

uint64_t operand_take_number(struct operand *operand)
{
    char *end;
    uint64_t number = strtoull(operand->cursor, &end, 0);
    operand->cursor = end;
    return number;
}

const char *operand_take_word(struct operand *operand)
{
    const char *start = operand->cursor;
    while (isalnum((unsigned char)*operand->cursor) || *operand->cursor & 0x80 ||
           (*operand->cursor && strchr("_.$", *operand->cursor)))
        operand->cursor++;
    return arena_copy(operand->frame->arena, start, operand->cursor - start);
}

void operand_add(struct operand *operand, const struct term *term, bool is_negative)
{
    operand->sum = term_binary(operand->frame->terms, is_negative ? PTAP_OP_SUBTRACT : PTAP_OP_ADD,
                               operand->sum, term);
}

static bool is_ambiguous(struct binary *binary, const char *name)
{
    const struct symbol *first = NULL;
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
        if (strcmp(symbol->name, name) != 0)
            continue;
        if (first && first->address != symbol->address)
            return true;
        first = symbol;
    }
    return false;
}

/* gcc calls a function's static variable "name.N". */
static const struct term *address_by_dwarf(struct operand *operand, const char *symbol)
{
    struct frame *frame = operand->frame;
    const char *name = arena_copy(frame->arena, symbol, strcspn(symbol, "."));
    struct value value;
    if (!point_describe(operand->point, NULL))
        return NULL;
    frame->point = operand->point;
    local_list locals = scope_locals(frame);
    VECTOR_EACH (local, &locals)
        if (strchr(symbol, '.') && local->name && strcmp(local->name, name) == 0)
            return scope_value(frame, &locals, local, &value) ? value_address(frame, &value) : NULL;
    return scope_global(frame, (struct catalog_query){.name = symbol}, &value)
               ? value_address(frame, &value)
               : NULL;
}

const struct term *operand_symbol_address(struct operand *operand, const char *name)
{
    struct frame *frame = operand->frame;
    struct binary *binary = operand->point->binary;
    bool is_shared = is_ambiguous(binary, name);
    const struct term *address =
        is_shared ? address_by_dwarf(operand, name) : machine_symbol_address(frame, name);
    if (!address)
        failure_set(
            &frame->failure, "its operand, \"%s\", names %s, %s", operand->text, name,
            is_shared ? "which several source files define; debuginfo would tell which"
            : strncmp(name, ".L", 2) == 0
                ? "a constant whose address is not kept; build with -DSTAP_SDT_ARG_CONSTRAINT=nr"
                : "which is in no symbol table; install the debuginfo");
    return address;
}

static const struct term *long_double(const struct operand *operand)
{
    struct terms *terms = operand->frame->terms;
    unsigned number = operand->number;
    return operand->is_memory
               ? term_binary(terms, PTAP_OP_FROM_EXTENDED, term_load(terms, operand->sum, 8),
                             term_load(terms, term_offset(terms, operand->sum, 8),
                                       LONG_DOUBLE_UPPER_BITS / 8))
               : term_binary(terms, PTAP_OP_FROM_EXTENDED, machine_register(terms, number, 0),
                             machine_register(terms, number, 1));
}

const struct term *machine_marker_operand(struct frame *frame, struct code_point *point,
                                          const char *operand)
{
    struct terms *terms = frame->terms;
    struct operand parsed = {.frame = frame,
                             .point = point,
                             .text = operand,
                             .cursor = operand,
                             .sum = term_constant(terms, 0)};
    char *end;
    long size = strtol(operand, &end, 10);
    bool is_float = *end == 'f';
    if (end[is_float] == '@')
        parsed.cursor = end + is_float + 1;
    else
        size = -8;
    unsigned long bytes = size < 0 ? -(unsigned long)size : (unsigned long)size;
    parsed.is_wide_float = is_float && bytes == 16;
    if (!machine_parse_operand(&parsed))
        return NULL;
    if (parsed.is_long_double || (parsed.is_wide_float && parsed.is_memory))
        return long_double(&parsed);
    if (bytes < 1 || bytes > 16 || (is_float && bytes != 4 && bytes != 8)) {
        operand_is_malformed(&parsed);
        return NULL;
    }
    bytes = bytes < 8 ? bytes : 8;
    const struct term *value = parsed.is_memory ? term_load(terms, parsed.sum, bytes) : parsed.sum;
    value = term_extend(terms, value, 8 * bytes, size < 0 && !is_float);
    return is_float && bytes == 4 ? term_unary(terms, PTAP_OP_WIDEN, value, 0) : value;
}
