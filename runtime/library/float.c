/* Software doubles. Each operation settles the special values, works out its result to a few more
   bits than are kept, with the lowest bit standing for all that follow, and rounds once. */
#include "runtime/library/float.h"

#define FRACTION_BITS 52
#define HIDDEN_BIT (1ULL << FRACTION_BITS)
#define BIAS 1023
#define INVALID (PTAP_FLOAT_INFINITY | PTAP_FLOAT_QUIET)
#define SINGLE_BITS 23
#define SINGLE_BIAS 127
#define SPARE_BITS 10 /* what fits below a mantissa, with room for a carry above it */

static bool is_zero(uint64_t value)
{
    return !(value & ~PTAP_FLOAT_SIGN);
}

static bool either_is_nan(uint64_t left, uint64_t right)
{
    return ptap_float_is_nan(left) || ptap_float_is_nan(right);
}

static uint64_t first_nan(uint64_t left, uint64_t right)
{
    return (ptap_float_is_nan(left) ? left : right) | PTAP_FLOAT_QUIET;
}

/* Shifts right, and sets the lowest bit if a set bit is lost. */
static uint64_t shift_inexactly(uint64_t bits, int count)
{
    if (count >= 64)
        return bits != 0;
    return bits >> count | ((bits & ((1ULL << count) - 1)) != 0);
}

/* Rounds a magnitude that is given in quarters, the last of which may stand for less. */
static uint64_t round_quarters(uint64_t quarters, bool negative, enum ptap_rounding rounding)
{
    uint64_t whole = quarters >> 2, rest = quarters & 3;
    switch (rounding) {
    case PTAP_ROUND_NEAREST_EVEN:
        return whole + (rest + (whole & 1) > 2);
    case PTAP_ROUND_NEAREST_AWAY:
        return whole + (rest >= 2);
    case PTAP_ROUND_DOWN:
        return whole + (rest && negative);
    case PTAP_ROUND_UP:
        return whole + (rest && !negative);
    default:
        return whole;
    }
}

struct ptap_float_parts ptap_float_unpack(uint64_t value)
{
    int biased = (int)(value >> FRACTION_BITS & 0x7ff);
    struct ptap_float_parts parts = {
        .negative = value >> 63,
        .exponent = (biased ? biased : 1) - BIAS - FRACTION_BITS,
        .mantissa = (value & (HIDDEN_BIT - 1)) | (biased ? HIDDEN_BIT : 0),
    };
    if (!biased && parts.mantissa) {
        int shift = __builtin_clzll(parts.mantissa) - (63 - FRACTION_BITS);
        parts.mantissa <<= shift;
        parts.exponent -= shift;
    }
    return parts;
}

/* The bits of a positive value in the format that has this `bias` and `fraction_bits`. */
static uint64_t pack_magnitude(int exponent, uint64_t mantissa, int bias, int fraction_bits)
{
    if (!mantissa)
        return 0;
    int zeros = __builtin_clzll(mantissa);
    int biased = exponent - zeros + 63 + bias, dropped = 63 - fraction_bits;
    if (biased > 2 * bias)
        return (uint64_t)(2 * bias + 1) << fraction_bits;
    if (biased < 1) {
        dropped += 1 - biased;
        biased = 1;
    }
    uint64_t quarters = shift_inexactly(mantissa << zeros, dropped - 2);
    /* The hidden bit, and a carry out of the rounding, add to the exponent. */
    return ((uint64_t)(biased - 1) << fraction_bits) +
           round_quarters(quarters, false, PTAP_ROUND_NEAREST_EVEN);
}

uint64_t ptap_float_pack(bool negative, int exponent, uint64_t mantissa)
{
    return (uint64_t)negative << 63 | pack_magnitude(exponent, mantissa, BIAS, FRACTION_BITS);
}

static uint64_t add_finite(uint64_t larger, uint64_t smaller)
{
    struct ptap_float_parts large = ptap_float_unpack(larger), small = ptap_float_unpack(smaller);
    uint64_t sum = large.mantissa << SPARE_BITS;
    uint64_t term = shift_inexactly(small.mantissa << SPARE_BITS, large.exponent - small.exponent);
    sum = large.negative == small.negative ? sum + term : sum - term;
    return ptap_float_pack(sum && large.negative, large.exponent - SPARE_BITS, sum);
}

