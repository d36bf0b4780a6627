/* The folders in which the two parts of the index are kept. A file there counts only if it and its
   folder belong to the part's owner, and nobody else can write to them. */
#ifndef PTAP_INDEX_PLACES_H
#define PTAP_INDEX_PLACES_H

#include "support/file.h"

#include <sys/types.h>

struct index_place {
    const char *path; /* NULL if the user has no home */
    uid_t owner;
    bool is_shared;
};

struct index_place place_of_system(struct arena *arena);
struct index_place place_of_user(struct arena *arena);

/* A descriptor for reading, or -1. */
int place_open(const struct index_place *place, const char *name);
/* Makes the folder and waits for other writers. Close the result to let them in; -1 on failure. */
int place_lock(const struct index_place *place, struct failure *failure);
/* With the lock held. No reader sees half of the file. */
bool place_replace(const struct index_place *place, const char *name, const void *bytes,
                   size_t size, mode_t mode, struct failure *failure);

#endif
