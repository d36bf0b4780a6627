/* A long double has IEEE's 128 bits: 112 of fraction, then the exponent and the sign. */
#include "runtime/library/float.h"

uint64_t ptap_float_from_long_double(uint64_t mantissa, uint64_t top)
{
    const int highest = 0x7fff, bias = 16383, point = 62, upper_bits = 48;
    int exponent = (int)(top >> upper_bits & highest);
    bool is_negative = top >> 63;
    uint64_t sign = top & PTAP_FLOAT_SIGN, upper = top & ((1ULL << upper_bits) - 1);
    if (exponent == highest)
        return sign | PTAP_FLOAT_INFINITY | (upper || mantissa ? PTAP_FLOAT_QUIET : 0);
    if (exponent - bias < -1100)
        return sign;
    int shift = point - upper_bits;
    bool is_inexact = mantissa << shift;
    return ptap_float_pack(is_negative, exponent - bias - point,
                           1ULL << point | upper << shift | mantissa >> (64 - shift) | is_inexact);
}
