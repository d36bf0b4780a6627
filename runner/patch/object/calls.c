/* Keeping what is known of each binary's system calls in the disk cache, since finding them reads
 * all its code.
 */
#include "runner/patch/object/calls.h"

#include "runner/patch/object/call_search.h"
#include "support/install/cache.h"

/* The key has the file as well as its build id, which anyone can copy. */
static struct digest key_of(struct binary *binary, enum ptap_hook_kind kind)
{
    struct digest key = {0};
    char *path = memory_format("/proc/self/fd/%d", binary_descriptor(binary));
    digest_add_number(&key, CALL_SEARCH_FORMAT << 8 | kind);
    digest_add(&key, binary_identity(binary));
    digest_add_file_stamp(&key, path);
    free(path);
    return key;
}

/* Adds to the vector what `search` would, from the cache if that has it. */
#define ADD_THROUGH_CACHE(vector, binary, kind, search)                                            \
    do {                                                                                           \
        struct digest key = key_of(binary, kind);                                                  \
        struct cache_entry entry;                                                                  \
        size_t first = (vector)->count, size = sizeof *(vector)->items;                            \
        if (cache_get("calls", key, &entry)) {                                                     \
            for (size_t index = 0; index < entry.size / size; index++)                             \
                VECTOR_PUSH(vector, ((const __typeof__(*(vector)->items) *)entry.bytes)[index]);   \
            cache_release(&entry);                                                                 \
        } else {                                                                                   \
            search(vector, binary);                                                                \
            size *= (vector)->count - first;                                                       \
            cache_put("calls", key, size ? (const void *)((vector)->items + first) : "", size);    \
        }                                                                                          \
    } while (0)

static void find_hooks(struct hooks *hooks, struct binary *binary)
{
    ADD_THROUGH_CACHE(hooks, binary, PTAP_HOOK_CALL, call_search);
}

enum unseen_calls calls_add_hooks(struct hooks *hooks, struct binary *binary)
{
    enum unseen_calls unseen = UNSEEN_NONE;
    size_t kept = hooks->count;
    find_hooks(hooks, binary);
    for (size_t index = kept; index < hooks->count; index++) {
        unsigned number = hooks->items[index].flags >> PTAP_CALL_SHIFT;
        if (number == PTAP_CALL_UNSEEN)
            unseen = UNSEEN_ANY;
        else if (number == PTAP_CALL_UNSEEN_OPEN)
            unseen = unseen ?: UNSEEN_OPENS;
        else
            hooks->items[kept++] = hooks->items[index];
    }
    hooks->count = kept;
    return unseen;
}

void calls_find_places(struct call_places *places, struct binary *binary)
{
    ADD_THROUGH_CACHE(places, binary, PTAP_HOOK_SYSCALL, call_places_search);
}
