/* A marker's operand, from assembly text to a term. Both syntaxes are read as a sum of numbers,
   symbols and scaled registers: "-4@8+table(,%rcx,4)", "-4@DWORD PTR table[8+rcx*4]". */
#include "binary/conventions/operands.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/values/machine.h"

#include <ctype.h>
#include <string.h>

struct named_register {
    unsigned number, bits, shift;
};

struct parser {
    struct operand *operand;
    bool is_immediate, is_in_thread, has_thread_symbol, has_symbol, is_relative;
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

/* With @dtpoff a register holds the start of the thread-local block, which is known without it. */
static bool add_symbol(struct parser *parser, const char *name, bool is_negative)
{
    const struct term *address = operand_symbol_address(parser->operand, name);
    if (!address)
        return false;
    parser->has_symbol = true;
    if (operand_take(parser->operand, "@tpoff") || operand_take(parser->operand, "@dtpoff"))
        parser->has_thread_symbol = true;
    operand_add(parser->operand, address, is_negative);
    return true;
}

static void add_register(struct parser *parser, struct named_register named)
{
    struct terms *terms = parser->operand->frame->terms;
    const char *before = parser->operand->cursor;
    bool is_scaled = operand_take(parser->operand, "*") ||
                     (operand_take(parser->operand, ",") && isdigit(*parser->operand->cursor));
    uint64_t scale = is_scaled ? operand_take_number(parser->operand) : 1;
    parser->operand->cursor = is_scaled ? parser->operand->cursor : before;
    parser->last_register = named;
    bool is_block = !parser->register_count++ && !is_scaled && parser->has_thread_symbol &&
                    !parser->is_in_thread;
    if (named.number == RIP)
        parser->is_relative = true;
    else if (!is_block)
        operand_add(parser->operand,
                    term_with_number(terms, PTAP_OP_MULTIPLY, register_term(terms, named), scale),
                    false);
}

/* In AT&T's syntax a name with no % is a symbol, whatever it looks like. */
static bool parse_name(struct parser *parser, bool is_negative, uint64_t scale)
{
    bool may_be_register =
        operand_take(parser->operand, "%") || !strchr(parser->operand->text, '%');
    const char *word = operand_take_word(parser->operand);
    struct named_register named;
    if (!*word)
        return operand_is_malformed(parser->operand);
    if (!may_be_register || !find_register(word, &named))
        return scale == 1 ? add_symbol(parser, word, is_negative)
                          : operand_is_malformed(parser->operand);
    if (named.number == ST0 && operand_take(parser->operand, "(")) {
        named.number += operand_take_number(parser->operand) % 8;
        operand_take(parser->operand, ")");
    }
    if (scale == 1)
        add_register(parser, named);
    else
        operand_add(parser->operand,
                    term_with_number(parser->operand->frame->terms, PTAP_OP_MULTIPLY,
                                     register_term(parser->operand->frame->terms, named), scale),
                    false);
    return true;
}

static bool parse_item(struct parser *parser)
{
    if (operand_take(parser->operand, "(") || operand_take(parser->operand, "["))
        return parser->operand->is_memory = true;
    if (operand_take(parser->operand, ")") || operand_take(parser->operand, "]") ||
        operand_take(parser->operand, ",") || operand_take(parser->operand, "+") ||
        !*parser->operand->cursor)
        return true;
    bool is_negative = operand_take(parser->operand, "-");
    operand_take(parser->operand, "");
    if (!isdigit(*parser->operand->cursor))
        return parse_name(parser, is_negative, 1);
    uint64_t number = operand_take_number(parser->operand);
    if (operand_take(parser->operand, "*"))
        return parse_name(parser, is_negative, number);
    operand_add(parser->operand, term_constant(parser->operand->frame->terms, number), is_negative);
    return true;
}

static bool parse(struct parser *parser)
{
    struct terms *terms = parser->operand->frame->terms;
    const char *pointer = strcasestr(parser->operand->cursor, " PTR ");
    if (pointer) {
        parser->operand->cursor = pointer + strlen(" PTR ");
        parser->operand->is_memory = true;
    }
    parser->is_immediate =
        operand_take(parser->operand, "$") || operand_take(parser->operand, "OFFSET FLAT:");
    parser->is_in_thread =
        operand_take(parser->operand, "%fs:") || operand_take(parser->operand, "fs:");
    if (!*parser->operand->cursor)
        return operand_is_malformed(parser->operand);
    while (*parser->operand->cursor)
        if (!parse_item(parser))
            return false;
    if (parser->is_in_thread && !parser->has_thread_symbol)
        operand_add(parser->operand, term_leaf(terms, PTAP_OP_THREAD_POINTER, 0), false);
    if (parser->is_immediate)
        parser->operand->is_memory = false;
    else
        parser->operand->is_memory |= parser->is_in_thread || parser->has_symbol;
    return !parser->is_relative || parser->has_symbol || operand_is_malformed(parser->operand);
}

bool machine_parse_operand(struct operand *operand)
{
    struct parser parser = {.operand = operand};
    if (!parse(&parser))
        return false;
    operand->number = parser.last_register.number;
    operand->is_long_double = !operand->is_memory && operand->number >= ST0;
    return true;
}
