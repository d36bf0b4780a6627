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

/* Puts the number's last two digits before `first`, and takes them off. Each division waits for the
   one before, so fewer are quicker. */
static char *put_pair(char *first, uint64_t *number)
{
    unsigned pair = *number % 100;
    *number /= 100;
    first[-1] = (char)('0' + pair % 10);
    first[-2] = (char)('0' + pair / 10);
    return first - 2;
}

void text_add_number(struct text *text, int64_t number, unsigned decimals)
{
    enum {
        LONGEST = 24
    };
    char digits[2 * LONGEST] = "", *end = digits + LONGEST, *first = end;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    for (unsigned place = 1; place < decimals; place += 2)
        first = put_pair(first, &rest);
    if (decimals % 2) {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    }
    if (decimals)
        *--first = '.';
    do
        first = put_pair(first, &rest);
    while (rest);
    first += *first == '0';
    if (number < 0)
        *--first = '-';
    /* A copy of a fixed size takes no call, and brings the final zero along. */
    text_reserve(text, LONGEST);
    memcpy(text->bytes + text->length, first, LONGEST);
    text->length += end - first;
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
