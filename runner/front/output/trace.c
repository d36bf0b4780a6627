#include "runner/front/output/trace.h"

#include "runtime/library/trace_format.h"

enum {
    LONGEST_MESSAGE = 64 * 1024,
};

void trace_print(struct front *front, const void *bytes, size_t size)
{
    const struct module *module = &front->session->module;
    const struct ptap_trace_record *record = bytes;
    if (size < sizeof *record || record->site >= SHARED_GET(module->site_total) ||
        !(module->sites[record->site].flags & PTAP_SITE_TRACE)) {
        front->damaged_bytes += size;
        return;
    }
    char message[LONGEST_MESSAGE + 1];
    struct ptap_trace_text text = {.bytes = message, .size = LONGEST_MESSAGE};
    ptap_trace_format(&text, &module->sites[record->site], record, size);
    size_t length = text.length < text.size ? text.length : text.size;
    if (!length || message[length - 1] != '\n')
        message[length++] = '\n';
    view_text(&front->view, message, length);
}
