/* Decimal numbers, and the formatter's short cut. */
#include "runtime/core/format_plain.h"

#define EIGHT_DIGITS 100000000

/* The 8 digits of a number below 10^8, a byte each, the first lowest. Each step halves the fields,
   dividing all of them at once by a multiplication. */
static uint64_t spread_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *next, uint32_t number, bool is_first)
{
    uint64_t digits = spread_digits(number);
    unsigned zeros = is_first ? __builtin_ctzll(digits | 1ULL << 56) / 8 : 0;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    __builtin_memcpy(next, &digits, 8);
    return next + 8 - zeros;
}

char *ptap_put_decimal(char *next, int64_t value)
{
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *next = '-';
    next += value < 0;
    if (size < EIGHT_DIGITS)
        return put_digits(next, size, true);
    uint64_t high = size / EIGHT_DIGITS;
    if (high >= EIGHT_DIGITS)
        next = put_digits(next, high / EIGHT_DIGITS, true);
    next = put_digits(next, high % EIGHT_DIGITS, high < EIGHT_DIGITS);
    return put_digits(next, size % EIGHT_DIGITS, false);
}

const char *ptap_format_plainly(struct ptap_sink *sink, const char *format, const int64_t **values)
{
    const int64_t *value = *values;
    char *next = sink->next, *end = sink->end;
    while (*format && end - next >= PTAP_PLAIN_ROOM) {
        int64_t length;
        if (*format != '%') {
            *next++ = *format++;
        } else if (format[1] == 'd') {
            next = ptap_put_decimal(next, *value++);
            format += 2;
        } else if (format[1] == 's' && *value &&
                   (length = ptap_copy_words(next, (const char *)(uintptr_t)*value, end - next)) >=
                       0) {
            next += length;
            value++;
            format += 2;
        } else if ((format[1] == '8' || format[1] == '4') && format[2] == 'b') {
            __builtin_memcpy(next, value++, 8);
            next += format[1] - '0';
            format += 3;
        } else {
            break;
        }
    }
    sink->next = next;
    *values = value;
    return format;
}
