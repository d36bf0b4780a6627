/* A growing run of bytes, always followed by a zero byte. A zeroed text is empty. */
#ifndef PTAP_SUPPORT_TEXT_H
#define PTAP_SUPPORT_TEXT_H

#include "support/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

struct text {
    char *bytes; /* NULL until something is added; see text_string() */
    size_t length, capacity;
};

/* Makes room for `more` bytes and the zero. */
void text_reserve(struct text *text, size_t more);

/* These three are inline, since output is made of many short pieces. */

static inline void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
    if (!text->bytes || text->length + size >= text->capacity)
        text_reserve(text, size);
    if (size)
        memcpy(text->bytes + text->length, bytes, size);
    text->length += size;
    text->bytes[text->length] = 0;
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_character(struct text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

/* In decimal, with the last `decimals` digits, at most 18, after a point. */
void text_add_number(struct text *text, int64_t number, unsigned decimals);
void text_add_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_format_list(struct text *text, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);
/* Keeps the first `length` bytes. */
void text_truncate(struct text *text, size_t length);
/* Never NULL; valid until the text changes. */
const char *text_string(const struct text *text);
void text_release(struct text *text);

#endif
