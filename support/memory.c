/* Heap allocation that cannot fail. */
#include "support/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("ptap: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

void *memory_allocate(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

/* realloc() would leave the rest as a hole, too small for the next vector that grows. */
void *memory_trim(void *block, size_t size)
{
    void *trimmed = block && size ? memcpy(checked(malloc(size)), block, size) : NULL;
    free(block);
    return trimmed;
}

char *memory_string(const char *string)
{
    return checked(strdup(string));
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    char *result;
    va_start(arguments, format);
    int length = vasprintf(&result, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : result);
}
