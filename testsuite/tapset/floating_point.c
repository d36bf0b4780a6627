/* Compares runtime/library's software doubles with the processor and the C library, on values that
   are chosen to be awkward and then on random ones. Prints TAP. */
#include "runtime/library/decimal.h"
#include "runtime/library/float.h"

#include <emmintrin.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 300000
#define TEXT_SIZE 2048

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double value_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

/* Runs of ones and zeros, which make ties and long carries, at exponents near the format's edges,
   near 1, or near that of `neighbour`. */
static uint64_t awkward(uint64_t neighbour)
{
    const uint64_t exponents[] = {0, 1023, 2047, 1023 - 140, neighbour >> 52, random_bits()};
    const uint64_t fractions[] = {0,
                                  ~0ULL << lrand48() % 64,
                                  ~0ULL >> lrand48() % 64,
                                  random_bits() << lrand48() % 64,
                                  neighbour,
                                  random_bits()};
    const uint64_t steps[] = {0, lrand48() % 5 - 2, lrand48() % 140 - 70};
    uint64_t exponent = (exponents[lrand48() % 6] + steps[lrand48() % 3]) & 0x7ff;
    return random_bits() << 63 | exponent << 52 | (fractions[lrand48() % 6] & ((1ULL << 52) - 1));
}

/* The instruction itself, since the compiler may swap operands, and the first NaN wins. */
#define HARDWARE(instruction, left, right)                                                         \
    ({                                                                                             \
        double result = value_of(left);                                                            \
        __asm__(instruction " %1, %0" : "+x"(result) : "x"(value_of(right)));                      \
        bool invalid = isnan(result) && !isnan(value_of(left)) && !isnan(value_of(right));         \
        invalid ? bits_of(result) & ~PTAP_FLOAT_SIGN : bits_of(result);                            \
    })

static bool adds(uint64_t left, uint64_t right)
{
    return ptap_float_add(left, right) == HARDWARE("addsd", left, right) &&
           ptap_float_subtract(left, right) == HARDWARE("subsd", left, right);
}

static bool multiplies(uint64_t left, uint64_t right)
{
    return ptap_float_multiply(left, right) == HARDWARE("mulsd", left, right) &&
           ptap_float_divide(left, right) == HARDWARE("divsd", left, right);
}

static bool takes_roots(uint64_t left, uint64_t right)
{
    return ptap_float_square_root(left) == HARDWARE("sqrtsd", left, left) &&
           ptap_float_square_root(right) == HARDWARE("sqrtsd", right, right);
}

static bool takes_remainders(uint64_t left, uint64_t right)
{
    double expected = (double)remainderl(value_of(left), value_of(right));
    uint64_t found = ptap_float_remainder(left, right);
    return isnan(expected) ? isnan(value_of(found)) : found == bits_of(expected);
}

static bool compares(uint64_t left, uint64_t right)
{
    return ptap_float_equal(left, right) == (value_of(left) == value_of(right)) &&
           ptap_float_less(left, right) == (value_of(left) < value_of(right));
}

static bool converts_singles(uint64_t left, uint64_t right)
{
    uint32_t single = (uint32_t)(right >> 32);
    __m128 narrowed = _mm_cvtpd_ps(_mm_set_sd(value_of(left)));
    __m128d widened = _mm_cvtps_pd(_mm_castsi128_ps(_mm_cvtsi32_si128((int)single)));
    return ptap_float_to_single(left) == (uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(narrowed)) &&
           ptap_float_from_single(single) == bits_of(_mm_cvtsd_f64(widened));
}

static int64_t saturated(double whole)
{
    if (isnan(whole))
        return 0;
    return whole >= 0x1p63 ? INT64_MAX : whole < -0x1p63 ? INT64_MIN : (int64_t)whole;
}

static bool converts_integers(uint64_t left, uint64_t right)
{
    static double (*const roundings[])(double) = {rint, trunc, floor, ceil, round};
    for (int i = 0; i < 5; i++)
        if (ptap_float_to_integer(left, i) != saturated(roundings[i](value_of(left))))
            return false;
    int64_t number = (int64_t)right >> left % 64;
    return ptap_float_from_integer(number) == bits_of((double)number);
}

/* printf() takes a tie to even, unless it is told which way to round. */
static bool formats(uint64_t left, uint64_t right)
{
    char expected[TEXT_SIZE], found[TEXT_SIZE];
    int places = 1 + (int)(right % (right % 7 ? 20 : 1200));
    double value = value_of(left);
    int length = snprintf(expected, sizeof expected, "%.1300f", value);
    const char *dropped = isfinite(value) ? expected + length - 1300 + places : "";
    if (*dropped == '5' && !dropped[1 + strspn(dropped + 1, "0")])
        fesetround(value < 0 ? FE_DOWNWARD : FE_UPWARD);
    snprintf(expected, sizeof expected, "%.*f", places, value);
    fesetround(FE_TONEAREST);
    ptap_decimal_format(found, sizeof found, left, places);
    return strcmp(expected, found) == 0;
}

/* The text is half way between two doubles, cut short or with a little added. */
static bool parses(uint64_t left, uint64_t right)
{
    char text[TEXT_SIZE];
    long double middle = ((long double)value_of(left) + value_of(left + 1)) / 2;
    if (!isfinite(middle))
        middle = (long double)right * 0x1p1000L;
    snprintf(text, sizeof text, "%.*Le", right % 3 ? 1 + (int)(right % 25) : 900, middle);
    if (right % 5 == 0)
        strchr(text, 'e')[-1] = '1';
    uint64_t found;
    return ptap_decimal_parse(text, &found) && found == bits_of(strtod(text, NULL));
}

static void try(const char *what, bool (*agrees)(uint64_t, uint64_t), int rounds)
{
    for (int i = 0; i < rounds; i++) {
        uint64_t left = awkward(random_bits()), right = awkward(left);
        if (!agrees(left, right)) {
            printf("not ok - %s\n# at %016" PRIx64 ", %016" PRIx64 "\n", what, left, right);
            return;
        }
    }
    printf("ok - %s\n", what);
}

int main(void)
{
    srand48(1);
    try("sums and differences", adds, ROUNDS);
    try("products and quotients", multiplies, ROUNDS);
    try("square roots", takes_roots, ROUNDS);
    try("remainders", takes_remainders, ROUNDS / 3);
    try("comparisons", compares, ROUNDS);
    try("to and from floats", converts_singles, ROUNDS);
    try("to and from integers", converts_integers, ROUNDS);
    try("to decimal", formats, ROUNDS / 30);
    try("from decimal", parses, ROUNDS / 30);
    return 0;
}
