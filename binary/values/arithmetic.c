/* DWARF's typed arithmetic, in the 64-bit operations that terms have. A float is computed as a
   double and rounded again, which gives the same result for all four basic operations. */
#include "binary/values/arithmetic.h"

#include <dwarf.h>

static void normalise(struct terms *terms, struct operand *operand)
{
    operand->term =
        term_extend(terms, operand->term, operand->bits, operand->kind == OPERAND_SIGNED);
}

static bool take_type(struct operand *operand, Dwarf_Die *die)
{
    operand->kind = OPERAND_GENERIC;
    operand->bits = 64;
    if (!die)
        return true;
    struct datatype type = {.die = *die};
    uint64_t size;
    if (!datatype_size(type, &size) || size > 8)
        return false;
    /* clang makes types such as DW_ATE_unsigned_1, of no bytes, for truth values. */
    operand->bits = size ? size * 8 : 1;
    operand->kind = datatype_encoding(type) == DW_ATE_float ? OPERAND_FLOAT
                    : datatype_is_signed(type)              ? OPERAND_SIGNED
                                                            : OPERAND_UNSIGNED;
    return operand->kind != OPERAND_FLOAT || size >= 4;
}

bool operand_reinterpret(struct terms *terms, struct operand *operand, Dwarf_Die *type)
{
    if (!take_type(operand, type))
        return false;
    normalise(terms, operand);
    return true;
}

static const struct term *as_double(struct terms *terms, const struct operand *operand)
{
    return operand->bits == 64 ? operand->term : term_unary(terms, PTAP_OP_WIDEN, operand->term, 0);
}

static void set_double(struct terms *terms, struct operand *operand, const struct term *term)
{
    operand->term = operand->bits == 64 ? term : term_unary(terms, PTAP_OP_NARROW, term, 0);
}

static bool is_unsigned_long(const struct operand *operand)
{
    return operand->kind == OPERAND_UNSIGNED && operand->bits == 64;
}

bool operand_convert(struct terms *terms, struct operand *operand, Dwarf_Die *type)
{
    struct operand old = *operand;
    if (!take_type(operand, type))
        return false;
    if (operand->kind == OPERAND_FLOAT) {
        if (old.kind == OPERAND_FLOAT) {
            set_double(terms, operand, as_double(terms, &old));
            return true;
        }
        set_double(terms, operand, term_unary(terms, PTAP_OP_FROM_INTEGER, old.term, 0));
        return !is_unsigned_long(&old) && (old.bits < 64 || operand->bits == 64);
    }
    if (old.kind == OPERAND_FLOAT)
        operand->term = term_unary(terms, PTAP_OP_TO_INTEGER, as_double(terms, &old), 0);
    normalise(terms, operand);
    return old.kind != OPERAND_FLOAT || !is_unsigned_long(operand);
}

bool operand_unary(struct terms *terms, struct operand *operand, const Dwarf_Op *operation)
{
    const struct term *term = operand->term, *zero = term_constant(terms, 0);
    if (operand->kind == OPERAND_FLOAT) {
        uint64_t sign = 1ULL << (operand->bits - 1);
        operand->term = operation->atom == DW_OP_neg
                            ? term_with_number(terms, PTAP_OP_XOR, term, sign)
                            : term_with_number(terms, PTAP_OP_AND, term, sign - 1);
        return operation->atom == DW_OP_neg || operation->atom == DW_OP_abs;
    }
    const struct term *negated = term_binary(terms, PTAP_OP_SUBTRACT, zero, term);
    if (operation->atom == DW_OP_plus_uconst)
        operand->term = term_offset(terms, term, (int64_t)operation->number);
    else if (operation->atom == DW_OP_not)
        operand->term = term_with_number(terms, PTAP_OP_XOR, term, UINT64_MAX);
    else if (operation->atom == DW_OP_neg)
        operand->term = negated;
    else if (operand->kind != OPERAND_UNSIGNED)
        operand->term =
            term_choice(terms, term_binary(terms, PTAP_OP_LESS, term, zero), negated, term);
    normalise(terms, operand);
    return true;
}

static bool is_comparison(unsigned atom)
{
    return atom >= DW_OP_eq && atom <= DW_OP_ne;
}

