/* Writes terms as C, and as code for the runtime's interpreter (runtime/values/code.h). */
#ifndef PTAP_TRANSLATOR_VALUES_ENCODE_H
#define PTAP_TRANSLATOR_VALUES_ENCODE_H

#include "binary/values/term.h"
#include "support/text.h"

/* What terms ask of their probe. */
struct demands {
    bool vectors, image;
    uint64_t entry_registers; /* by machine_register_bit() */
};

void demands_add(struct demands *demands, const struct term *term);

void encode_number(struct text *code, uint64_t number);
/* The term, and PTAP_OP_END. */
void encode_value(struct text *code, const struct term *term);
/* The length of `part`, and then `part`, which is released. */
void encode_part(struct text *code, struct text *part);

/* An expression of type uint64_t, made with runtime/values/access.h. */
void write_term(struct text *text, const struct term *term);
/* A C string literal of any bytes, which is also safe within a script's %{ %}. */
void write_literal(struct text *text, const char *bytes, size_t size);

#endif
