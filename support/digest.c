/* 128-bit digests, chained from xxHash's XXH3. */
#include "support/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

struct digest digest_of(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct digest){hash.high64, hash.low64};
}

void digest_add_bytes(struct digest *digest, const void *bytes, size_t size)
{
    struct digest link[] = {*digest, digest_of(bytes, size)};
    *digest = digest_of(link, sizeof link);
}

void digest_add(struct digest *digest, const char *string)
{
    digest_add_bytes(digest, string, strlen(string));
}

void digest_add_number(struct digest *digest, uint64_t number)
{
    digest_add_bytes(digest, &number, sizeof number);
}

void digest_add_status(struct digest *digest, const struct stat *status)
{
    uint64_t stamp[] = {status->st_dev,         status->st_ino,          status->st_size,
                        status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                        status->st_ctim.tv_nsec};
    digest_add_bytes(digest, stamp, sizeof stamp);
}

void digest_add_file_stamp(struct digest *digest, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    digest_add_status(digest, &status);
}

struct digest_name digest_name(struct digest digest)
{
    struct digest_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return name;
}
