/* Takes from the target what a trace site's message needs. */
#include "runtime/library/trace.h"

#include "runtime/core/control.h"
#include "runtime/core/output.h"
#include "runtime/core/strings.h"
#include "runtime/library/trace_format.h"

#define NUMBERS_SIZE (sizeof(struct ptap_trace_record) + PTAP_TRACE_ARGUMENTS * sizeof(uint64_t))

/* With a precision the bytes need not end with a zero. Returns the length. */
static size_t capture_string(struct ptap_context *context, char *to, size_t room,
                             const struct ptap_conversion *conversion)
{
    size_t size = room < ptap_limits.string_size ? room : ptap_limits.string_size, most = size;
    if (conversion->precision >= 0 && (size_t)conversion->precision < size)
        most = conversion->precision + 1;
    if (!conversion->value || most == 1)
        return ptap_string_copy_within(to, size, most >= sizeof "(null)" ? "(null)" : "");
    int64_t length = ptap_host_read_string(context, to, conversion->value, most);
    return length >= 0 ? (size_t)length : ptap_string_copy_within(to, size, "(bad address)");
}

/* Builds a record in the room for output, without committing it. Returns its size. */
static size_t capture(struct ptap_context *context, const uint64_t *arguments,
                      struct ptap_trace_record **captured)
{
    const struct ptap_site *site = context->host.site;
    size_t room = site->spread ? PTAP_RECORD_MAX * 7 / 8 : NUMBERS_SIZE;
    struct ptap_trace_record *record = *captured = ptap_output_reserve(context, room);
    size_t size = sizeof *record + site->parameter * sizeof *arguments;
    record->site = site - ptap_module.sites;
    for (int64_t i = 0; i < site->parameter; i++)
        record->arguments[i] = arguments[i];
    struct ptap_trace_reader reader = {
        .cursor = site->format, .arguments = arguments, .count = site->parameter};
    struct ptap_conversion conversion;
    while (site->spread && size < room && ptap_trace_next(&reader, &conversion))
        if (conversion.letter == 's')
            size += capture_string(context, (char *)record + size, room - size, &conversion) + 1;
    return size;
}

void ptap_trace_print(struct ptap_context *context, const uint64_t *arguments)
{
    struct ptap_trace_record *record;
    if (context->host.site->flags & PTAP_SITE_TRACE)
        ptap_output_commit(context, PTAP_RECORD_TRACE, capture(context, arguments, &record));
}

void ptap_trace_message(struct ptap_context *context, char *destination, const uint64_t *arguments)
{
    struct ptap_trace_text text = {.bytes = destination, .size = ptap_limits.string_size - 1};
    struct ptap_trace_record *record;
    if (context->host.site->flags & PTAP_SITE_TRACE) {
        size_t size = capture(context, arguments, &record);
        ptap_trace_format(&text, context->host.site, record, size);
    }
    destination[text.length < text.size ? text.length : text.size] = '\0';
}
