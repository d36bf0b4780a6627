/* Reads a C format, and writes all of its conversions but the digits of doubles. The format comes
   from the traced binary, so nothing in it is trusted: %n writes nothing. */
#include "runtime/library/trace_format.h"

#define WIDEST 8192

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool take(struct ptap_trace_reader *reader, char wanted)
{
    bool is_there = *reader->cursor == wanted;
    reader->cursor += is_there;
    return is_there;
}

static int take_number(struct ptap_trace_reader *reader)
{
    int number = 0;
    for (; is_digit(*reader->cursor); reader->cursor++)
        number = number < WIDEST ? 10 * number + (*reader->cursor - '0') : WIDEST;
    return number < WIDEST ? number : WIDEST;
}

/* The N of "N$", less 1; or PTAP_NONE. */
static unsigned take_position(struct ptap_trace_reader *reader)
{
    const char *start = reader->cursor;
    int number = take_number(reader);
    if (number && take(reader, '$'))
        return number - 1;
    reader->cursor = start;
    return PTAP_NONE;
}

static uint64_t value_at(const struct ptap_trace_reader *reader, unsigned position)
{
    return position < reader->count ? reader->arguments[position] : 0;
}

static int take_amount(struct ptap_trace_reader *reader)
{
    if (!take(reader, '*'))
        return take_number(reader);
    unsigned position = take_position(reader);
    int amount = (int)value_at(reader, position == PTAP_NONE ? reader->next++ : position);
    return amount > WIDEST ? WIDEST : amount < -WIDEST ? -WIDEST : amount;
}

static void take_flags(struct ptap_trace_reader *reader, struct ptap_conversion *conversion)
{
    for (;;) {
        if (take(reader, '-'))
            conversion->left = true;
        else if (take(reader, '+'))
            conversion->plus = true;
        else if (take(reader, ' '))
            conversion->space = true;
        else if (take(reader, '#'))
            conversion->alternate = true;
        else if (take(reader, '0'))
            conversion->zero = true;
        else if (!take(reader, '\'') && !take(reader, 'I'))
            return;
    }
}

static unsigned take_size(struct ptap_trace_reader *reader)
{
    for (unsigned bits = 32;; reader->cursor++) {
        char size = *reader->cursor;
        if (size == 'h')
            bits = bits == 16 ? 8 : 16;
        else if (size == 'l' || size == 'z' || size == 'j' || size == 't' || size == 'q' ||
                 size == 'L' || size == 'Z')
            bits = 64;
        else
            return bits;
    }
}

/* All that can come between the percent sign and the size. */
static void take_layout(struct ptap_trace_reader *reader, struct ptap_conversion *conversion)
{
    conversion->argument = take_position(reader);
    take_flags(reader, conversion);
    int width = take_amount(reader);
    conversion->left |= width < 0;
    conversion->width = width < 0 ? -width : width;
    if (take(reader, '.'))
        conversion->precision = take_amount(reader);
}

bool ptap_trace_next(struct ptap_trace_reader *reader, struct ptap_conversion *conversion)
{
    const char *start = reader->cursor;
    while (*start && *start != '%')
        start++;
    *conversion = (struct ptap_conversion){.start = start, .precision = -1, .argument = PTAP_NONE};
    reader->cursor = *start ? start + 1 : start;
    if (!*start)
        return false;
    if (*reader->cursor < 'a')
        take_layout(reader, conversion);
    conversion->bits = take_size(reader);
    char letter = *reader->cursor;
    reader->cursor += letter != '\0';
    /* A wide string is not followed. */
    conversion->letter =
        (char)(letter == 'S' || (letter == 's' && conversion->bits == 64) ? 'p' : letter);
    if (conversion->argument == PTAP_NONE && letter != '%' && letter != 'm')
        conversion->argument = reader->next++;
    conversion->value = value_at(reader, conversion->argument);
    return true;
}

static void put_bytes(struct ptap_trace_text *text, const char *start, const char *end)
{
    size_t count = end - start, room = text->length < text->size ? text->size - text->length : 0;
    char *to = text->bytes + text->size - room;
    for (size_t i = 0; i < count && i < room; i++)
        to[i] = start[i];
    text->length += count;
}

static void put_string(struct ptap_trace_text *text, const char *string)
{
    while (*string)
        ptap_trace_put(text, *string++);
}

static void repeat(struct ptap_trace_text *text, char byte, int64_t count)
{
    for (; count > 0; count--)
        ptap_trace_put(text, byte);
}

/* A field whose body is `length` bytes long. Returns how many spaces must follow the body. */
static int64_t open_field(struct ptap_trace_text *text, const struct ptap_conversion *conversion,
                          const char *prefix, size_t length, bool pads_with_zeros)
{
    int64_t padding = conversion->width - (int64_t)length;
    if (padding <= 0) {
        put_string(text, prefix);
        return 0;
    }
    for (const char *each = prefix; *each; each++)
        padding--;
    repeat(text, ' ', conversion->left || pads_with_zeros ? 0 : padding);
    put_string(text, prefix);
    repeat(text, '0', !conversion->left && pads_with_zeros ? padding : 0);
    return conversion->left ? padding : 0;
}

