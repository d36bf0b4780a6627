/* Arithmetic on the entries of a DWARF expression's stack, which have types. Each function changes
   its first operand into the result, or returns false if it cannot be computed. */
#ifndef PTAP_BINARY_VALUES_ARITHMETIC_H
#define PTAP_BINARY_VALUES_ARITHMETIC_H

#include "binary/dwarf/datatype.h"
#include "binary/values/term.h"

struct operand {
    const struct term *term; /* an integer is extended to 64 bits */
    enum operand_kind {
        OPERAND_GENERIC,
        OPERAND_SIGNED,
        OPERAND_UNSIGNED,
        OPERAND_FLOAT,
    } kind;
    unsigned bits;
};

/* A NULL `type` is the generic one. The first keeps the bits, and the second the value. */
bool operand_reinterpret(struct terms *terms, struct operand *operand, Dwarf_Die *type);
bool operand_convert(struct terms *terms, struct operand *operand, Dwarf_Die *type);
bool operand_unary(struct terms *terms, struct operand *operand, const Dwarf_Op *operation);
bool operand_binary(struct terms *terms, struct operand *left, const struct operand *right,
                    unsigned atom);

#endif
