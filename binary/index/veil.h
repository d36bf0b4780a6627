/* Who may know of a path. The system's part of the index can be read by all, and a file's
   permissions can change after it was listed there. So each name in a path is replaced by its hash,
   and only someone who can list the folders, now, can turn the hashes back into names. */
#ifndef PTAP_BINARY_INDEX_VEIL_H
#define PTAP_BINARY_INDEX_VEIL_H

#include "support/table.h"

#include <stdbool.h>

/* Set the first two. Release it when done. */
struct veil {
    struct arena *arena;
    uint64_t salt;
    struct table paths; /* by veiled path */
    struct table listed;
};

uint64_t veil_hash(uint64_t salt, const char *first, const char *second);

/* Paths are absolute and have no links in them. */
const char *veil_draw(struct veil *veil, const char *path);
/* NULL if there is no such file, or this user cannot see it. */
const char *veil_lift(struct veil *veil, const char *veiled);
void veil_release(struct veil *veil);

/* Whether everyone can read it, and can list and enter every folder on the way. */
bool path_is_public(const char *path);

#endif
