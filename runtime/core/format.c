/* The one formatter. Scripts and C code differ in how a directive is read and where its values come
   from; both get SystemTap's rendering, in which 0 has a prefix too ("0x0"). */
#include "runtime/core/format.h"

#include "runtime/core/format_plain.h"
#include "runtime/core/handler.h"
#include "runtime/core/sink.h"

#define WIDTH_MAX 8192
#define MEMORY_MAX (1024 * 1024)
#define ABSENT (-1)

struct directive {
    bool zero, plus, space, left, alternate;
    int64_t width, precision;
    char conversion;
};

static const char lower_digits[] = "0123456789abcdef";

static void pad_before(struct ptap_sink *sink, const struct directive *directive, int64_t length,
                       char byte)
{
    if (!directive->left && directive->width > length)
        ptap_sink_repeat(sink, byte, directive->width - length);
}

static void pad_after(struct ptap_sink *sink, const struct directive *directive, int64_t length,
                      char byte)
{
    if (directive->left && directive->width > length)
        ptap_sink_repeat(sink, byte, directive->width - length);
}

static void put_padded(struct ptap_sink *sink, const struct directive *directive, const char *bytes,
                       size_t length, char padding)
{
    pad_before(sink, directive, length, padding);
    ptap_sink_add(sink, bytes, length);
    pad_after(sink, directive, length, padding);
}

/* These write backwards from `end`, and return the first digit. */

static char *decimal_digits(char *end, uint64_t value)
{
    for (; value >= 100; value /= 100) {
        uint32_t pair = value % 100;
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + (uint32_t)value % 10);
    if (value >= 10)
        *--end = (char)('0' + (uint32_t)value / 10);
    return end;
}

static char *digits(char *end, uint64_t value, char conversion)
{
    if (conversion == 'd' || conversion == 'u')
        return decimal_digits(end, value);
    const char *symbols = conversion == 'X' ? "0123456789ABCDEF" : lower_digits;
    unsigned bits = conversion == 'o' ? 3 : 4;
    do
        *--end = symbols[value & ((1U << bits) - 1)];
    while (value >>= bits);
    return end;
}

static const char *number_prefix(const struct directive *directive, int64_t value)
{
    switch (directive->conversion) {
    case 'd':
        return value < 0 ? "-" : directive->plus ? "+" : directive->space ? " " : "";
    case 'p':
        return "0x";
    case 'x':
        return directive->alternate ? "0x" : "";
    case 'X':
        return directive->alternate ? "0X" : "";
    case 'o':
        return directive->alternate ? "0" : "";
    default:
        return "";
    }
}

static void put_number(struct ptap_sink *sink, const struct directive *directive, int64_t value)
{
    char text[24];
    char *end = text + sizeof text;
    bool negative = directive->conversion == 'd' && value < 0;
    char *first =
        digits(end, negative ? 0 - (uint64_t)value : (uint64_t)value, directive->conversion);
    const char *prefix = number_prefix(directive, value);
    int64_t prefix_length = !prefix[0] ? 0 : !prefix[1] ? 1 : 2;
    int64_t length = prefix_length + (end - first);
    int64_t zeros =
        (directive->precision < WIDTH_MAX ? directive->precision : WIDTH_MAX) - (end - first);
    if (directive->zero && !directive->left && zeros < directive->width - length)
        zeros = directive->width - length;
    if (zeros > 0)
        length += zeros;
    pad_before(sink, directive, length, ' ');
    ptap_sink_add(sink, prefix, prefix_length);
    if (zeros > 0)
        ptap_sink_repeat(sink, '0', zeros);
    ptap_sink_add(sink, first, end - first);
    pad_after(sink, directive, length, ' ');
}

