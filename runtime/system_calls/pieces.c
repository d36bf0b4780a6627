/* The smallest parts of an argument's text: numbers, strings and buffers. */
#include "runtime/core/format_plain.h"
#include "runtime/library/text.h"
#include "runtime/system_calls/printer.h"

#define QUOTED_BUFFER_SIZE 50 /* in SystemTap's notation, with the quotes and any dots */

void ptap_show(struct ptap_printer *printer, const char *text)
{
    ptap_sink_add(&printer->sink, text, ptap_measure(text));
}

void ptap_show_decimal(struct ptap_printer *printer, int64_t number)
{
    char digits[PTAP_PLAIN_ROOM];
    ptap_sink_add(&printer->sink, digits, ptap_put_decimal(digits, number) - digits);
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
static void show_escape(struct ptap_sink *sink, uint8_t byte, bool precedes_digit)
{
    ptap_sink_add_byte(sink, '\\');
    if (byte == '"' || byte == '\\') {
        ptap_sink_add_byte(sink, (char)byte);
    } else if (byte >= '\t' && byte <= '\r') {
        ptap_sink_add_byte(sink, "tnvfr"[byte - '\t']);
    } else {
        for (int shift = precedes_digit || byte >> 6 ? 6
                         : byte >> 3                 ? 3
                                                     : 0;
             shift >= 0; shift -= 3)
            ptap_sink_add_byte(sink, (char)('0' + (byte >> shift & 7)));
    }
}

void ptap_show_escaped(struct ptap_printer *printer, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = bytes[at];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            ptap_sink_add_byte(&printer->sink, (char)byte);
        else
            show_escape(&printer->sink, byte,
                        at + 1 < size && bytes[at + 1] >= '0' && bytes[at + 1] <= '7');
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
