/* One part of the index, as a file: a header and four sections, each with its own checksum, so that
   a question reads only those that it needs. */
#ifndef PTAP_BINARY_INDEX_PART_H
#define PTAP_BINARY_INDEX_PART_H

#include "binary/index/scan.h"
#include "binary/index/veil.h"

#define PART_VERSION 1

enum part_section {
    PART_WATCHED, /* the stamp and path of each thing whose change makes the part stale */
    PART_BLOOM,   /* a Bloom filter of providers, of names, and of the two together */
    PART_ENTRIES, /* the hash of the build id, and the path, of each binary */
    PART_PLAIN,   /* the scan's `plain` */
    PART_SECTIONS
};

struct part_header {
    char magic[8];
    uint32_t version, is_veiled;
    uint64_t salt;
    uint64_t folders; /* a hash of the list that was scanned */
    uint64_t sizes[PART_SECTIONS], checksums[PART_SECTIONS];
    uint64_t checksum;
};

/* A zeroed one is not sound, and may be released. */
struct part {
    bool is_sound; /* as far as it has been read */
    struct part_header header;
    const char *image; /* all of it, if it was built here; otherwise NULL */
    int descriptor;
    struct veil veil;
};

struct part_record {
    uint64_t number;
    const char *path;
};

typedef VECTOR(struct part_record) record_list;

/* Takes over the descriptor, which may be negative. All that is read from it goes in `arena`. */
void part_open(struct part *part, int descriptor, struct arena *arena);
/* Makes it of what `is_included` marks among the scan's findings. Returns the size of `image`. */
size_t part_build(struct part *part, const struct scan *scan, const bool *is_included,
                  bool is_veiled, uint64_t folders);
void part_release(struct part *part);

/* Each of these finds nothing in a part that is not sound, and may find it to be so. */

/* PART_WATCHED or PART_ENTRIES, less the paths that this user cannot see. */
record_list part_records(struct part *part, enum part_section section);
/* False only if no binary has such a marker. The two are wildcards. */
bool part_may_have(struct part *part, const char *provider, const char *name);
stamp_list part_plain(struct part *part);

#endif