uint64_t ptap_float_add(uint64_t left, uint64_t right)
{
    if (either_is_nan(left, right))
        return first_nan(left, right);
    bool ordered = (left & ~PTAP_FLOAT_SIGN) >= (right & ~PTAP_FLOAT_SIGN);
    uint64_t larger = ordered ? left : right, smaller = ordered ? right : left;
    if (ptap_float_is_infinite(larger))
        return (larger ^ smaller) == PTAP_FLOAT_SIGN ? INVALID : larger;
    if (is_zero(smaller))
        return is_zero(larger) ? larger & smaller : larger;
    return add_finite(larger, smaller);
}

uint64_t ptap_float_subtract(uint64_t left, uint64_t right)
{
    return ptap_float_add(left, ptap_float_is_nan(right) ? right : right ^ PTAP_FLOAT_SIGN);
}

uint64_t ptap_float_multiply(uint64_t left, uint64_t right)
{
    uint64_t sign = (left ^ right) & PTAP_FLOAT_SIGN;
    if (either_is_nan(left, right))
        return first_nan(left, right);
    if (ptap_float_is_infinite(left) || ptap_float_is_infinite(right))
        return is_zero(left) || is_zero(right) ? INVALID : sign | PTAP_FLOAT_INFINITY;
    struct ptap_float_parts one = ptap_float_unpack(left), other = ptap_float_unpack(right);
    unsigned __int128 product =
        (unsigned __int128)(one.mantissa << SPARE_BITS) * (other.mantissa << SPARE_BITS);
    return ptap_float_pack(sign, one.exponent + other.exponent + 64 - 2 * SPARE_BITS,
                           (uint64_t)(product >> 64) | ((uint64_t)product != 0));
}

/* Divides `*rest` times two to the `bits` by a `divisor` of at most 54 bits. Returns the low bits
   of the quotient and leaves the remainder in `*rest`. */
static uint64_t divide_shifted(uint64_t *rest, int bits, uint64_t divisor)
{
    uint64_t quotient = *rest / divisor;
    *rest %= divisor;
    for (int step; bits > 0; bits -= step) {
        step = bits < SPARE_BITS ? bits : SPARE_BITS;
        quotient = quotient << step | (*rest << step) / divisor;
        *rest = (*rest << step) % divisor;
    }
    return quotient;
}

uint64_t ptap_float_divide(uint64_t left, uint64_t right)
{
    enum {
        QUOTIENT_BITS = 60
    };
    uint64_t sign = (left ^ right) & PTAP_FLOAT_SIGN;
    if (either_is_nan(left, right))
        return first_nan(left, right);
    if (ptap_float_is_infinite(right))
        return ptap_float_is_infinite(left) ? INVALID : sign;
    struct ptap_float_parts top = ptap_float_unpack(left), bottom = ptap_float_unpack(right);
    if (ptap_float_is_infinite(left) || !bottom.mantissa)
        return is_zero(left) ? INVALID : sign | PTAP_FLOAT_INFINITY;
    uint64_t quotient = divide_shifted(&top.mantissa, QUOTIENT_BITS, bottom.mantissa);
    return ptap_float_pack(sign, top.exponent - bottom.exponent - QUOTIENT_BITS,
                           quotient | (top.mantissa != 0));
}

uint64_t ptap_float_remainder(uint64_t left, uint64_t right)
{
    if (either_is_nan(left, right))
        return first_nan(left, right);
    struct ptap_float_parts top = ptap_float_unpack(left), bottom = ptap_float_unpack(right);
    if (ptap_float_is_infinite(left) || !bottom.mantissa)
        return INVALID;
    /* Counted in halves of the divisor's last place, a dividend of half its size is whole too. */
    int exponent = bottom.exponent - 1;
    if (ptap_float_is_infinite(right) || top.exponent < exponent)
        return left;
    uint64_t rest = top.mantissa, divisor = bottom.mantissa * 2;
    bool odd = divide_shifted(&rest, top.exponent - exponent, divisor) & 1;
    if (2 * rest + odd > divisor)
        return ptap_float_pack(!top.negative, exponent, divisor - rest);
    return ptap_float_pack(top.negative, exponent, rest);
}

