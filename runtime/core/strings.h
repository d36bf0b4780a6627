/* Script strings. A value is a `const char *` that ends with a zero. A destination for one, such as
   STAP_RETVALUE, is a buffer of ptap_limits.string_size bytes; what does not fit is cut off. */
#ifndef PTAP_RUNTIME_CORE_STRINGS_H
#define PTAP_RUNTIME_CORE_STRINGS_H

#include "runtime/core/context.h"

size_t ptap_string_length(const char *string);
/* Negative, zero or positive, by unsigned bytes. */
int ptap_string_compare(const char *left, const char *right);

/* Each of these fills a destination, and returns the length of the string that it then holds. */

size_t ptap_string_copy(char *destination, const char *string);

size_t ptap_string_append(char *destination, const char *string);
size_t ptap_string_from_bytes(char *destination, const void *bytes, size_t size);

/* Copies to a buffer of `size` bytes, which is at least 1, and returns the length of the copy. */
size_t ptap_string_copy_within(char *buffer, size_t size, const char *string);

#endif
