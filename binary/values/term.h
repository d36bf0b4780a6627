/* Terms: how to compute a value from the target's registers and memory. They are simplified as
   they are built, and equal terms are one object, so that sites can be compared by pointer. */
#ifndef PTAP_BINARY_VALUES_TERM_H
#define PTAP_BINARY_VALUES_TERM_H

#include "runtime/values/code.h"
#include "support/table.h"

struct term {
    enum ptap_operation operation;
    unsigned depth, size; /* of the tree; the size stops growing at TERM_MOST */
    uint64_t operations;  /* a bit for each that the tree uses */
    uint64_t number;
    const char *text;
    const struct term *operands[3];
};

#define TERM_MOST 2000

/* Owns terms. A zeroed one is empty. */
struct terms {
    struct arena arena;
    struct table known, texts;
};

void terms_release(struct terms *terms);

/* The one term that equals `term`, which is not simplified. */
const struct term *term_intern(struct terms *terms, struct term term);
const struct term *term_constant(struct terms *terms, uint64_t number);
const struct term *term_leaf(struct terms *terms, enum ptap_operation operation, uint64_t number);
const struct term *term_text(struct terms *terms, enum ptap_operation operation, const char *text);
const struct term *term_unary(struct terms *terms, enum ptap_operation operation,
                              const struct term *operand, uint64_t number);
const struct term *term_binary(struct terms *terms, enum ptap_operation operation,
                               const struct term *left, const struct term *right);
const struct term *term_with_number(struct terms *terms, enum ptap_operation operation,
                                    const struct term *left, uint64_t right);
const struct term *term_choice(struct terms *terms, const struct term *condition,
                               const struct term *then, const struct term *otherwise);
const struct term *term_entry_register(struct terms *terms, unsigned number,
                                       const struct term *stack_pointer, uint64_t function);

const struct term *term_offset(struct terms *terms, const struct term *term, int64_t offset);
/* Keeps the low `bits`, which are 1 to 64. */
const struct term *term_extend(struct terms *terms, const struct term *term, unsigned bits,
                               bool is_signed);
/* `size` is 1 to 8. */
const struct term *term_load(struct terms *terms, const struct term *address, unsigned size);
const struct term *term_store(struct terms *terms, const struct term *address,
                              const struct term *value, unsigned size);

/* What is left of `term` without a constant that is added to it. */
const struct term *term_base(const struct term *term, int64_t *offset);
/* The first use of `operation` in the tree, or NULL. */
const struct term *term_find(const struct term *term, enum ptap_operation operation);
bool term_is_too_large(const struct term *term);

#endif
