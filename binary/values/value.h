/* A typed value of the target, and the steps from one to another. On failure the frame says why,
   in words that go on from "cannot read $x: ". */
#ifndef PTAP_BINARY_VALUES_VALUE_H
#define PTAP_BINARY_VALUES_VALUE_H

#include "binary/values/location.h"

struct value {
    struct datatype type;
    struct location location;
    uint64_t offset;   /* in bits, within the location */
    unsigned bit_size; /* 0 unless it is a bit field */
    bool is_whole;     /* it is all of a variable */
    /* In a variant of a Rust enum: not zero if that is the one that it holds. Otherwise NULL. */
    const struct term *guard;
};

/* By its location or constant value. scope_value() knows more of parameters and globals. */
bool value_of_variable(struct frame *frame, Dwarf_Die *variable, struct value *value);
struct value value_in_memory(struct frame *frame, struct datatype type, const struct term *address);
/* One that the script holds. */
struct value value_of_term(struct frame *frame, struct datatype type, const struct term *term);

/* Each changes `value` into the one that the step leads to. */
bool value_follow(struct frame *frame, struct value *value);
bool value_element(struct frame *frame, struct value *value, const struct term *index);
/* Follows pointers first, and looks in base classes and anonymous members too. */
bool value_member(struct frame *frame, struct value *value, const char *name);
bool value_enter(struct frame *frame, struct value *value, const struct member *member);
/* Adds the guard for `variant`, a child of the record's DW_TAG_variant_part. */
bool value_assume_variant(struct frame *frame, struct value *value, Dwarf_Die *part,
                          Dwarf_Die *variant);

/* These return NULL on failure. A number is extended to 64 bits, a floating-point number becomes
   the bits of a double, and an array its address. */
const struct term *value_read(struct frame *frame, const struct value *value);
const struct term *value_address(struct frame *frame, const struct value *value);
const struct term *value_write(struct frame *frame, const struct value *value,
                               const struct term *number);

/* A scalar within a value. A vector counts as one. */
struct leaf {
    struct datatype type;
    uint64_t offset, bits;
};

#define LEAVES_MOST 32

struct leaves {
    struct leaf items[LEAVES_MOST];
    size_t count;
};

/* In the order of their declaration. False if there are too many, or the layout is not known. */
bool datatype_leaves(struct frame *frame, struct datatype type, struct leaves *leaves);

#endif
