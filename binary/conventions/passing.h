/* What a machine's calling convention is built from. */
#ifndef PTAP_BINARY_CONVENTIONS_PASSING_H
#define PTAP_BINARY_CONVENTIONS_PASSING_H

#include "binary/values/value.h"

#define NESTING_MOST 32 /* of types within types */

/* Whether it is a C++ object that must stay where it is, so that its address is passed. */
bool passing_is_by_reference(struct frame *frame, struct datatype type);
/* Whether it is a floating-point number or a vector. */
bool passing_takes_vector(const struct leaf *leaf);
/* Turns the place of a double into that of the float from which it was promoted. */
void passing_demote(struct frame *frame, struct location *location);

static inline uint64_t passing_round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* The registers that are left. The vector registers are taken from the first on. */
struct supply {
    const unsigned *integers;
    unsigned integer_count, vector_count;
    unsigned integers_used, vectors_used;
};

bool passing_take_register(struct supply *supply, bool is_vector, unsigned *number);

struct go_convention {
    struct supply registers;
    unsigned stack_start; /* of the arguments, from the canonical frame address */
};

/* As machine_result(), for these two languages. */
bool passing_go_result(struct frame *frame, const struct datatype *results, size_t count,
                       const struct go_convention *convention, struct location *location);
bool passing_rust_result(struct frame *frame, struct datatype type, struct supply *supply,
                         struct location *location);

/* The machine's part: at a return, where a result is that its caller has made room for. */
struct location machine_result_in_memory(struct frame *frame);

#endif