uint64_t ptap_float_square_root(uint64_t value)
{
    enum {
        WHOLE_BITS = 27, /* of the root of a mantissa */
        EXTRA_BITS = 30,
    };
    if (ptap_float_is_nan(value))
        return value | PTAP_FLOAT_QUIET;
    if (is_zero(value) || value == PTAP_FLOAT_INFINITY)
        return value;
    struct ptap_float_parts parts = ptap_float_unpack(value);
    if (parts.negative)
        return INVALID;
    int odd = parts.exponent & 1;
    uint64_t pairs = parts.mantissa << (odd + 64 - 2 * WHOLE_BITS), root = 0, rest = 0;
    for (int bit = 0; bit < WHOLE_BITS + EXTRA_BITS; bit++, pairs <<= 2) {
        uint64_t trial = 4 * root + 1;
        rest = rest << 2 | pairs >> 62;
        root = 2 * root + (rest >= trial);
        rest -= rest >= trial ? trial : 0;
    }
    return ptap_float_pack(false, (parts.exponent - odd) / 2 - EXTRA_BITS, root | (rest != 0));
}

/* An integer that sorts as the value does. */
static int64_t rank(uint64_t value)
{
    int64_t magnitude = (int64_t)(value & ~PTAP_FLOAT_SIGN);
    return value & PTAP_FLOAT_SIGN ? -magnitude : magnitude;
}

bool ptap_float_equal(uint64_t left, uint64_t right)
{
    return !either_is_nan(left, right) && rank(left) == rank(right);
}

bool ptap_float_less(uint64_t left, uint64_t right)
{
    return !either_is_nan(left, right) && rank(left) < rank(right);
}

uint64_t ptap_float_from_integer(int64_t number)
{
    return ptap_float_pack(number < 0, 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

uint64_t ptap_float_from_single(uint32_t value)
{
    bool negative = value >> 31;
    int biased = (int)(value >> SINGLE_BITS & 0xff);
    uint64_t fraction = value & ((1U << SINGLE_BITS) - 1);
    if (biased == 0xff)
        return (negative ? PTAP_FLOAT_SIGN : 0) | PTAP_FLOAT_INFINITY |
               (fraction ? PTAP_FLOAT_QUIET : 0) | fraction << (FRACTION_BITS - SINGLE_BITS);
    return ptap_float_pack(negative, (biased ? biased : 1) - SINGLE_BIAS - SINGLE_BITS,
                           biased ? fraction | 1U << SINGLE_BITS : fraction);
}

uint32_t ptap_float_to_single(uint64_t value)
{
    struct ptap_float_parts parts = ptap_float_unpack(value);
    uint64_t magnitude = pack_magnitude(parts.exponent, parts.mantissa, SINGLE_BIAS, SINGLE_BITS);
    if (ptap_float_is_nan(value))
        magnitude |= (parts.mantissa | PTAP_FLOAT_QUIET) >> (FRACTION_BITS - SINGLE_BITS);
    return (uint32_t)parts.negative << 31 | (uint32_t)magnitude;
}

int64_t ptap_float_to_integer(uint64_t value, enum ptap_rounding rounding)
{
    struct ptap_float_parts parts = ptap_float_unpack(value);
    if (ptap_float_is_nan(value))
        return 0;
    if (parts.exponent >= 63 - FRACTION_BITS)
        return (int64_t)(PTAP_FLOAT_SIGN - !parts.negative);
    uint64_t magnitude = parts.exponent >= 0
                             ? parts.mantissa << parts.exponent
                             : round_quarters(shift_inexactly(parts.mantissa << 2, -parts.exponent),
                                              parts.negative, rounding);
    return (int64_t)(parts.negative ? -magnitude : magnitude);
}
