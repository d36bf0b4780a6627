/* Whole files and folders. */
#include "support/file.h"
#include "support/new_linux.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_descriptor_within(int descriptor, size_t most, struct text *contents)
{
    char block[65536];
    while (contents->length <= most) {
        ssize_t size = read(descriptor, block, sizeof block);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return false;
        text_add_bytes(contents, block, size);
        if (size == 0)
            break;
    }
    return true;
}

bool file_read_descriptor(int descriptor, struct text *contents)
{
    return file_read_descriptor_within(descriptor, SIZE_MAX, contents);
}

bool file_read(const char *path, struct text *contents, struct failure *failure)
{
    return file_read_within(path, SIZE_MAX, contents, failure);
}

bool file_read_within(const char *path, size_t most, struct text *contents, struct failure *failure)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return fail(failure, "cannot read %s: %m", path);
    bool done = file_read_descriptor_within(descriptor, most, contents) ||
                fail(failure, "cannot read %s: %m", path);
    close(descriptor);
    return done;
}

bool file_write_descriptor(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            done += written;
    }
    return true;
}

static bool write_and_close(int descriptor, const void *bytes, size_t size)
{
    bool written = file_write_descriptor(descriptor, bytes, size);
    return close(descriptor) == 0 && written;
}

bool file_write(const char *path, const void *bytes, size_t size, struct failure *failure)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0 || !write_and_close(descriptor, bytes, size))
        return fail(failure, "cannot write %s: %m", path);
    return true;
}

static bool write_and_rename(const char *path, const void *bytes, size_t size)
{
    char *draft = memory_format("%s.%d~", path, getpid());
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat old;
    if (descriptor >= 0 && stat(path, &old) == 0)
        fchmod(descriptor, old.st_mode & 0777);
    bool done =
        descriptor >= 0 && write_and_close(descriptor, bytes, size) && rename(draft, path) == 0;
    int error = errno;
    if (!done && descriptor >= 0)
        unlink(draft);
    free(draft);
    errno = error;
    return done;
}

bool file_replace(const char *path, const void *bytes, size_t size, struct failure *failure)
{
    return write_and_rename(path, bytes, size) || fail(failure, "cannot write %s: %m", path);
}

int file_open_in_root(const char *root, const char *path, struct failure *failure)
{
    struct open_request how = {O_RDONLY | O_CLOEXEC | O_NONBLOCK,
                               .resolve = OPEN_IN_ROOT | OPEN_NO_MAGIC_LINKS};
    int folder = open(root, O_PATH | O_CLOEXEC);
    int descriptor = folder < 0 ? -1 : (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    if (descriptor < 0)
        failure_set(failure, "cannot read %s under %s: %m", path, root);
    if (folder >= 0)
        close(folder);
    return descriptor;
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return memory_string(".");
    return memory_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

bool folder_list(const char *folder, struct arena *arena, file_list *files, struct failure *failure)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, compare_names);
    if (count < 0)
        return fail(failure, "cannot read %s: %m", folder);
    const char *separator = file_has_suffix(folder, "/") ? "" : "/";
    bool listed = true;
    for (int i = 0; i < count; i++) {
        char *path = arena_format(arena, "%s%s%s", folder, separator, entries[i]->d_name);
        struct stat status;
        if (entries[i]->d_type == DT_REG || file_is_regular(path))
            VECTOR_PUSH_IN(arena, files, path);
        else if (listed && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            listed = folder_list(path, arena, files, failure);
        free(entries[i]);
    }
    free(entries);
    return listed;
}

bool folder_make(const char *path, unsigned mode, struct failure *failure)
{
    if (file_is_folder(path))
        return true;
    char *parent = file_folder(path);
    bool parent_made = strcmp(parent, path) == 0 || folder_make(parent, mode, failure);
    free(parent);
    if (!parent_made)
        return false;
    if (mkdir(path, mode) == 0 || (errno == EEXIST && file_is_folder(path)))
        return true;
    return fail(failure, "cannot make the folder %s: %m", path);
}

static char *make_temporary_in(const char *parent, const char *prefix)
{
    char *absolute = realpath(parent, NULL);
    if (!absolute)
        return NULL;
    char *path = memory_format("%s/%sXXXXXX", absolute, prefix);
    free(absolute);
    if (mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

static const char *temporary_parent;

void folder_choose_temporary(const char *parent)
{
    temporary_parent = parent;
}

char *folder_make_temporary(const char *prefix, struct failure *failure)
{
    const char *chosen = temporary_parent ?: getenv("TMPDIR");
    const char *parents[] = {chosen && *chosen ? chosen : "/tmp", "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        char *path = make_temporary_in(parents[i], prefix);
        if (path)
            return path;
        if (i == 0)
            failure_set(failure, "cannot make a temporary folder in %s: %m (set TMPDIR)",
                        parents[i]);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
