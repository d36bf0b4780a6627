/* The command's own messages, on stderr. */
#ifndef PTAP_COMMANDS_PTAP_MESSAGE_H
#define PTAP_COMMANDS_PTAP_MESSAGE_H

#include "support/memory.h"

#include <stdbool.h>

void message_set_color(bool color);
void message_error(const char *format, ...) PRINTF_LIKE(1, 2);
void message_note(const char *format, ...) PRINTF_LIKE(1, 2);
void message_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports an error and yields false, for `return refuse(...)`. */
#define refuse(...) (message_error(__VA_ARGS__), false)

#endif
