/* The user's cache. Cached modules are run inside other processes, so only a folder and files that
   no other user can write are believed. Each is checked after it is opened, and all further work
   goes through that descriptor, so that swapping a name for a link gains nothing.

   An entry is the file "KEY.KIND": the bytes, then a digest of them and of that name. */
#include "support/install/cache.h"

#include "support/file.h"
#include "support/install/version.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_MEGABYTES = 256,
    KEY_LENGTH = sizeof(struct digest_name) - 1,
    TALLY_UNIT = 16384,
    SECONDS_BETWEEN_TOUCHES = 60,
};

static bool disabled;

void cache_disable(void)
{
    disabled = true;
}

static bool is_private(int descriptor, struct stat *status)
{
    return fstat(descriptor, status) == 0 && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under `sudo -E`, HOME and XDG_CACHE_HOME name another user's folders, where root must leave
   nothing. A folder that does not exist yet is judged by the nearest that does. */
static bool lies_in_own_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_uid == geteuid() || status.st_uid == 0;
    char *parent = file_folder(path);
    bool own = strcmp(parent, path) != 0 && lies_in_own_folder(parent);
    free(parent);
    return own;
}

static char *folder_below_variable(const char *variable, const char *below)
{
    const char *value = getenv(variable);
    if (!value || value[0] != '/' || !lies_in_own_folder(value))
        return NULL;
    return memory_format("%s/%s", value, below);
}

static char *folder_below_account_home(void)
{
    struct passwd account, *found = NULL;
    char strings[4096];
    getpwuid_r(geteuid(), &account, strings, sizeof strings, &found);
    return found && file_is_folder(account.pw_dir) ? memory_format("%s/.cache/ptap", account.pw_dir)
                                                   : NULL;
}

char *cache_folder(void)
{
    const char *chosen = getenv("PTAP_CACHE_DIR");
    if (chosen && *chosen)
        return memory_string(chosen);
    char *path = folder_below_variable("XDG_CACHE_HOME", "ptap");
    if (!path)
        path = folder_below_variable("HOME", ".cache/ptap");
    return path ? path : folder_below_account_home();
}

static int open_folder(bool make)
{
    char *path = disabled ? NULL : cache_folder();
    if (!path)
        return -1;
    if (make)
        folder_make(path, 0700, NULL);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    struct stat status;
    if (folder >= 0 && !is_private(folder, &status)) {
        close(folder);
        return -1;
    }
    return folder;
}

static struct digest seal_of(const char *name, const void *bytes, size_t size)
{
    struct digest seal = {0};
    digest_add(&seal, version_name);
    digest_add(&seal, name);
    digest_add_bytes(&seal, bytes, size);
    return seal;
}

static bool map_entry(int file, const char *name, struct cache_entry *entry)
{
    struct stat status;
    if (!is_private(file, &status) || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size < sizeof(struct digest))
        return false;
    char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED)
        return false;
    *entry = (struct cache_entry){bytes, status.st_size - sizeof(struct digest)};
    struct digest seal = seal_of(name, bytes, entry->size);
    if (memcmp(&seal, bytes + entry->size, sizeof seal) != 0) {
        cache_release(entry);
        return false;
    }
    if (time(NULL) - status.st_mtime > SECONDS_BETWEEN_TOUCHES)
        futimens(file, NULL);
    return true;
}

bool cache_get(const char *kind, struct digest key, struct cache_entry *entry)
{
    *entry = (struct cache_entry){0};
    int folder = open_folder(false);
    if (folder < 0)
        return false;
    char *name = memory_format("%s.%s", digest_name(key).text, kind);
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool found = file >= 0 && map_entry(file, name, entry);
    if (file >= 0)
        close(file);
    close(folder);
    free(name);
    return found;
}

void cache_release(struct cache_entry *entry)
{
    if (entry->bytes)
        munmap((void *)entry->bytes, entry->size + sizeof(struct digest));
    *entry = (struct cache_entry){0};
}

char *cache_path(const char *kind, struct digest key)
{
    struct cache_entry entry;
    if (!cache_get(kind, key, &entry))
        return NULL;
    cache_release(&entry);
    char *folder = cache_folder();
    char *path = folder ? memory_format("%s/%s.%s", folder, digest_name(key).text, kind) : NULL;
    free(folder);
    return path;
}

static uint64_t size_limit(void)
{
    const char *chosen = getenv("PTAP_CACHE_MB");
    char *end = NULL;
    uint64_t megabytes = chosen ? strtoull(chosen, &end, 10) : 0;
    if (!chosen || end == chosen || *end || megabytes > UINT32_MAX)
        megabytes = DEFAULT_MEGABYTES;
    return megabytes << 20;
}

struct stored {
    const char *name;
    uint64_t size, used;
};

static int compare_newest_first(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static bool is_entry_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == KEY_LENGTH && name[KEY_LENGTH] == '.';
}

/* Drafts that a killed process left behind are named like entries, so they go the same way. */
static void trim(int folder, uint64_t room)
{
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return;
    struct arena arena = {0};
    VECTOR(struct stored) files = {0};
    for (struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (!is_entry_name(file->d_name) ||
            fstatat(folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        uint64_t used = status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec;
        VECTOR_PUSH_IN(&arena, &files, {arena_string(&arena, file->d_name), status.st_size, used});
    }
    closedir(listing);
    VECTOR_SORT(&files, compare_newest_first);
    uint64_t total = 0;
    VECTOR_EACH (file, &files) {
        total += file->size;
        if (total > room)
            unlinkat(folder, file->name, 0);
    }
    arena_release(&arena);
}

/* Listing a full cache costs more than a cached run. So the file "tally" grows by a byte for each
   unit that is stored, and only once an eighth of the limit has come in is that much made free. */
static void account_for(int folder, size_t size, uint64_t limit)
{
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int tally = openat(folder, "tally", flags, 0600);
    size_t units = size / TALLY_UNIT + 1;
    char *marks = memory_allocate(units);
    bool counted = tally >= 0 && file_write_descriptor(tally, marks, units);
    free(marks);
    if (!counted || (uint64_t)lseek(tally, 0, SEEK_CUR) * TALLY_UNIT > limit / 8) {
        unlinkat(folder, "tally", 0);
        trim(folder, limit - limit / 8);
    }
    if (tally >= 0)
        close(tally);
}

static bool store(int folder, const char *name, const void *bytes, size_t size)
{
    char *draft = memory_format("%s.%d", name, gettid());
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct digest seal = seal_of(name, bytes, size);
    bool stored = file >= 0 && file_write_descriptor(file, bytes, size) &&
                  file_write_descriptor(file, &seal, sizeof seal);
    stored = file >= 0 && close(file) == 0 && stored && renameat(folder, draft, folder, name) == 0;
    if (!stored)
        unlinkat(folder, draft, 0);
    free(draft);
    return stored;
}

void cache_put(const char *kind, struct digest key, const void *bytes, size_t size)
{
    uint64_t limit = size_limit();
    int folder = size < limit / 2 ? open_folder(true) : -1;
    if (folder < 0)
        return;
    char *name = memory_format("%s.%s", digest_name(key).text, kind);
    if (store(folder, name, bytes, size))
        account_for(folder, size, limit);
    free(name);
    close(folder);
}
