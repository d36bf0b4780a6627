/* A growing run of bytes. */
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_reserve(struct text *text, size_t more)
{
    if (text->bytes && text->length + more < text->capacity)
        return;
    text->capacity = 2 * (text->length + more) + 64;
    text->bytes = memory_resize(text->bytes, text->capacity, 1);
}

void text_add_number(struct text *text, int64_t number, unsigned decimals)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    for (unsigned place = 0; place < decimals; place++, rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (decimals)
        *--first = '.';
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    text_add_bytes(text, first, end - first);
}

void text_add_format_list(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    text_reserve(text, 0);
    size_t room = text->capacity - text->length;
    int size = vsnprintf(text->bytes + text->length, room, format, arguments);
    if (size > 0 && (size_t)size >= room) {
        text_reserve(text, size);
        vsnprintf(text->bytes + text->length, (size_t)size + 1, format, again);
    }
    va_end(again);
    if (size > 0)
        text->length += size;
    text->bytes[text->length] = 0;
}

void text_add_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_format_list(text, format, arguments);
    va_end(arguments);
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = 0;
    }
}

const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

void text_release(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}
