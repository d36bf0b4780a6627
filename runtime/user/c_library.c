/* For scripts' own embedded C. Each is weak, so that a script may define its own. */
#include "runtime/user/c_library.h"

#define WEAK __attribute__((weak))

WEAK size_t strlen(const char *string)
{
    return ptap_string_length(string);
}

WEAK int strcmp(const char *left, const char *right)
{
    return ptap_string_compare(left, right);
}

WEAK int strncmp(const char *left, const char *right, size_t size)
{
    for (; size; size--, left++, right++)
        if (!*left || *left != *right)
            return (unsigned char)*left - (unsigned char)*right;
    return 0;
}

WEAK char *strchr(const char *string, int byte)
{
    for (; *string != (char)byte; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

WEAK char *strcpy(char *to, const char *from)
{
    return memcpy(to, from, ptap_string_length(from) + 1);
}

WEAK char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = 0;
    for (; length < size && from[length]; length++)
        to[length] = from[length];
    memset(to + length, 0, size - length);
    return to;
}

WEAK char *strcat(char *to, const char *from)
{
    memcpy(to + ptap_string_length(to), from, ptap_string_length(from) + 1);
    return to;
}

WEAK size_t strlcpy(char *to, const char *from, size_t size)
{
    size_t length = ptap_string_length(from);
    if (size)
        ptap_string_copy_within(to, size, from);
    return length;
}

WEAK size_t strlcat(char *to, const char *from, size_t size)
{
    size_t length = ptap_string_length(to);
    return length + strlcpy(to + length, from, size > length ? size - length : 0);
}

WEAK int snprintf(char *buffer, size_t size, const char *format, ...)
{
    if (!size)
        return 0;
    va_list arguments;
    va_start(arguments, format);
    size_t length = ptap_format_list(buffer, size, format, arguments);
    va_end(arguments);
    return (int)length;
}
