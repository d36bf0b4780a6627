/* A marker's operand, from assembly text to a term. Both syntaxes are read as a sum of numbers,
   symbols and scaled registers: "-4@8+table(,%rcx,4)", "-4@DWORD PTR table[8+rcx*4]". */
#include "arch/x86_64/binary/registers.h"
#include "binary/elf/markers.h"
#include "binary/elf/symbols.h"
#include "binary/search/describe.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <ctype.h>
#include <string.h>

struct named_register {
    unsigned number, bits, shift;
};

struct parser {
    struct frame *frame;
    struct code_point *point;
    const char *operand, *cursor;
    const struct term *sum;
    bool is_memory, is_immediate, is_in_thread, has_thread_symbol, has_symbol, is_relative;
    unsigned register_count;
    struct named_register last_register;
};

static bool find_register(const char *name, struct named_register *found)
{
    if (strcmp(name, "st") == 0)
        name = "st0";
    for (ZydisRegister each = ZYDIS_REGISTER_AL; each <= ZYDIS_REGISTER_MAX_VALUE; each++) {
        if (strcmp(name, ZydisRegisterGetString(each)) != 0)
            continue;
        bool is_x87 = each >= ZYDIS_REGISTER_ST0 && each <= ZYDIS_REGISTER_ST7;
        *found =
            (struct named_register){each == ZYDIS_REGISTER_RIP ? RIP
                                    : is_x87                   ? ST0 + (each - ZYDIS_REGISTER_ST0)
                                                               : x86_64_register_number(each),
                                    ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, each),
                                    each >= ZYDIS_REGISTER_AH && each <= ZYDIS_REGISTER_BH ? 8 : 0};
        return found->number != NO_REGISTER && (is_x87 || found->number < ST0);
    }
    return false;
}

static const struct term *register_term(struct terms *terms, struct named_register named)
{
    const struct term *term = machine_register(terms, named.number, 0);
    if (named.shift)
        term = term_with_number(terms, PTAP_OP_SHIFT_RIGHT, term, named.shift);
    return named.bits < 64 ? term_extend(terms, term, named.bits, false) : term;
}

static bool is_malformed(struct parser *parser)
{
    return frame_fail(parser->frame, "its operand, \"%s\", is in a form that ptap does not know",
                      parser->operand);
}

static bool take(struct parser *parser, const char *text)
{
    parser->cursor += strspn(parser->cursor, " ");
    bool is_there = strncasecmp(parser->cursor, text, strlen(text)) == 0;
    parser->cursor += is_there ? strlen(text) : 0;
    return is_there;
}

static uint64_t take_number(struct parser *parser)
{
    char *end;
    uint64_t number = strtoull(parser->cursor, &end, 0);
    parser->cursor = end;
    return number;
}

static const char *take_word(struct parser *parser)
{
    const char *start = parser->cursor;
    while (isalnum((unsigned char)*parser->cursor) || *parser->cursor & 0x80 ||
           (*parser->cursor && strchr("_.$", *parser->cursor)))
        parser->cursor++;
    return arena_copy(parser->frame->arena, start, parser->cursor - start);
}

