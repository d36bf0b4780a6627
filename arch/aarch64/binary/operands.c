/* A marker's operand, from assembly text to a term: "x0", "-5", "[sp, #24]", "[x1, w2, sxtw 3]" or
 * "[x0, #:lo12:table+8]". */
#include "binary/conventions/operands.h"

#include "arch/aarch64/binary/registers.h"
#include "binary/values/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A64_NO_REGISTER for any other word. */
static unsigned register_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned number;
    } named[] = {{"sp", A64_SP},   {"wsp", A64_SP},   {"fp", A64_FP},
                 {"lr", A64_LINK}, {"xzr", A64_ZERO}, {"wzr", A64_ZERO}};
    for (size_t index = 0; index < COUNT_OF(named); index++)
        if (strcmp(name, named[index].name) == 0)
            return named[index].number;
    if (!name[0] || !isdigit((unsigned char)name[1]))
        return A64_NO_REGISTER;
    char *end;
    unsigned long number = strtoul(name + 1, &end, 10);
    return *end                                     ? A64_NO_REGISTER
           : strchr("xw", *name) && number < A64_SP ? number
           : strchr("vbhsdq", *name) && number < 32 ? A64_V0 + number
                                                    : A64_NO_REGISTER;
}

static const struct term *take_register(struct operand *operand)
{
    struct terms *terms = operand->frame->terms;
    operand_take(operand, "");
    const char *start = operand->cursor, *name = operand_take_word(operand);
    operand->number = register_named(name);
    if (operand->number == A64_NO_REGISTER) {
        operand->cursor = start;
        return NULL;
    }
    if (operand->number == A64_ZERO)
        return term_constant(terms, 0);
    return term_extend(terms, machine_register(terms, operand->number, 0), *name == 'w' ? 32 : 64,
                       false);
}

/* A sum of numbers and symbols. */
static const struct term *take_constant(struct operand *operand)
{
    struct terms *terms = operand->frame->terms;
    const struct term *sum = term_constant(terms, 0);
    bool is_negative = operand_take(operand, "-");
    do {
        bool is_number = isdigit((unsigned char)*operand->cursor);
        const char *symbol = is_number ? NULL : operand_take_word(operand);
        if (symbol && !*symbol) {
            operand_is_malformed(operand);
            return NULL;
        }
        const struct term *item = is_number ? term_constant(terms, operand_take_number(operand))
                                            : operand_symbol_address(operand, symbol);
        if (!item)
            return NULL;
        sum = term_binary(terms, is_negative ? PTAP_OP_SUBTRACT : PTAP_OP_ADD, sum, item);
        is_negative = operand_take(operand, "-");
    } while (is_negative || operand_take(operand, "+"));
    return sum;
}

/* With :lo12: the base register holds the page of the address. */
static bool add_constant(struct operand *operand)
{
    operand_take(operand, "#");
    bool is_in_page = operand_take(operand, ":lo12:");
    const struct term *constant = take_constant(operand);
    if (constant)
        operand_add(operand,
                    term_extend(operand->frame->terms, constant, is_in_page ? 12 : 64, false),
                    false);
    return constant;
}

static bool add_index(struct operand *operand, const struct term *index)
{
    struct terms *terms = operand->frame->terms;
    if (operand_take(operand, ",")) {
        if (operand_take(operand, "sxtw"))
            index = term_extend(terms, index, 32, true);
        else if (!operand_take(operand, "uxtw") && !operand_take(operand, "sxtx") &&
                 !operand_take(operand, "lsl"))
            return operand_is_malformed(operand);
        operand_take(operand, "#");
        index = term_with_number(terms, PTAP_OP_SHIFT_LEFT, index, operand_take_number(operand));
    }
    operand_add(operand, index, false);
    return true;
}

static bool take_address(struct operand *operand)
{
    operand->is_memory = true;
    if (!(operand->sum = take_register(operand)))
        return operand_is_malformed(operand);
    if (operand_take(operand, ",")) {
        const struct term *index = take_register(operand);
        if (!(index ? add_index(operand, index) : add_constant(operand)))
            return false;
    }
    return operand_take(operand, "]") || operand_is_malformed(operand);
}

bool machine_parse_operand(struct operand *operand)
{
    const struct term *value = take_register(operand);
    if (value)
        operand->sum = value;
    else if (!(operand_take(operand, "[") ? take_address(operand) : add_constant(operand)))
        return false;
    operand->is_long_double = value && operand->is_wide_float && operand->number - A64_V0 < 32;
    operand_take(operand, "");
    return !*operand->cursor || operand_is_malformed(operand);
}
