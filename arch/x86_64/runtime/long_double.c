/* A long double has the x87's 80 bits: 64 of mantissa, then the exponent and the sign. */
#include "runtime/library/float.h"

uint64_t ptap_float_from_long_double(uint64_t mantissa, uint64_t top)
{
    const int highest = 0x7fff, bias = 16383, point = 63;
    int exponent = (int)(top & highest);
    bool is_negative = top >> 15 & 1;
    uint64_t sign = is_negative ? PTAP_FLOAT_SIGN : 0;
    if (exponent == highest)
        return sign | PTAP_FLOAT_INFINITY | (mantissa << 1 ? PTAP_FLOAT_QUIET : 0);
    if (!mantissa || exponent - bias < -1100)
        return sign;
    return ptap_float_pack(is_negative, exponent - bias - point, mantissa);
}
