/* An arena, as a list of zeroed blocks that are handed out from the front. */
#include "support/arena.h"

#include "support/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer is told where each allocation ends, and a gap follows it. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define GAP 16
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#define GAP 0
#endif

enum {
    BLOCK_SIZE = 64 * 1024,
    ALIGNMENT = _Alignof(max_align_t),
};

struct arena_block {
    struct arena_block *next;
    max_align_t bytes[];
};

static void *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block =
        memory_allocate(size < SIZE_MAX - sizeof *block ? sizeof *block + size : SIZE_MAX);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    size_t taken = GAP + (size ? (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT : ALIGNMENT);
    if (taken > arena->room) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
        ASAN_POISON_MEMORY_REGION(arena->next, BLOCK_SIZE);
    }
    void *result = arena->next;
    ASAN_UNPOISON_MEMORY_REGION(result, size);
    arena->next += taken;
    arena->room -= taken;
    return result;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_format_list(&text, format, arguments);
    va_end(arguments);
    char *result = arena_copy(arena, text.bytes, text.length);
    text_release(&text);
    return result;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}