static void put_field(struct ptap_trace_text *text, const struct ptap_conversion *conversion,
                      const char *prefix, const char *bytes, size_t length)
{
    int64_t after = open_field(text, conversion, prefix, length, false);
    put_bytes(text, bytes, bytes + length);
    repeat(text, ' ', after);
}

static const char *sign_of(const struct ptap_conversion *conversion, bool is_negative)
{
    return is_negative ? "-" : conversion->plus ? "+" : conversion->space ? " " : "";
}

/* Writes backwards from `end`, and returns the first digit. 0 has none. */
static char *write_digits(char *end, uint64_t value, char letter)
{
    const char *symbols = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned bits = letter == 'b' || letter == 'B' ? 1 : letter == 'o' ? 3 : 4;
    if (letter == 'd' || letter == 'i' || letter == 'u') {
        for (; value >= 10; value /= 100) {
            unsigned pair = value % 100;
            *--end = (char)('0' + pair % 10);
            *--end = (char)('0' + pair / 10);
        }
    }
    for (; value; value >>= bits)
        *--end = symbols[value & ((1U << bits) - 1)];
    return end;
}

static void put_integer(struct ptap_trace_text *text, const struct ptap_conversion *conversion)
{
    char letter = conversion->letter, digits[64], radix[] = {'0', letter, '\0'};
    unsigned unused = letter == 'p' ? 0 : 64 - conversion->bits;
    uint64_t value = conversion->value << unused >> unused;
    const char *prefix = letter == 'p' ? "0x" : "";
    if (letter == 'd' || letter == 'i') {
        int64_t number = (int64_t)(value << unused) >> unused;
        value = number < 0 ? 0 - (uint64_t)number : value;
        prefix = sign_of(conversion, number < 0);
    } else if (conversion->alternate && value && letter != 'u' && letter != 'o' && letter != 'p') {
        prefix = radix;
    }
    const char *end = digits + sizeof digits,
               *first = write_digits(digits + sizeof digits, value, letter);
    int64_t zeros = (conversion->precision < 0 ? 1 : conversion->precision) - (end - first);
    if (zeros <= 0)
        zeros = letter == 'o' && conversion->alternate;
    int64_t after = open_field(text, conversion, prefix, zeros + (end - first),
                               conversion->zero && conversion->precision < 0);
    repeat(text, '0', zeros);
    put_bytes(text, first, end);
    repeat(text, ' ', after);
}

static void put_float(struct ptap_trace_text *text, const struct ptap_conversion *conversion)
{
    bool is_upper = conversion->letter < 'a';
    const char *sign = sign_of(conversion, conversion->value >> 63);
    if ((conversion->value >> 52 & 0x7ff) == 0x7ff) {
        const char *names = is_upper ? "INFNAN" : "infnan";
        put_field(text, conversion, sign, names + (conversion->value << 12 ? 3 : 0), 3);
        return;
    }
    char prefix[4] = {0};
    struct ptap_trace_text start = {.bytes = prefix, .size = sizeof prefix}, measure = {0};
    put_string(&start, sign);
    put_string(&start, conversion->letter == 'a' ? "0x" : conversion->letter == 'A' ? "0X" : "");
    if (conversion->width)
        ptap_trace_put_double(&measure, conversion);
    int64_t after = open_field(text, conversion, prefix, measure.length, conversion->zero);
    ptap_trace_put_double(text, conversion);
    repeat(text, ' ', after);
}

/* False if the conversion is to be shown as it was written. */
static bool put_value(struct ptap_trace_text *text, const struct ptap_conversion *conversion)
{
    char character = (char)conversion->value;
    switch (conversion->letter) {
    case '%':
        ptap_trace_put(text, '%');
        return true;
    case 'n':
        return true;
    case 'c':
        put_field(text, conversion, "", &character, 1);
        return true;
    case 'p':
        if (conversion->value)
            put_integer(text, conversion);
        else
            put_field(text, conversion, "", "(nil)", 5);
        return true;
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X':
    case 'b':
    case 'B':
        put_integer(text, conversion);
        return true;
    default:
        if (ptap_trace_is_float(conversion))
            put_float(text, conversion);
        return ptap_trace_is_float(conversion);
    }
}

void ptap_trace_format(struct ptap_trace_text *text, const struct ptap_site *site,
                       const struct ptap_trace_record *record, size_t size)
{
    size_t count = (size - sizeof *record) / sizeof *record->arguments;
    count = count < (uint64_t)site->parameter ? count : (uint64_t)site->parameter;
    struct ptap_trace_reader reader = {
        .cursor = site->format, .arguments = record->arguments, .count = count};
    const char *string = (const char *)(record->arguments + count);
    const char *end = (const char *)record + size;
    for (;;) {
        const char *literal = reader.cursor;
        struct ptap_conversion conversion;
        bool has_more = ptap_trace_next(&reader, &conversion);
        put_bytes(text, literal, conversion.start);
        if (!has_more)
            return;
        if (conversion.letter == 's') {
            const char *zero = string;
            while (zero < end && *zero)
                zero++;
            put_field(text, &conversion, "", string, zero - string);
            string = zero + (zero < end);
        } else if (!put_value(text, &conversion)) {
            put_bytes(text, conversion.start, reader.cursor);
        }
    }
}
