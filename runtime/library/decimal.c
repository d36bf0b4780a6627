/* Decimal conversion through a big integer: a power of ten is a power of two, which only moves the
   exponent, times a power of five, by which the integer is multiplied or divided. */
#include "runtime/library/decimal.h"

#include "runtime/library/float.h"

#define MOST_DIGITS 780 /* a tie between two doubles has 768: later ones can only break it */
#define MOST_PLACES 1074
#define MOST_POWER 330 /* beyond ten to plus or minus this, all is infinity or zero */
#define WORD_BITS 32
#define MOST_WORDS 176

struct big {
    int count;
    uint32_t words[MOST_WORDS]; /* the lowest first; the highest is not zero */
};

static void multiply_and_add(struct big *big, uint32_t factor, uint64_t carry)
{
    for (int i = 0; i < big->count; i++) {
        carry += (uint64_t)big->words[i] * factor;
        big->words[i] = (uint32_t)carry;
        carry >>= WORD_BITS;
    }
    for (; carry; carry >>= WORD_BITS)
        big->words[big->count++] = (uint32_t)carry;
}

/* Returns the remainder. */
static uint32_t divide(struct big *big, uint32_t divisor)
{
    uint64_t rest = 0;
    for (int i = big->count - 1; i >= 0; i--) {
        rest = rest << WORD_BITS | big->words[i];
        big->words[i] = (uint32_t)(rest / divisor);
        rest %= divisor;
    }
    while (big->count && !big->words[big->count - 1])
        big->count--;
    return (uint32_t)rest;
}

/* Multiplies by `base` to the `power`, rounding down. Returns whether anything was lost. */
static bool scale(struct big *big, uint32_t base, int power)
{
    bool lost = false;
    for (int left = power < 0 ? -power : power; left > 0;) {
        uint32_t factor = 1;
        for (; left > 0 && factor <= ~0U / base; left--)
            factor *= base;
        if (power > 0)
            multiply_and_add(big, factor, 0);
        else
            lost |= divide(big, factor) != 0;
    }
    return lost;
}

static int bit_count(const struct big *big)
{
    return big->count ? big->count * WORD_BITS - __builtin_clz(big->words[big->count - 1]) : 0;
}

struct writer {
    char *next, *last;
};

static void put(struct writer *writer, char character)
{
    if (writer->next < writer->last)
        *writer->next++ = character;
}

/* Writes a finite magnitude. Having no more than MOST_PLACES decimals, it needs no more. */
static void put_digits(struct writer *writer, struct ptap_float_parts parts, int places)
{
    struct big big;
    big.count = 0;
    multiply_and_add(&big, 0, parts.mantissa);
    scale(&big, 5, places);
    scale(&big, 2, parts.exponent + places + 1);
    multiply_and_add(&big, 1, 1);
    divide(&big, 2);

    char digits[MOST_POWER + MOST_PLACES];
    int count = 0;
    while (big.count || count <= places)
        digits[count++] = (char)('0' + divide(&big, 10));
    while (count-- > 0) {
        put(writer, digits[count]);
        if (count == places)
            put(writer, '.');
    }
}

void ptap_decimal_format(char *buffer, size_t size, uint64_t value, int64_t places)
{
    struct writer writer = {buffer, buffer + size - 1};
    if (value & PTAP_FLOAT_SIGN)
        put(&writer, '-');
    if (ptap_float_is_nan(value) || ptap_float_is_infinite(value)) {
        for (const char *name = ptap_float_is_nan(value) ? "nan" : "inf"; *name; name++)
            put(&writer, *name);
    } else {
        int exact = places < 1 ? 1 : places > MOST_PLACES ? MOST_PLACES : (int)places;
        put_digits(&writer, ptap_float_unpack(value), exact);
        for (; places > exact && writer.next < writer.last; places--)
            put(&writer, '0');
    }
    *writer.next = '\0';
}

/* A little over `digits` times ten to the `power` if it is `inexact`. */
struct number {
    struct big digits;
    int digit_count;
    int64_t power;
    bool inexact;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns whether the sign is a minus. */
static bool read_sign(const char **text)
{
    return (**text == '-' || **text == '+') && *(*text)++ == '-';
}

static void read_digits(const char **text, struct number *number, bool after_point)
{
    for (; is_digit(**text); ++*text) {
        number->power -= after_point;
        if (number->digit_count == MOST_DIGITS) {
            number->inexact |= **text != '0';
            number->power++;
        } else {
            multiply_and_add(&number->digits, 10, **text - '0');
            number->digit_count += number->digits.count > 0;
        }
    }
}

static int64_t read_exponent(const char **text)
{
    bool negative = read_sign(text);
    int64_t power = 0;
    for (; is_digit(**text); ++*text)
        if (power < 1LL << 40)
            power = 10 * power + (**text - '0');
    return negative ? -power : power;
}

static uint64_t nearest_double(struct number *number)
{
    struct big *big = &number->digits;
    if (!big->count || number->power + number->digit_count < -MOST_POWER)
        return 0;
    if (number->power + number->digit_count > MOST_POWER)
        return PTAP_FLOAT_INFINITY;
    /* Dividing by five costs under 7/3 of a bit, and 64 bits are to be left. */
    int power = (int)number->power, widened = 65 + (power < 0 ? -power * 7 / 3 : 0);
    scale(big, 2, widened);
    number->inexact |= scale(big, 5, power);
    int narrowed = bit_count(big) - 64;
    number->inexact |= scale(big, 2, -narrowed);
    uint64_t mantissa = (uint64_t)big->words[1] << WORD_BITS | big->words[0] | number->inexact;
    return ptap_float_pack(false, power - widened + narrowed, mantissa);
}

bool ptap_decimal_parse(const char *text, uint64_t *value)
{
    struct number number = {0};
    uint64_t sign = read_sign(&text) ? PTAP_FLOAT_SIGN : 0;
    read_digits(&text, &number, false);
    if (*text == '.') {
        text++;
        read_digits(&text, &number, true);
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        number.power += read_exponent(&text);
    }
    *value = sign | nearest_double(&number);
    return *text == '\0';
}