static void add(struct parser *parser, const struct term *term, bool is_negative)
{
    parser->sum = term_binary(parser->frame->terms, is_negative ? PTAP_OP_SUBTRACT : PTAP_OP_ADD,
                              parser->sum, term);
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
static const struct term *address_by_dwarf(struct parser *parser, const char *symbol)
{
    struct frame *frame = parser->frame;
    const char *name = arena_copy(frame->arena, symbol, strcspn(symbol, "."));
    struct value value;
    if (!point_describe(parser->point, NULL))
        return NULL;
    frame->point = parser->point;
    local_list locals = scope_locals(frame);
    VECTOR_EACH (local, &locals)
        if (strchr(symbol, '.') && local->name && strcmp(local->name, name) == 0)
            return scope_value(frame, &locals, local, &value) ? value_address(frame, &value) : NULL;
    return scope_global(frame, (struct catalog_query){.name = symbol}, &value)
               ? value_address(frame, &value)
               : NULL;
}

static const struct term *symbol_address(struct parser *parser, const char *name)
{
    struct frame *frame = parser->frame;
    struct binary *binary = parser->point->binary;
    bool is_shared = is_ambiguous(binary, name);
    const struct term *address =
        is_shared ? address_by_dwarf(parser, name) : machine_symbol_address(frame, name);
    if (!address)
        failure_set(
            &frame->failure, "its operand, \"%s\", names %s, %s", parser->operand, name,
            is_shared ? "which several source files define; debuginfo would tell which"
            : strncmp(name, ".L", 2) == 0
                ? "a constant whose address is not kept; build with -DSTAP_SDT_ARG_CONSTRAINT=nr"
                : "which is in no symbol table; install the debuginfo");
    return address;
}

/* With @dtpoff a register holds the start of the thread-local block, which is known without it. */
static bool add_symbol(struct parser *parser, const char *name, bool is_negative)
{
    const struct term *address = symbol_address(parser, name);
    if (!address)
        return false;
    parser->has_symbol = true;
    if (take(parser, "@tpoff") || take(parser, "@dtpoff"))
        parser->has_thread_symbol = true;
    add(parser, address, is_negative);
    return true;
}

static void add_register(struct parser *parser, struct named_register named)
{
    struct terms *terms = parser->frame->terms;
    const char *before = parser->cursor;
    bool is_scaled = take(parser, "*") || (take(parser, ",") && isdigit(*parser->cursor));
    uint64_t scale = is_scaled ? take_number(parser) : 1;
    parser->cursor = is_scaled ? parser->cursor : before;
    parser->last_register = named;
    bool is_block = !parser->register_count++ && !is_scaled && parser->has_thread_symbol &&
                    !parser->is_in_thread;
    if (named.number == RIP)
        parser->is_relative = true;
    else if (!is_block)
        add(parser, term_with_number(terms, PTAP_OP_MULTIPLY, register_term(terms, named), scale),
            false);
}

/* In AT&T's syntax a name with no % is a symbol, whatever it looks like. */
static bool parse_name(struct parser *parser, bool is_negative, uint64_t scale)
{
    bool may_be_register = take(parser, "%") || !strchr(parser->operand, '%');
    const char *word = take_word(parser);
    struct named_register named;
    if (!*word)
        return is_malformed(parser);
    if (!may_be_register || !find_register(word, &named))
        return scale == 1 ? add_symbol(parser, word, is_negative) : is_malformed(parser);
    if (named.number == ST0 && take(parser, "(")) {
        named.number += take_number(parser) % 8;
        take(parser, ")");
    }
    if (scale == 1)
        add_register(parser, named);
    else
        add(parser,
            term_with_number(parser->frame->terms, PTAP_OP_MULTIPLY,
                             register_term(parser->frame->terms, named), scale),
            false);
    return true;
}

static bool parse_item(struct parser *parser)
{
    if (take(parser, "(") || take(parser, "["))
        return parser->is_memory = true;
    if (take(parser, ")") || take(parser, "]") || take(parser, ",") || take(parser, "+") ||
        !*parser->cursor)
        return true;
    bool is_negative = take(parser, "-");
    take(parser, "");
    if (!isdigit(*parser->cursor))
        return parse_name(parser, is_negative, 1);
    uint64_t number = take_number(parser);
    if (take(parser, "*"))
        return parse_name(parser, is_negative, number);
    add(parser, term_constant(parser->frame->terms, number), is_negative);
    return true;
}

static bool parse(struct parser *parser)
{
    struct terms *terms = parser->frame->terms;
    const char *pointer = strcasestr(parser->cursor, " PTR ");
    if (pointer) {
        parser->cursor = pointer + strlen(" PTR ");
        parser->is_memory = true;
    }
    parser->is_immediate = take(parser, "$") || take(parser, "OFFSET FLAT:");
    parser->is_in_thread = take(parser, "%fs:") || take(parser, "fs:");
    if (!*parser->cursor)
        return is_malformed(parser);
    while (*parser->cursor)
        if (!parse_item(parser))
            return false;
    if (parser->is_in_thread && !parser->has_thread_symbol)
        add(parser, term_leaf(terms, PTAP_OP_THREAD_POINTER, 0), false);
    if (parser->is_immediate)
        parser->is_memory = false;
    else
        parser->is_memory |= parser->is_in_thread || parser->has_symbol;
    return !parser->is_relative || parser->has_symbol || is_malformed(parser);
}

static const struct term *long_double(const struct parser *parser)
{
    struct terms *terms = parser->frame->terms;
    unsigned number = parser->last_register.number;
    return parser->is_memory
               ? term_binary(terms, PTAP_OP_FROM_EXTENDED, term_load(terms, parser->sum, 8),
                             term_load(terms, term_offset(terms, parser->sum, 8), 2))
               : term_binary(terms, PTAP_OP_FROM_EXTENDED, machine_register(terms, number, 0),
                             machine_register(terms, number, 1));
}

const struct term *machine_marker_operand(struct frame *frame, struct code_point *point,
                                          const char *operand)
{
    struct terms *terms = frame->terms;
    struct parser parser = {.frame = frame,
                            .point = point,
                            .operand = operand,
                            .cursor = operand,
                            .sum = term_constant(terms, 0)};
    char *end;
    long size = strtol(operand, &end, 10);
    bool is_float = *end == 'f';
    if (end[is_float] == '@')
        parser.cursor = end + is_float + 1;
    else
        size = -8;
    unsigned long bytes = size < 0 ? -(unsigned long)size : (unsigned long)size;
    if (!parse(&parser))
        return NULL;
    bool is_x87 = !parser.is_memory && parser.last_register.number >= ST0;
    if (is_x87 || (is_float && bytes == 16 && parser.is_memory))
        return long_double(&parser);
    if (bytes < 1 || bytes > 16 || (is_float && bytes != 4 && bytes != 8)) {
        is_malformed(&parser);
        return NULL;
    }
    bytes = bytes < 8 ? bytes : 8;
    const struct term *value = parser.is_memory ? term_load(terms, parser.sum, bytes) : parser.sum;
    value = term_extend(terms, value, 8 * bytes, size < 0 && !is_float);
    return is_float && bytes == 4 ? term_unary(terms, PTAP_OP_WIDEN, value, 0) : value;
}
