/* The index of markers: which binaries on this machine have which.

   It has two parts. The system's is written by root, lists only what everyone can read, and holds
   hashes in the place of names. The private one, in the user's cache, lists the rest of what that
   user can read. Either only suggests files: what a file holds is always read from the file. */
#ifndef PTAP_BINARY_INDEX_INDEX_H
#define PTAP_BINARY_INDEX_INDEX_H

#include "support/file.h"

/* The binaries that this user can read and that have a marker that fits the two wildcards, sorted,
   in `arena`. A part that is missing, stale or damaged is built first. */
file_list index_find(const char *provider, const char *name, struct arena *arena);

struct index_totals {
    size_t files;    /* seen */
    size_t read;     /* of those, the ones that had to be opened */
    size_t binaries; /* with markers */
    size_t shared;   /* of those, the ones in the system's part */
    size_t markers;
};

struct index_request {
    const char *const *folders; /* to index from now on as well; ends with NULL, or is NULL */
    bool forgets;               /* the folders that were added before */
    void (*progress)(const struct index_totals *totals); /* called now and then; or NULL */
};

bool index_refresh(const struct index_request *request, struct index_totals *totals,
                   struct failure *failure);

#endif
