/* Opens, locks and replaces the files of the index. */
#include "index/places.h"

#include "support/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/var/cache/ptap"
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

struct index_place place_of_system(struct arena *arena)
{
    const char *chosen = getenv("PTAP_SYSTEM_INDEX_DIR");
    return (struct index_place){arena_string(arena, chosen && *chosen ? chosen : SYSTEM_FOLDER), 0,
                                true};
}

struct index_place place_of_user(struct arena *arena)
{
    char *cache = cache_folder();
    struct index_place place = {.path = cache ? arena_format(arena, "%s/index", cache) : NULL,
                                .owner = geteuid()};
    free(cache);
    return place;
}

/* Closes a descriptor that is not to be trusted. */
static int trusted(const struct index_place *place, int descriptor)
{
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_uid == place->owner &&
                           !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return descriptor;
    close(descriptor);
    errno = EPERM;
    return -1;
}

static int open_folder(const struct index_place *place)
{
    return place->path ? trusted(place, open(place->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) : -1;
}

static int open_in(const struct index_place *place, const char *name, int flags)
{
    int folder = open_folder(place);
    if (folder < 0)
        return -1;
    int descriptor = trusted(place, openat(folder, name, flags | OPEN_FLAGS, 0600));
    close(folder);
    return descriptor;
}

int place_open(const struct index_place *place, const char *name)
{
    return open_in(place, name, O_RDONLY);
}

/* The lock is a file that only the owner can open, so that nobody else can hold it. */
int place_lock(const struct index_place *place, struct failure *failure)
{
    if (!place->path) {
        failure_set(failure, "there is no folder for the index: set HOME or PTAP_CACHE_DIR");
        return -1;
    }
    mode_t mask = umask(022);
    bool is_made = folder_make(place->path, place->is_shared ? 0755 : 0700, failure);
    umask(mask);
    int lock = is_made ? open_in(place, "lock", O_RDWR | O_CREAT) : -1;
    if (lock >= 0)
        TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    else if (is_made && errno == EPERM)
        failure_set(failure,
                    "cannot keep the index in %s: it is another user's, or others can write to it",
                    place->path);
    else if (is_made)
        failure_set(failure, "cannot keep the index in %s: %m", place->path);
    return lock;
}

bool place_replace(const struct index_place *place, const char *name, const void *bytes,
                   size_t size, mode_t mode, struct failure *failure)
{
    int folder = open_folder(place);
    unlinkat(folder, "draft", 0);
    int draft = openat(folder, "draft", O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
    bool is_written = draft >= 0 && file_write_descriptor(draft, bytes, size) &&
                      fchmod(draft, mode) == 0 && renameat(folder, "draft", folder, name) == 0;
    if (!is_written) {
        failure_set(failure, "cannot write %s/%s: %m", place->path, name);
        unlinkat(folder, "draft", 0);
    }
    if (draft >= 0)
        close(draft);
    if (folder >= 0)
        close(folder);
    return is_written;
}
