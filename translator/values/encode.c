/* The two forms in which a term reaches the module. */
#include "translator/values/encode.h"

#include "binary/values/machine.h"

#include <inttypes.h>
#include <string.h>

#define LINE_MOST 80

void demands_add(struct demands *demands, const struct term *term)
{
    demands->vectors |= term->operation == PTAP_OP_VECTOR;
    demands->image |= term->operation == PTAP_OP_OBJECT_BIAS;
    if (term->operation == PTAP_OP_ENTRY_REGISTER)
        demands->entry_registers |= 1ULL << machine_register_bit(term->number);
    for (size_t i = 0; i < COUNT_OF(term->operands) && term->operands[i]; i++)
        demands_add(demands, term->operands[i]);
}

void encode_number(struct text *code, uint64_t number)
{
    int64_t rest = (int64_t)number;
    for (; rest < -64 || rest > 63; rest >>= 7)
        text_add_character(code, (char)(rest | 0x80));
    text_add_character(code, (char)(rest & 0x7f));
}

void encode_part(struct text *code, struct text *part)
{
    encode_number(code, part->length);
    text_add_bytes(code, text_string(part), part->length);
    text_release(part);
}

static void encode_term(struct text *code, const struct term *term)
{
    bool is_choice = term->operation == PTAP_OP_CHOICE;
    for (size_t i = 0; i < (is_choice ? 1 : 2) && term->operands[i]; i++)
        encode_term(code, term->operands[i]);
    text_add_character(code, (char)term->operation);
    if (ptap_has_number(term->operation))
        encode_number(code, term->number);
    if (term->text)
        text_add_bytes(code, term->text, strlen(term->text) + 1);
    if (!is_choice)
        return;
    struct text then = {0}, otherwise = {0};
    encode_term(&otherwise, term->operands[2]);
    encode_term(&then, term->operands[1]);
    text_add_character(&then, PTAP_OP_SKIP);
    encode_number(&then, otherwise.length);
    encode_part(code, &then);
    text_add_bytes(code, text_string(&otherwise), otherwise.length);
    text_release(&otherwise);
}

void encode_value(struct text *code, const struct term *term)
{
    encode_term(code, term);
    text_add_character(code, PTAP_OP_END);
}

void write_literal(struct text *text, const char *bytes, size_t size)
{
    size_t line = text->length;
    text_add_character(text, '"');
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i];
        bool is_before_digit = i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
        if (text->length - line > LINE_MOST) {
            text_add(text, "\"\n        \"");
            line = text->length;
        }
        if (byte >= ' ' && byte <= '~' && !strchr("\"\\%*?", byte))
            text_add_character(text, (char)byte);
        else
            text_add_format(text, is_before_digit ? "\\%03o" : "\\%o", byte);
    }
    text_add_character(text, '"');
}

static const char *const names[] = {
    [PTAP_OP_VECTOR] = "VECTOR",
    [PTAP_OP_THREAD_POINTER] = "THREAD_POINTER",
    [PTAP_OP_KERNEL_BIAS] = "KERNEL_BIAS",
    [PTAP_OP_SYSCALL] = "SYSCALL",
    [PTAP_OP_SET_REGISTER] = "SET_REGISTER",
    [PTAP_OP_WIDEN] = "WIDEN",
    [PTAP_OP_NARROW] = "NARROW",
    [PTAP_OP_FROM_INTEGER] = "FROM_INTEGER",
    [PTAP_OP_TO_INTEGER] = "TO_INTEGER",
    [PTAP_OP_ENTRY_REGISTER] = "ENTRY_REGISTER",
    [PTAP_OP_STORE] = "STORE",
    [PTAP_OP_FROM_EXTENDED] = "FROM_EXTENDED",
    [PTAP_OP_FLOAT_ADD] = "FLOAT_ADD",
    [PTAP_OP_FLOAT_MULTIPLY] = "FLOAT_MULTIPLY",
    [PTAP_OP_FLOAT_DIVIDE] = "FLOAT_DIVIDE",
    [PTAP_OP_FLOAT_EQUAL] = "FLOAT_EQUAL",
    [PTAP_OP_FLOAT_LESS] = "FLOAT_LESS",
    [PTAP_OP_DIVIDE] = "DIVIDE",
    [PTAP_OP_DIVIDE_UNSIGNED] = "DIVIDE_UNSIGNED",
    [PTAP_OP_REMAINDER] = "REMAINDER",
    [PTAP_OP_REMAINDER_UNSIGNED] = "REMAINDER_UNSIGNED",
};

