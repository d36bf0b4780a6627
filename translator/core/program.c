/* The tables of a program that probe families add to. */
#include "translator/core/program.h"

/* Returns the index that `key` has, after giving it `next` if it is new. */
static uint32_t index_for(struct program *program, const char *key, size_t next)
{
    void **slot = table_slot(&program->indexes, key);
    if (!*slot)
        *slot = (void *)(next + 1);
    return (uintptr_t)*slot - 1;
}

uint32_t program_object(struct program *program, const char *path, const char *identity,
                        bool executable)
{
    struct arena *arena = program->arena;
    char *key = memory_format("object %s %s", identity, *identity ? "" : path);
    uint32_t index = index_for(program, key, program->objects.count);
    free(key);
    if (index == program->objects.count)
        VECTOR_PUSH_IN(arena, &program->objects,
                       {arena_string(arena, path), arena_string(arena, identity), executable,
                        .is_fixed = false});
    return index;
}

uint32_t program_scope(struct program *program, int64_t pid, uint32_t executable)
{
    char key[64];
    snprintf(key, sizeof key, "scope %lld %u", (long long)pid, executable);
    uint32_t index = index_for(program, key, program->scopes.count);
    if (index == program->scopes.count)
        VECTOR_PUSH_IN(program->arena, &program->scopes, {pid, executable});
    return index;
}

uint32_t program_add_ranges(struct program *program, const struct ptap_range *ranges, size_t count)
{
    uint32_t first = program->ranges.count;
    for (size_t index = 0; index < count; index++)
        VECTOR_PUSH_IN(program->arena, &program->ranges, ranges[index]);
    return first;
}

void program_fix(struct program *program, const char *identity)
{
    *table_slot(&program->fixed, identity) = program;
}

bool program_is_fixed(const struct program *program, const char *identity)
{
    return table_get(&program->fixed, identity);
}
