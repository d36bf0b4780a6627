#include "runtime/core/coverage.h"

#include "runtime/core/output.h"
#include "runtime/core/strings.h"

void ptap_report_coverage(struct ptap_context *context, const char *const *lines, const bool *ran,
                          size_t count)
{
    for (size_t point = 0; point < count;) {
        char *record = ptap_output_reserve(context, PTAP_RECORD_MAX);
        size_t size = 0;
        do {
            char *line = record + size;
            size += ptap_string_copy_within(line, PTAP_RECORD_MAX - size, lines[point]);
            while (*line != '?')
                line++;
            *line = ran[point++] ? '1' : '0';
        } while (point < count && size + ptap_string_length(lines[point]) < PTAP_RECORD_MAX);
        ptap_output_commit(context, PTAP_RECORD_COVERAGE, size);
    }
    ptap_output_flush(context);
}