/* In a form, @N stands for an operand and # for the number. */
static const char *const forms[] = {
    [PTAP_OP_ARGUMENT] = "(uint64_t)STAP_ARG_argument#",
    [PTAP_OP_EVENT_ARGUMENT] = "ptap_host_event_argument(context, #)",
    [PTAP_OP_BIAS] = "PTAP_BIAS",
    [PTAP_OP_LOAD] = "PTAP_LOAD(#, @0)",
    [PTAP_OP_ZERO_EXTEND] = "ptap_zero_extend(@0, #)",
    [PTAP_OP_SIGN_EXTEND] = "ptap_sign_extend(@0, #)",
    [PTAP_OP_ADD] = "(@0 + @1)",
    [PTAP_OP_SUBTRACT] = "(@0 - @1)",
    [PTAP_OP_MULTIPLY] = "(@0 * @1)",
    [PTAP_OP_AND] = "(@0 & @1)",
    [PTAP_OP_OR] = "(@0 | @1)",
    [PTAP_OP_XOR] = "(@0 ^ @1)",
    [PTAP_OP_SHIFT_LEFT] = "ptap_operate(PTAP_OP_SHIFT_LEFT, @0, @1)",
    [PTAP_OP_SHIFT_RIGHT] = "ptap_operate(PTAP_OP_SHIFT_RIGHT, @0, @1)",
    [PTAP_OP_SHIFT_RIGHT_SIGNED] = "ptap_operate(PTAP_OP_SHIFT_RIGHT_SIGNED, @0, @1)",
    [PTAP_OP_EQUAL] = "(uint64_t)(@0 == @1)",
    [PTAP_OP_LESS] = "ptap_operate(PTAP_OP_LESS, @0, @1)",
    [PTAP_OP_LESS_UNSIGNED] = "(uint64_t)(@0 < @1)",
    [PTAP_OP_CHOICE] = "(@0 ? @1 : @2)",
};

static void write_form(struct text *text, const char *form, const struct term *term)
{
    for (; *form; form++) {
        const struct term *operand = *form == '@' ? term->operands[form[1] - '0'] : NULL;
        if (operand)
            write_term(text, operand);
        else if (*form == '#')
            text_add_format(text, "%" PRIu64, term->number);
        else
            text_add_character(text, *form == '@' ? '0' : *form);
        form += *form == '@';
    }
}

void write_term(struct text *text, const struct term *term)
{
    int64_t number = (int64_t)term->number;
    if (term->operation == PTAP_OP_CONSTANT) {
        if (number > -4096 && number < 4096)
            text_add_format(text, "%" PRId64 "ULL", number);
        else
            text_add_format(text, "%#" PRIx64 "ULL", term->number);
    } else if (term->operation == PTAP_OP_REGISTER) {
        text_add_format(text, "PTAP_REGISTER(%s)", machine_register_name(term->number));
    } else if (term->text) {
        text_add(text, term->operation == PTAP_OP_FAIL ? "PTAP_FAIL(" : "PTAP_OBJECT_BIAS(");
        write_literal(text, term->text, strlen(term->text));
        text_add(text, ")");
    } else if (forms[term->operation]) {
        write_form(text, forms[term->operation], term);
    } else {
        text_add_format(text, "PTAP_COMPUTE(%s, ", names[term->operation]);
        write_form(text, "#, @0, @1)", term);
    }
}
