/* IEEE 754 doubles in integer arithmetic, since a handler may not touch the target's floating-point
   state. A value is its 64 bits. Results are rounded to nearest, ties to even, and are the
   standard's to the bit. An invalid operation gives a NaN without the sign bit. */
#ifndef PTAP_RUNTIME_LIBRARY_FLOAT_H
#define PTAP_RUNTIME_LIBRARY_FLOAT_H

#include "abi/types.h"

#define PTAP_FLOAT_SIGN (1ULL << 63)
#define PTAP_FLOAT_INFINITY (0x7ffULL << 52)
#define PTAP_FLOAT_QUIET (1ULL << 51)

/* A finite value is `mantissa` times two to the `exponent`. Unless that is zero, the highest bit of
   `mantissa` is bit 52. */
struct ptap_float_parts {
    bool negative;
    int exponent;
    uint64_t mantissa;
};

struct ptap_float_parts ptap_float_unpack(uint64_t value);
/* Rounds. An inexact `mantissa` has at least 55 bits, and the lowest of them is set. */
uint64_t ptap_float_pack(bool negative, int exponent, uint64_t mantissa);

static inline bool ptap_float_is_nan(uint64_t value)
{
    return (value & ~PTAP_FLOAT_SIGN) > PTAP_FLOAT_INFINITY;
}

static inline bool ptap_float_is_infinite(uint64_t value)
{
    return (value & ~PTAP_FLOAT_SIGN) == PTAP_FLOAT_INFINITY;
}

uint64_t ptap_float_add(uint64_t left, uint64_t right);
uint64_t ptap_float_subtract(uint64_t left, uint64_t right);
uint64_t ptap_float_multiply(uint64_t left, uint64_t right);
uint64_t ptap_float_divide(uint64_t left, uint64_t right);
/* As remainder(3): the quotient is rounded to nearest. */
uint64_t ptap_float_remainder(uint64_t left, uint64_t right);
uint64_t ptap_float_square_root(uint64_t value);

bool ptap_float_equal(uint64_t left, uint64_t right);
bool ptap_float_less(uint64_t left, uint64_t right);

/* Numbered as scripts number them. */
enum ptap_rounding {
    PTAP_ROUND_NEAREST_EVEN = 0,
    PTAP_ROUND_TO_ZERO = 1,
    PTAP_ROUND_DOWN = 2,
    PTAP_ROUND_UP = 3,
    PTAP_ROUND_NEAREST_AWAY = 4,
};

uint64_t ptap_float_from_integer(int64_t number);
uint64_t ptap_float_from_single(uint32_t value);
/* From the two words of the machine's long double, the lower first. */
uint64_t ptap_float_from_long_double(uint64_t mantissa, uint64_t top);
uint32_t ptap_float_to_single(uint64_t value);
/* A NaN gives 0, and a value that does not fit gives the nearest integer that does. */
int64_t ptap_float_to_integer(uint64_t value, enum ptap_rounding rounding);

#endif