static void put_character(struct ptap_sink *sink, const struct directive *directive,
                          unsigned char byte)
{
    char text[4] = {'\\', (char)byte};
    size_t length = 2;
    if (!directive->alternate || (byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\')) {
        text[0] = (char)byte;
        length = 1;
    } else if (byte >= '\a' && byte <= '\r') {
        text[1] = "abtnvfr"[byte - '\a'];
    } else if (byte < ' ' || byte > '~') {
        for (length = 1; length < 4; length++)
            text[length] = (char)('0' + (byte >> (9 - 3 * length) & 7));
    }
    put_padded(sink, directive, text, length, ' ');
}

static void put_string(struct ptap_sink *sink, const struct directive *directive,
                       const char *string)
{
    int64_t length = 0;
    if (directive->precision == ABSENT)
        length = ptap_measure(string);
    while (length < directive->precision && string[length])
        length++;
    put_padded(sink, directive, string, length, ' ');
}

static void put_binary(struct ptap_sink *sink, const struct directive *directive, int64_t value)
{
    int64_t size = directive->precision == ABSENT ? directive->width : directive->precision;
    if (size != 1 && size != 2 && size != 4)
        size = sizeof value;
    put_padded(sink, directive, (const char *)&value, size, '\0');
}

static void put_memory(struct ptap_context *context, struct ptap_sink *sink,
                       const struct directive *directive, uint64_t address)
{
    int64_t size = directive->precision > 0 ? directive->precision : 1;
    if (size > MEMORY_MAX) {
        ptap_error(context, "%lld is too many bytes for a memory dump", (long long)size);
        return;
    }
    bool in_hex = directive->conversion == 'M';
    pad_before(sink, directive, size << in_hex, ' ');
    unsigned char bytes[256];
    for (int64_t done = 0; done < size; done += sizeof bytes) {
        size_t part = size - done < (int64_t)sizeof bytes ? (size_t)(size - done) : sizeof bytes;
        if (!ptap_host_read(context, bytes, address + done, part)) {
            ptap_read_fault(context, address + done);
            return;
        }
        if (!in_hex)
            ptap_sink_add(sink, (const char *)bytes, part);
        for (size_t i = 0; in_hex && i < part; i++) {
            ptap_sink_add_byte(sink, lower_digits[bytes[i] >> 4]);
            ptap_sink_add_byte(sink, lower_digits[bytes[i] & 15]);
        }
    }
    pad_after(sink, directive, size << in_hex, ' ');
}

static void put_value(struct ptap_sink *sink, const struct directive *directive, int64_t value)
{
    if (directive->conversion == '%')
        ptap_sink_add_byte(sink, '%');
    else if (directive->conversion == 'c')
        put_character(sink, directive, value);
    else if (directive->conversion == 's')
        put_string(sink, directive, value ? PTAP_STRING(value) : "(null)");
    else if (directive->conversion == 'b')
        put_binary(sink, directive, value);
    else
        put_number(sink, directive, value);
}

/* In a script the flag 0 has an effect only if it is the first. */
static const char *read_flags(const char *format, struct directive *directive, bool in_script)
{
    for (const char *first = format;; format++) {
        if (*format == '0')
            directive->zero |= !in_script || format == first;
        else if (*format == '+')
            directive->plus = true;
        else if (*format == ' ')
            directive->space = true;
        else if (*format == '-')
            directive->left = true;
        else if (*format == '#')
            directive->alternate = true;
        else
            return format;
    }
}

/* Where values come from: a script's cells, or else C's arguments. */
struct source {
    const int64_t *cells;
    va_list *arguments;
};

static const char *read_count(const char *format, struct source *source, int64_t *count)
{
    if (*format == '*') {
        *count = source->arguments ? va_arg(*source->arguments, int) : *source->cells++;
        if (*count < 0 && !source->arguments)
            *count = 0;
        return format + 1;
    }
    if (*format >= '0' && *format <= '9')
        *count = 0;
    for (; *format >= '0' && *format <= '9'; format++)
        if (*count <= MEMORY_MAX)
            *count = *count * 10 + (*format - '0');
    return format;
}

static int64_t next_argument(va_list *arguments, char conversion, bool is_long)
{
    if (conversion == 's' || conversion == 'p')
        return PTAP_CELL(va_arg(*arguments, const char *));
    if (is_long)
        return va_arg(*arguments, long long);
    int value = va_arg(*arguments, int);
    return conversion == 'd' ? value : (int64_t)(unsigned)value;
}

/* `format` follows the "%". Returns what follows the directive. */
static const char *read_directive(const char *format, struct source *source,
                                  struct directive *directive, int64_t *value)
{
    *directive = (struct directive){.precision = ABSENT};
    format = read_flags(format, directive, !source->arguments);
    format = read_count(format, source, &directive->width);
    if (*format == '.')
        format = read_count(format + 1, source, &directive->precision);
    if (directive->width < 0) {
        directive->left = true;
        directive->width = -directive->width;
    }
    if (directive->width > WIDTH_MAX)
        directive->width = WIDTH_MAX;
    if (directive->precision < 0)
        directive->precision = ABSENT;
    bool is_long = false;
    for (; *format == 'l' || *format == 'z' || *format == 'h'; format++)
        is_long = *format != 'h';
    directive->conversion = (char)(*format == 'i' ? 'd' : *format ? *format : '%');
    *value = 0;
    if (directive->conversion != '%')
        *value = source->arguments
                     ? next_argument(source->arguments, directive->conversion, is_long)
                     : *source->cells++;
    return *format ? format + 1 : format;
}

/* Returns what follows the next "%", or NULL at the end. */
static inline const char *put_literal(struct ptap_sink *sink, const char *format)
{
    const char *end = format;
    while (*end && *end != '%')
        end++;
    ptap_sink_add(sink, format, end - format);
    return *end ? end + 1 : NULL;
}

static void format_for_c(struct ptap_sink *sink, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    struct source source = {.arguments = &rest};
    while ((format = put_literal(sink, format))) {
        struct directive directive;
        int64_t value;
        format = read_directive(format, &source, &directive, &value);
        put_value(sink, &directive, value);
    }
    va_end(rest);
}

static bool format_for_script(struct ptap_context *context, struct ptap_sink *sink,
                              const char *format, const int64_t *values)
{
    struct source source = {.cells = values};
    while (*(format = ptap_format_plainly(sink, format, &source.cells)) &&
           (format = put_literal(sink, format))) {
        struct directive directive;
        int64_t value;
        format = read_directive(format, &source, &directive, &value);
        bool is_memory = directive.conversion == 'm' || directive.conversion == 'M';
        if (is_memory)
            put_memory(context, sink, &directive, value);
        else
            put_value(sink, &directive, value);
        if (ptap_failed(context))
            return false;
        /* "%0s" ends its text with a zero byte. */
        if (directive.zero && (is_memory || directive.conversion == 's'))
            ptap_sink_add_byte(sink, '\0');
    }
    return true;
}

void ptap_printf(struct ptap_context *context, const char *format, const int64_t *values)
{
    struct ptap_sink sink;
    ptap_sink_to_output(&sink, context);
    if (format_for_script(context, &sink, format, values))
        ptap_sink_close(&sink);
}

void ptap_sprintf(struct ptap_context *context, char *destination, const char *format,
                  const int64_t *values)
{
    struct ptap_sink sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    format_for_script(context, &sink, format, values);
    ptap_sink_close(&sink);
}

void ptap_sink_format(struct ptap_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_for_c(sink, format, arguments);
    va_end(arguments);
}

size_t ptap_format_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    struct ptap_sink sink = ptap_sink_to_buffer(buffer, size);
    format_for_c(&sink, format, arguments);
    ptap_sink_close(&sink);
    return sink.next - buffer;
}

size_t ptap_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = ptap_format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

void ptap_output_format(struct ptap_context *context, const char *format, ...)
{
    struct ptap_sink sink;
    ptap_sink_to_output(&sink, context);
    va_list arguments;
    va_start(arguments, format);
    format_for_c(&sink, format, arguments);
    va_end(arguments);
    ptap_sink_close(&sink);
}
