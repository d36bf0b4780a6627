/* The command's own messages. */
#include "commands/ptap/message.h"

#include "support/text.h"

#include <stdio.h>

static bool colored;

void message_set_color(bool color)
{
    colored = color;
}

static PRINTF_LIKE(3, 0) void report(const char *label, const char *color, const char *format,
                                     va_list arguments)
{
    struct text message = {0};
    text_add_format_list(&message, format, arguments);
    fprintf(stderr, "ptap: %s%s:%s %s\n", colored ? color : "", label, colored ? "\033[0m" : "",
            text_string(&message));
    text_release(&message);
}

void message_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("error", "\033[1;31m", format, arguments);
    va_end(arguments);
}

void message_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("warning", "\033[1;35m", format, arguments);
    va_end(arguments);
}

void message_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("note", "\033[1;36m", format, arguments);
    va_end(arguments);
}
