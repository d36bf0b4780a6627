/* Plain formats: literal text, %d, %s and binary words, with no flag or width. Each piece is
   written straight to a place that has room to spare, and returns where the next one goes.
   Generated code does this itself where events are frequent. */
#ifndef PTAP_RUNTIME_CORE_FORMAT_PLAIN_H
#define PTAP_RUNTIME_CORE_FORMAT_PLAIN_H

#include "runtime/core/sink.h"

#define PTAP_PLAIN_ROOM 32 /* for any number; a string needs this much more than MAXSTRINGLEN */

char *ptap_put_decimal(char *next, int64_t value);

PTAP_INLINED char *ptap_put_bytes(char *next, const void *bytes, size_t size)
{
    __builtin_memcpy(next, bytes, size);
    return next + size;
}

PTAP_INLINED char *ptap_put_binary(char *next, int64_t value, size_t size)
{
    return ptap_put_bytes(next, &value, size);
}

static inline char *ptap_put_string(char *next, const char *string)
{
    int64_t length = ptap_copy_words(next, string, ptap_limits.string_size + 7);
    return next + (length < 0 ? ptap_limits.string_size - 1 : length);
}

/* Goes as far as the format is plain and the sink has room, and returns what is left of it. */
const char *ptap_format_plainly(struct ptap_sink *sink, const char *format, const int64_t **values);

#endif
