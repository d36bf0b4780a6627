/* What tells one build from another: its build id, or else digests of its bytes. */
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "support/install/cache.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

enum {
    LEAST_CACHED_SIZE = 8 << 20,
    /* A file that changed this many seconds ago may change again and keep its times. */
    UNSETTLED_SECONDS = 3,
    EDGE_SIZE = 16384,
};

struct contents {
    XXH128_hash_t fixed, writable;
    struct digest whole;
};

/* The ELF header and the program headers are left out: stripping changes them, and not the program.
 */
static XXH128_hash_t digest_segments(const struct binary *binary, bool writable)
{
    const Elf64_Ehdr *header = elf64_getehdr(binary->file.elf);
    uint64_t headers_size = sizeof *header;
    if (header->e_phoff == headers_size)
        headers_size += header->e_phnum * sizeof(Elf64_Phdr);
    XXH128_hash_t digest = {0};
    VECTOR_EACH (segment, &binary->segments) {
        if (segment->writable != writable)
            continue;
        uint64_t skipped = segment->offset ? 0 : headers_size;
        uint64_t place[] = {segment->address, segment->memory_size, digest.low64, digest.high64};
        digest = XXH3_128bits(place, sizeof place);
        if (segment->file_size > skipped)
            digest = XXH3_128bits_withSeed(binary->image + segment->offset + skipped,
                                           segment->file_size - skipped, digest.low64);
    }
    return digest;
}

/* Some file systems give all files the same times, so the key also has the file's two ends, where
   its headers are. */
static bool make_key(const struct binary *binary, struct digest *key)
{
    struct stat status;
    if (binary->is_from_memory || binary->image_size < LEAST_CACHED_SIZE ||
        fstat(binary->file.descriptor, &status) != 0 ||
        time(NULL) - status.st_ctime < UNSETTLED_SECONDS)
        return false;
    digest_add_status(key, &status);
    digest_add_bytes(key, binary->image, EDGE_SIZE);
    digest_add_bytes(key, binary->image + binary->image_size - EDGE_SIZE, EDGE_SIZE);
    return true;
}

static struct contents digest_contents(struct binary *binary)
{
    struct contents contents;
    struct digest key = {0};
    struct cache_entry entry = {0};
    bool has_key = make_key(binary, &key);
    if (has_key && cache_get("identity", key, &entry) && entry.size == sizeof contents) {
        memcpy(&contents, entry.bytes, sizeof contents);
    } else {
        contents = (struct contents){digest_segments(binary, false), digest_segments(binary, true),
                                     digest_of(binary->image, binary->image_size)};
        if (has_key)
            cache_put("identity", key, &contents, sizeof contents);
        binary_drop_pages(binary);
    }
    cache_release(&entry);
    return contents;
}

/* A copy from memory no longer has the data that its file had, so its digest ends before that. */
const char *binary_identity(struct binary *binary)
{
    if (!binary->identity)
        binary->identity = elf_build_id(binary->file.elf, &binary->arena);
    if (binary->identity)
        return binary->identity;
    struct contents contents = digest_contents(binary);
    binary->whole_digest = contents.whole;
    binary->identity = arena_format(&binary->arena, "%016" PRIx64 "%08" PRIx32,
                                    contents.fixed.low64, (uint32_t)contents.fixed.high64);
    if (!binary->is_from_memory)
        binary->identity = arena_format(&binary->arena, "%s%016" PRIx64, binary->identity,
                                        contents.writable.low64);
    return binary->identity;
}

bool binary_has_identity(struct binary *binary, const char *identity)
{
    const char *own = binary_identity(binary);
    return binary->is_from_memory ? strncmp(own, identity, strlen(own)) == 0
                                  : strcmp(own, identity) == 0;
}
