/* An arena: many allocations that are released together. A zeroed arena is empty. */
#ifndef PTAP_SUPPORT_ARENA_H
#define PTAP_SUPPORT_ARENA_H

#include "support/memory.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
};

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))

/* The memory is zeroed and aligned for any type. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* The copy is followed by a zero byte, so a piece of a string becomes a string. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *string);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_release(struct arena *arena);

#endif
