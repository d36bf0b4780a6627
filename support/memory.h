/* Heap allocation that cannot fail: running out of memory ends the program with a message. */
#ifndef PTAP_SUPPORT_MEMORY_H
#define PTAP_SUPPORT_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* The memory is zeroed. Release all of these with free(). */
void *memory_allocate(size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* Moves the first `size` bytes to a block of that size. Gives NULL for none. */
void *memory_trim(void *block, size_t size);
char *memory_string(const char *string) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

#endif
