#include "runner/session/report.h"

#include "support/file.h"

#include <unistd.h>

void report(const struct runner_options *options, enum severity severity, const char *format, ...)
{
    static const char *const labels[][2] = {
        [SEVERITY_NOTE] = {"", ""},
        [SEVERITY_WARNING] = {"WARNING: ", "\033[00;33mWARNING:\033[0m "},
        [SEVERITY_ERROR] = {"ERROR: ", "\033[01;31mERROR:\033[0m "},
    };
    if (severity == SEVERITY_WARNING && options->no_warnings)
        return;
    struct text line = {0};
    va_list arguments;
    text_add(&line, labels[severity][options->color]);
    va_start(arguments, format);
    text_add_format_list(&line, format, arguments);
    va_end(arguments);
    if (!line.length || line.bytes[line.length - 1] != '\n')
        text_add_character(&line, '\n');
    file_write_descriptor(STDERR_FILENO, line.bytes, line.length);
    text_release(&line);
}
