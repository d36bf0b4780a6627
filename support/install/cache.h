/* The user's cache: bytes by kind and key, in $PTAP_CACHE_DIR, $XDG_CACHE_HOME/ptap or
   ~/.cache/ptap. It never fails: what is missing, damaged, of another version
   (support/install/version.h) or open to another user's writing is a miss, and what cannot be
   stored is dropped. The entries used longest ago make way at $PTAP_CACHE_MB megabytes (256). It
   keeps no descriptor open, and any thread may use it. */
#ifndef PTAP_SUPPORT_INSTALL_CACHE_H
#define PTAP_SUPPORT_INSTALL_CACHE_H

#include "support/digest.h"

#include <stdbool.h>

/* A read-only mapping, aligned to a page. */
struct cache_entry {
    const void *bytes;
    size_t size;
};

/* `kind` is a word in lower case, such as "unwind". If what writes it is no part of the version,
   put a format's number in its keys. */
bool cache_get(const char *kind, struct digest key, struct cache_entry *entry);
void cache_release(struct cache_entry *entry);
void cache_put(const char *kind, struct digest key, const void *bytes, size_t size);
/* The file of an entry that is there, for free(), or NULL. A few bytes follow the entry's own. */
char *cache_path(const char *kind, struct digest key);

/* Where it is or would be, for free(); NULL if the user has no home. */
char *cache_folder(void);

/* From now on this process and its forks neither read nor write the cache. */
void cache_disable(void);

#endif
