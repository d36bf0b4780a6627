/* The smallest parts of an argument's text: numbers, strings and buffers. */
#include "runtime/core/format_plain.h"
#include "runtime/library/text.h"
#include "runtime/system_calls/printer.h"

#define LONGEST_ESCAPE 4
#define QUOTED_BUFFER_SIZE 50 /* in SystemTap's notation, with the quotes and any dots */

void ptap_show(struct ptap_printer *printer, const char *text)
{
    ptap_sink_add(&printer->sink, text, ptap_measure(text));
}

void ptap_show_decimal(struct ptap_printer *printer, int64_t number)
{
    if (PTAP_LIKELY(printer->sink.end - printer->sink.next >= PTAP_PLAIN_ROOM))
        printer->sink.next = ptap_put_decimal(printer->sink.next, number);
    else
        ptap_sink_format(&printer->sink, "%lld", (long long)number);
}

void ptap_show_hex(struct ptap_printer *printer, uint64_t number)
{
    char digits[sizeof "0x" + 16], *end = digits + sizeof digits, *first = end;
    bool has_prefix = number || !printer->is_strace;
    do
        *--first = "0123456789abcdef"[number & 15];
    while (number >>= 4);
    if (has_prefix) {
        *--first = 'x';
        *--first = '0';
    }
    ptap_sink_add(&printer->sink, first, end - first);
}

void ptap_show_pointer(struct ptap_printer *printer, uint64_t address)
{
    if (!address && printer->is_strace)
        ptap_show(printer, "NULL");
    else
        ptap_show_hex(printer, address);
}

bool ptap_fetch_shown(struct ptap_printer *printer, void *to, uint64_t address, size_t size)
{
    if (address && ptap_host_read(printer->context, to, address, size))
        return true;
    if (address)
        ptap_show_hex(printer, address);
    else
        ptap_show(printer, "NULL");
    return false;
}

/* An octal escape is as short as the next character allows. */
PTAP_INLINED char *put_escaped(char *next, uint8_t byte, bool precedes_digit)
{
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
        *next++ = (char)byte;
        return next;
    }
    *next++ = '\\';
    if (byte == '"' || byte == '\\') {
        *next++ = (char)byte;
    } else if (byte >= '\t' && byte <= '\r') {
        *next++ = "tnvfr"[byte - '\t'];
    } else {
        if (precedes_digit || byte >> 6)
            *next++ = (char)('0' + (byte >> 6));
        if (precedes_digit || byte >> 3)
            *next++ = (char)('0' + (byte >> 3 & 7));
        *next++ = (char)('0' + (byte & 7));
    }
    return next;
}

void ptap_show_escaped(struct ptap_printer *printer, const char *bytes, size_t size)
{
    struct ptap_sink *sink = &printer->sink;
    char spare[LONGEST_ESCAPE];
    for (size_t at = 0; at < size;) {
        size_t fitting = (size_t)(sink->end - sink->next) / LONGEST_ESCAPE;
        size_t end = at + (fitting > size - at ? size - at : fitting ?: 1);
        char *next = fitting ? sink->next : spare;
        for (; at < end; at++)
            next = put_escaped(next, bytes[at], at + 1 < size && (bytes[at + 1] & ~7) == '0');
        if (fitting)
            sink->next = next;
        else
            ptap_sink_overflow(sink, spare, next - spare);
    }
}

/* Two strings' room: for what is read, and for its escapes. NULL after an error. */
static char *scratch_of(struct ptap_printer *printer)
{
    static struct ptap_state_key key;
    return ptap_state(printer->context, &key, 2 * (size_t)ptap_limits.string_size);
}

void ptap_show_quoted(struct ptap_printer *printer, const char *bytes, size_t size)
{
    if (printer->is_strace) {
        ptap_sink_add_byte(&printer->sink, '"');
        ptap_show_escaped(printer, bytes, size);
        ptap_sink_add_byte(&printer->sink, '"');
        return;
    }
    char *scratch = scratch_of(printer);
    if (!scratch)
        return;
    ptap_text_escape(scratch + ptap_limits.string_size, bytes, size, 0, true);
    ptap_show(printer, scratch + ptap_limits.string_size);
}

void ptap_show_string(struct ptap_printer *printer, uint64_t address, size_t most)
{
    char *bytes = scratch_of(printer);
    most = printer->is_strace && most < ptap_limits.string_size - 2 ? most
                                                                    : ptap_limits.string_size - 2;
    int64_t length =
        bytes && address ? ptap_host_read_string(printer->context, bytes, address, most + 2) : -1;
    if (length < 0)
        return ptap_show_pointer(printer, address);
    ptap_show_quoted(printer, bytes, (size_t)length < most ? (size_t)length : most);
    if ((size_t)length > most)
        ptap_show(printer, "...");
}

void ptap_show_buffer(struct ptap_printer *printer, uint64_t address, uint64_t size)
{
    char bytes[QUOTED_BUFFER_SIZE + 4]; /* so that no character that is shown is cut in two */
    size_t most = printer->is_strace ? PTAP_SHOWN_BYTES : sizeof bytes;
    size_t count = size < most ? size : most;
    if (!address || !ptap_host_read(printer->context, bytes, address, count))
        return ptap_show_pointer(printer, address);
    if (printer->is_strace) {
        ptap_show_quoted(printer, bytes, count);
        return ptap_show(printer, size > count ? "..." : "");
    }
    char quoted[QUOTED_BUFFER_SIZE + 1];
    ptap_text_escape(quoted, bytes, count, QUOTED_BUFFER_SIZE, true);
    ptap_show(printer, quoted);
}
