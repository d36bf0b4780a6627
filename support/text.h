/* A growing run of bytes, always followed by a zero byte. A zeroed text is empty. */
#ifndef PTAP_SUPPORT_TEXT_H
#define PTAP_SUPPORT_TEXT_H

#include "support/memory.h"

#include <stdarg.h>

struct text {
    char *bytes; /* NULL until something is added; see text_string() */
    size_t length, capacity;
};

void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);
void text_add_character(struct text *text, char character);
void text_add_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_format_list(struct text *text, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);
/* Keeps the first `length` bytes. */
void text_truncate(struct text *text, size_t length);
/* Never NULL; valid until the text changes. */
const char *text_string(const struct text *text);
void text_release(struct text *text);

#endif