/* A NaN is neither less nor greater nor equal. */
static const struct term *compare_floats(struct terms *terms, const struct term *left,
                                         const struct term *right, unsigned atom)
{
    const struct term *equal = term_binary(terms, PTAP_OP_FLOAT_EQUAL, left, right);
    if (atom == DW_OP_eq || atom == DW_OP_ne)
        return term_with_number(terms, PTAP_OP_XOR, equal, atom == DW_OP_ne);
    const struct term *strict = atom == DW_OP_lt || atom == DW_OP_le
                                    ? term_binary(terms, PTAP_OP_FLOAT_LESS, left, right)
                                    : term_binary(terms, PTAP_OP_FLOAT_LESS, right, left);
    return atom == DW_OP_lt || atom == DW_OP_gt ? strict
                                                : term_binary(terms, PTAP_OP_OR, strict, equal);
}

static bool float_binary(struct terms *terms, struct operand *left, const struct operand *right,
                         unsigned atom)
{
    const struct term *second = as_double(terms, right);
    if (is_comparison(atom)) {
        *left = (struct operand){
            .term = compare_floats(terms, as_double(terms, left), second, atom), .bits = 64};
        return true;
    }
    if (atom == DW_OP_minus)
        second = term_with_number(terms, PTAP_OP_XOR, second, 1ULL << 63);
    else if (atom != DW_OP_plus && atom != DW_OP_mul && atom != DW_OP_div)
        return false;
    enum ptap_operation operation = atom == DW_OP_mul   ? PTAP_OP_FLOAT_MULTIPLY
                                    : atom == DW_OP_div ? PTAP_OP_FLOAT_DIVIDE
                                                        : PTAP_OP_FLOAT_ADD;
    set_double(terms, left, term_binary(terms, operation, as_double(terms, left), second));
    return true;
}

static void compare(struct terms *terms, struct operand *left, const struct operand *right,
                    unsigned atom)
{
    enum ptap_operation operation = atom == DW_OP_eq || atom == DW_OP_ne ? PTAP_OP_EQUAL
                                    : left->kind == OPERAND_UNSIGNED     ? PTAP_OP_LESS_UNSIGNED
                                                                         : PTAP_OP_LESS;
    const struct term *term = atom == DW_OP_gt || atom == DW_OP_le
                                  ? term_binary(terms, operation, right->term, left->term)
                                  : term_binary(terms, operation, left->term, right->term);
    if (atom == DW_OP_ne || atom == DW_OP_le || atom == DW_OP_ge)
        term = term_with_number(terms, PTAP_OP_XOR, term, 1);
    *left = (struct operand){.term = term, .bits = 64};
}

/* The generic type is signed in a division, and unsigned in a remainder. */
static enum ptap_operation integer_operation(unsigned atom, enum operand_kind kind)
{
    switch (atom) {
    case DW_OP_plus:
        return PTAP_OP_ADD;
    case DW_OP_minus:
        return PTAP_OP_SUBTRACT;
    case DW_OP_mul:
        return PTAP_OP_MULTIPLY;
    case DW_OP_div:
        return kind == OPERAND_UNSIGNED ? PTAP_OP_DIVIDE_UNSIGNED : PTAP_OP_DIVIDE;
    case DW_OP_mod:
        return kind == OPERAND_SIGNED ? PTAP_OP_REMAINDER : PTAP_OP_REMAINDER_UNSIGNED;
    case DW_OP_and:
        return PTAP_OP_AND;
    case DW_OP_or:
        return PTAP_OP_OR;
    case DW_OP_xor:
        return PTAP_OP_XOR;
    case DW_OP_shl:
        return PTAP_OP_SHIFT_LEFT;
    case DW_OP_shr:
        return PTAP_OP_SHIFT_RIGHT;
    case DW_OP_shra:
        return PTAP_OP_SHIFT_RIGHT_SIGNED;
    default:
        return PTAP_OP_END;
    }
}

bool operand_binary(struct terms *terms, struct operand *left, const struct operand *right,
                    unsigned atom)
{
    if (left->kind == OPERAND_FLOAT || right->kind == OPERAND_FLOAT)
        return left->kind == right->kind && float_binary(terms, left, right, atom);
    if (is_comparison(atom)) {
        compare(terms, left, right, atom);
        return true;
    }
    enum ptap_operation operation = integer_operation(atom, left->kind);
    if (operation == PTAP_OP_END)
        return false;
    if (atom == DW_OP_shr || atom == DW_OP_shra)
        left->term = term_extend(terms, left->term, left->bits, atom == DW_OP_shra);
    left->term = term_binary(terms, operation, left->term, right->term);
    normalise(terms, left);
    return true;
}
