/* The formatter's short cut: literal text, and the usual directives with no flag or width, written
   straight into a sink that has room to spare. */
#ifndef PTAP_RUNTIME_CORE_FORMAT_PLAIN_H
#define PTAP_RUNTIME_CORE_FORMAT_PLAIN_H

#include "runtime/core/sink.h"

#define PTAP_PLAIN_ROOM 32 /* enough for any number, and the rest of its last word */
#define PTAP_EIGHT_DIGITS 100000000

/* The 8 digits of a number below 10^8, a byte each, the first lowest. Each step halves the fields,
   dividing all of them at once by a multiplication. */
static inline uint64_t ptap_spread_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static inline char *ptap_put_digits(char *next, uint32_t number, bool is_first)
{
    uint64_t digits = ptap_spread_digits(number);
    unsigned zeros = is_first ? __builtin_ctzll(digits | 1ULL << 56) / 8 : 0;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    __builtin_memcpy(next, &digits, 8);
    return next + 8 - zeros;
}

static inline char *ptap_put_decimal(char *next, int64_t value)
{
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *next = '-';
    next += value < 0;
    if (size < PTAP_EIGHT_DIGITS)
        return ptap_put_digits(next, size, true);
    uint64_t high = size / PTAP_EIGHT_DIGITS;
    if (high >= PTAP_EIGHT_DIGITS)
        next = ptap_put_digits(next, high / PTAP_EIGHT_DIGITS, true);
    next = ptap_put_digits(next, high % PTAP_EIGHT_DIGITS, high < PTAP_EIGHT_DIGITS);
    return ptap_put_digits(next, size % PTAP_EIGHT_DIGITS, false);
}

/* Goes as far as it can, and returns what is left of the format. */
static inline const char *ptap_format_plainly(struct ptap_sink *sink, const char *format,
                                              const int64_t **values)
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

#endif
