/* Script strings. */
#include "runtime/core/strings.h"

#include "runtime/core/words.h"

size_t ptap_string_length(const char *string)
{
    return ptap_measure(string);
}

int ptap_string_compare(const char *left, const char *right)
{
    size_t same = ptap_common_length(left, right);
    return (unsigned char)left[same] - (unsigned char)right[same];
}

static size_t fill(char *buffer, size_t size, const char *bytes, size_t length)
{
    if (length >= size)
        length = size - 1;
    if (PTAP_UNLIKELY((uintptr_t)bytes - (uintptr_t)buffer < length))
        memmove(buffer, bytes, length);
    else
        ptap_copy(buffer, bytes, length);
    buffer[length] = '\0';
    return length;
}

size_t ptap_string_copy_within(char *buffer, size_t size, const char *string)
{
    return fill(buffer, size, string, ptap_measure(string));
}

size_t ptap_string_copy(char *destination, const char *string)
{
    int64_t length = (uintptr_t)string - (uintptr_t)destination >= ptap_limits.string_size
                         ? ptap_copy_words(destination, string, ptap_limits.string_size)
                         : -1;
    return PTAP_LIKELY(length >= 0)
               ? (size_t)length
               : ptap_string_copy_within(destination, ptap_limits.string_size, string);
}

size_t ptap_string_append(char *destination, const char *string)
{
    size_t length = ptap_measure(destination);
    return length +
           ptap_string_copy_within(destination + length, ptap_limits.string_size - length, string);
}

size_t ptap_string_from_bytes(char *destination, const void *bytes, size_t size)
{
    return fill(destination, ptap_limits.string_size, bytes, size);
}
