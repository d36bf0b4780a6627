/* The state in which a marker's operand is read, for the machine's part of that. */
#ifndef PTAP_BINARY_CONVENTIONS_OPERANDS_H
#define PTAP_BINARY_CONVENTIONS_OPERANDS_H

#include "binary/values/location.h"

struct operand {
    struct frame *frame;
    struct code_point *point;
    const char *text, *cursor;
    bool is_wide_float; /* its size says so */
    /* What the machine makes of it. */
    const struct term *sum; /* the value, or the address */
    bool is_memory;
    bool is_long_double; /* in the register `number` */
    unsigned number;
};

/* Fails the frame, and returns false. */
bool operand_is_malformed(struct operand *operand);
/* Passes over spaces, and then over `text` if that follows in either case. */
bool operand_take(struct operand *operand, const char *text);
uint64_t operand_take_number(struct operand *operand);
const char *operand_take_word(struct operand *operand);
void operand_add(struct operand *operand, const struct term *term, bool is_negative);
/* NULL if the symbol cannot be found, and the frame says why. */
const struct term *operand_symbol_address(struct operand *operand, const char *name);

/* The machine's part: reads from the cursor to the end. */
bool machine_parse_operand(struct operand *operand);

#endif
