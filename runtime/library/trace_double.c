/* The digits of %e, %f, %g and %a, with no floating point. A double is a whole number times a
   power of 2, so its decimals are finite: all are worked out, and then rounded once, to even. */
#include "runtime/library/trace_format.h"

#define FRACTION_BITS 52
#define BIAS 1023
#define LIMB 1000000000U
#define LIMB_DIGITS 9
#define LIMBS 88 /* for 2^53 * 5^1074 */

/* 0.DIGITS times 10 to the power of `point`. Zero has no digit, and its point is 1. */
struct decimal {
    char digits[LIMBS * LIMB_DIGITS];
    int count, point;
};

static int multiply(uint32_t *limbs, int count, uint32_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < count || carry; i++) {
        carry += i < count ? (uint64_t)limbs[i] * factor : 0;
        count += i == count;
        limbs[i] = carry % LIMB;
        carry /= LIMB;
    }
    return count;
}

static void expand(struct decimal *decimal, uint64_t significand, int exponent)
{
    uint32_t limbs[LIMBS] = {significand % LIMB, significand / LIMB};
    int count = 2;
    for (int left = exponent < 0 ? -exponent : exponent; significand && left > 0;) {
        uint32_t factor = 1;
        for (int i = 0; i < 12 && left; i++, left--)
            factor *= exponent < 0 ? 5 : 2;
        count = multiply(limbs, count, factor);
    }
    decimal->count = 0;
    while (count--)
        for (uint32_t unit = LIMB / 10; unit; unit /= 10)
            if (decimal->count || limbs[count] / unit)
                decimal->digits[decimal->count++] = (char)(limbs[count] / unit % 10);
    decimal->point = significand ? decimal->count + (exponent < 0 ? exponent : 0) : 1;
}

static int digit_at(const struct decimal *decimal, int index)
{
    return index >= 0 && index < decimal->count ? decimal->digits[index] : 0;
}

static void drop_final_zeros(struct decimal *decimal)
{
    while (decimal->count && !decimal->digits[decimal->count - 1])
        decimal->count--;
}

static void round_to(struct decimal *decimal, int kept)
{
    drop_final_zeros(decimal);
    if (kept >= decimal->count)
        return;
    int next = digit_at(decimal, kept);
    bool goes_up =
        next > 5 || (next == 5 && (kept + 1 < decimal->count || digit_at(decimal, kept - 1) % 2));
    decimal->count = kept > 0 ? kept : 0;
    while (goes_up && decimal->count && decimal->digits[decimal->count - 1] == 9)
        decimal->count--;
    if (goes_up && decimal->count) {
        decimal->digits[decimal->count - 1]++;
    } else if (goes_up) {
        decimal->digits[decimal->count++] = 1;
        decimal->point++;
    }
    drop_final_zeros(decimal);
}

/* The point goes before the digit at `point`. */
static void put_digits(struct ptap_trace_text *text, const struct decimal *decimal, int point,
                       int places, bool keeps_point)
{
    for (int index = point > 0 ? 0 : point - 1; index < point; index++)
        ptap_trace_put(text, (char)('0' + digit_at(decimal, index)));
    if (places || keeps_point)
        ptap_trace_put(text, '.');
    for (int index = point; index < point + places; index++)
        ptap_trace_put(text, (char)('0' + digit_at(decimal, index)));
}

static void put_exponent(struct ptap_trace_text *text, char letter, int exponent, int least_unit)
{
    int size = exponent < 0 ? -exponent : exponent;
    ptap_trace_put(text, letter);
    ptap_trace_put(text, exponent < 0 ? '-' : '+');
    for (int unit = 1000; unit; unit /= 10)
        if (size >= unit || unit <= least_unit)
            ptap_trace_put(text, (char)('0' + size / unit % 10));
}

static void put_hexadecimal(struct ptap_trace_text *text, const struct ptap_conversion *conversion,
                            uint64_t significand, int exponent)
{
    const char *symbols = conversion->letter == 'A' ? "0123456789ABCDEF" : "0123456789abcdef";
    int places = conversion->precision;
    if (places < 0)
        for (places = FRACTION_BITS / 4;
             places && !(significand >> (FRACTION_BITS - 4 * places) & 15);)
            places--;
    exponent = significand ? exponent + FRACTION_BITS : 0;
    int dropped = FRACTION_BITS - 4 * places;
    if (dropped > 0)
        significand += (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
    ptap_trace_put(text, symbols[significand >> FRACTION_BITS]);
    if (places || conversion->alternate)
        ptap_trace_put(text, '.');
    for (int shift = FRACTION_BITS - 4; places--; shift -= 4)
        ptap_trace_put(text, symbols[shift >= 0 ? significand >> shift & 15 : 0]);
    put_exponent(text, conversion->letter == 'A' ? 'P' : 'p', exponent, 1);
}

void ptap_trace_put_double(struct ptap_trace_text *text, const struct ptap_conversion *conversion)
{
    int field = (int)(conversion->value >> FRACTION_BITS & 0x7ff);
    int exponent = (field ? field : 1) - BIAS - FRACTION_BITS;
    uint64_t one = 1ULL << FRACTION_BITS, significand = conversion->value % one + (field ? one : 0);
    char letter = (char)(conversion->letter | 0x20);
    if (letter == 'a') {
        put_hexadecimal(text, conversion, significand, exponent);
        return;
    }
    struct decimal decimal;
    int places = conversion->precision < 0 ? 6 : conversion->precision;
    expand(&decimal, significand, exponent);
    places -= letter == 'g' && places;
    round_to(&decimal, places + (letter == 'f' ? decimal.point : 1));
    bool is_fixed =
        letter == 'f' || (letter == 'g' && decimal.point > -4 && decimal.point <= places + 1);
    int point = is_fixed ? decimal.point : 1;
    if (letter == 'g')
        places = (conversion->alternate ? places + 1 : decimal.count) - point;
    put_digits(text, &decimal, point, places > 0 ? places : 0, conversion->alternate);
    if (!is_fixed)
        put_exponent(text, conversion->letter < 'a' ? 'E' : 'e', decimal.point - 1, 10);
}
