/* Formatting, into a buffer or the output. */
#ifndef PTAP_RUNTIME_CORE_FORMAT_H
#define PTAP_RUNTIME_CORE_FORMAT_H

#include "runtime/core/context.h"

/* For C code. The directives are C's %d %i %u %o %x %X %p %c %s, with flags, width, precision and
   the sizes h, l, ll and z. ptap_format() cuts what does not fit in `size`, which is at least 1,
   and returns the length of what it wrote: unlike snprintf(), always less than `size`. */
size_t ptap_format(char *buffer, size_t size, const char *format, ...) PTAP_PRINTF_LIKE(3, 4);
size_t ptap_format_list(char *buffer, size_t size, const char *format, va_list arguments)
    PTAP_PRINTF_LIKE(3, 0);
void ptap_output_format(struct ptap_context *context, const char *format, ...)
    PTAP_PRINTF_LIKE(2, 3);

/* For generated code: the script language's directives, with one of `values` for each value and
   each `*`. A string is given as its address. Only %m and %M can raise an error. */
void ptap_printf(struct ptap_context *context, const char *format, const int64_t *values);
void ptap_sprintf(struct ptap_context *context, char *destination, const char *format,
                  const int64_t *values);

#endif
