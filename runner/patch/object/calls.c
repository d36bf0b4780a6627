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

void calls_add_hooks(struct hooks *hooks, struct binary *binary)
{
    struct digest key = key_of(binary, PTAP_HOOK_CALL);
    struct cache_entry entry;
    size_t first = hooks->count;
    if (cache_get("calls", key, &entry)) {
        for (size_t index = 0; index < entry.size / sizeof(struct hook); index++)
            VECTOR_PUSH(hooks, ((const struct hook *)entry.bytes)[index]);
        cache_release(&entry);
        return;
    }
    call_search(hooks, binary);
    size_t size = (hooks->count - first) * sizeof(struct hook);
    cache_put("calls", key, size ? (const void *)(hooks->items + first) : "", size);
}

void calls_find_places(struct call_places *places, struct binary *binary)
{
    struct digest key = key_of(binary, PTAP_HOOK_SYSCALL);
    struct cache_entry entry;
    if (cache_get("calls", key, &entry)) {
        for (size_t index = 0; index < entry.size / sizeof *places->items; index++)
            VECTOR_PUSH(places, ((const struct call_place *)entry.bytes)[index]);
        cache_release(&entry);
        return;
    }
    call_places_search(places, binary);
    cache_put("calls", key, places->count ? (const void *)places->items : "",
              places->count * sizeof *places->items);
}
