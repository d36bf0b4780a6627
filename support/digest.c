/* 128-bit digests, chained from xxHash's XXH3. */
#include "support/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

void digest_add_bytes(struct digest *digest, const void *bytes, size_t size)
{
    XXH128_hash_t field = XXH3_128bits(bytes, size);
    uint64_t link[] = {digest->high, digest->low, field.high64, field.low64};
    XXH128_hash_t chained = XXH3_128bits(link, sizeof link);
    *digest = (struct digest){chained.high64, chained.low64};
}

void digest_add(struct digest *digest, const char *string)
{
    digest_add_bytes(digest, string, strlen(string));
}

void digest_add_number(struct digest *digest, uint64_t number)
{
    digest_add_bytes(digest, &number, sizeof number);
}

void digest_add_file_stamp(struct digest *digest, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    uint64_t stamp[] = {status.st_dev,         status.st_ino,          status.st_size,
                        status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec};
    digest_add_bytes(digest, stamp, sizeof stamp);
}

struct digest_name digest_name(struct digest digest)
{
    struct digest_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return name;
}
