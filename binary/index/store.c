/* Opens, locks and replaces the files of the index. */
#include "binary/index/store.h"

#include "support/install/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/var/cache/ptap"
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

struct index_store store_of_system(struct arena *arena)
{
    const char *chosen = getenv("PTAP_SYSTEM_INDEX_DIR");
    return (struct index_store){arena_string(arena, chosen && *chosen ? chosen : SYSTEM_FOLDER), 0,
                                true};
}

struct index_store store_of_user(struct arena *arena)
{
    char *cache = cache_folder();
    struct index_store store = {.path = cache ? arena_format(arena, "%s/index", cache) : NULL,
                                .owner = geteuid()};
    free(cache);
    return store;
}

/* Closes a descriptor that is not to be trusted. */
static int trusted(const struct index_store *store, int descriptor)
{
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_uid == store->owner &&
                           !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return descriptor;
    close(descriptor);
    errno = EPERM;
    return -1;
}

static int open_folder(const struct index_store *store)
{
    return store->path ? trusted(store, open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) : -1;
}

static int open_in(const struct index_store *store, const char *name, int flags)
{
    int folder = open_folder(store);
    if (folder < 0)
        return -1;
    int descriptor = trusted(store, openat(folder, name, flags | OPEN_FLAGS, 0600));
    close(folder);
    return descriptor;
}

int store_open(const struct index_store *store, const char *name)
{
    return open_in(store, name, O_RDONLY);
}

/* The lock is a file that only the owner can open, so that nobody else can hold it. */
int store_lock(const struct index_store *store, struct failure *failure)
{
    if (!store->path) {
        failure_set(failure, "there is no folder for the index: set HOME or PTAP_CACHE_DIR");
        return -1;
    }
    mode_t mask = umask(022);
    bool is_made = folder_make(store->path, store->is_shared ? 0755 : 0700, failure);
    umask(mask);
    int lock = is_made ? open_in(store, "lock", O_RDWR | O_CREAT) : -1;
    if (lock >= 0)
        TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    else if (is_made && errno == EPERM)
        failure_set(failure,
                    "cannot keep the index in %s: it is another user's, or others can write to it",
                    store->path);
    else if (is_made)
        failure_set(failure, "cannot keep the index in %s: %m", store->path);
    return lock;
}

bool store_replace(const struct index_store *store, const char *name, const void *bytes,
                   size_t size, mode_t mode, struct failure *failure)
{
    int folder = open_folder(store);
    unlinkat(folder, "draft", 0);
    int draft = openat(folder, "draft", O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
    bool is_written = draft >= 0 && file_write_descriptor(draft, bytes, size) &&
                      fchmod(draft, mode) == 0 && renameat(folder, "draft", folder, name) == 0;
    if (!is_written) {
        failure_set(failure, "cannot write %s/%s: %m", store->path, name);
        unlinkat(folder, "draft", 0);
    }
    if (draft >= 0)
        close(draft);
    if (folder >= 0)
        close(folder);
    return is_written;
}
