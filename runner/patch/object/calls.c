/* Keeping each binary's system call hooks in the disk cache, since finding them reads all its code.
 */
#include "runner/patch/object/calls.h"

#include "runner/patch/object/call_search.h"
#include "support/install/cache.h"

/* The key has the file as well as its build id, which anyone can copy. */
static struct digest key_of(struct binary *binary)
{
    struct digest key = {0};
    char *path = memory_format("/proc/self/fd/%d", binary_descriptor(binary));
    digest_add_number(&key, CALL_SEARCH_FORMAT << 8 | PTAP_HOOK_CALL);
    digest_add(&key, binary_identity(binary));
    digest_add_file_stamp(&key, path);
    free(path);
    return key;
}

void calls_add_hooks(struct hooks *hooks, struct binary *binary)
{
    struct digest key = key_of(binary);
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
