/* 128-bit digests that name contents. They are fast, and no defence against a forger. */
#ifndef PTAP_SUPPORT_DIGEST_H
#define PTAP_SUPPORT_DIGEST_H

#include <stddef.h>
#include <stdint.h>

struct stat;

/* Start from a zeroed digest. Each addition is a field of its own: "ab", "c" is not "a", "bc". */
struct digest {
    uint64_t high, low;
};

struct digest_name {
    char text[33];
};

void digest_add_bytes(struct digest *digest, const void *bytes, size_t size);
void digest_add(struct digest *digest, const char *string);
void digest_add_number(struct digest *digest, uint64_t number);
/* Adds which file this is and when it last changed, without reading it. It may be absent. */
void digest_add_file_stamp(struct digest *digest, const char *path);
/* The same for a file that has been asked about. */
void digest_add_status(struct digest *digest, const struct stat *status);
/* Plain XXH3, as `xxh128sum` has it. Modules carry these, so it must stay that. */
struct digest digest_of(const void *bytes, size_t size);
/* In hexadecimal. */
struct digest_name digest_name(struct digest digest);

#endif
