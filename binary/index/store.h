/* The folders in which the two parts of the index are kept. A file there counts only if it and its
   folder belong to the part's owner, and nobody else can write to them. */
#ifndef PTAP_BINARY_INDEX_STORE_H
#define PTAP_BINARY_INDEX_STORE_H

#include "support/file.h"

#include <sys/types.h>

struct index_store {
    const char *path; /* NULL if the user has no home */
    uid_t owner;
    bool is_shared;
};

struct index_store store_of_system(struct arena *arena);
struct index_store store_of_user(struct arena *arena);

/* A descriptor for reading, or -1. */
int store_open(const struct index_store *store, const char *name);
/* Makes the folder and waits for other writers. Close the result to let them in; -1 on failure. */
int store_lock(const struct index_store *store, struct failure *failure);
/* With the lock held. No reader sees half of the file. */
bool store_replace(const struct index_store *store, const char *name, const void *bytes,
                   size_t size, mode_t mode, struct failure *failure);

#endif
