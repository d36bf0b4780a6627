#include "runner/front/procfs/folder.h"

#include "support/file.h"
#include "support/subprocess.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARENT_NAME "ptap-procfs"
#define LOCK_SUFFIX ".lock"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static bool is_own_place(const char *path)
{
    struct stat status;
    return path && *path == '/' && stat(path, &status) == 0 && status.st_uid == geteuid() &&
           access(path, W_OK) == 0;
}

static char *parent_path(void)
{
    const char *place = geteuid() ? getenv("XDG_RUNTIME_DIR") : "/run";
    return is_own_place(place) ? memory_format("%s/" PARENT_NAME, place)
                               : memory_format("/tmp/" PARENT_NAME "-%u", geteuid());
}

/* Others may pass through root's, to the files whose umask lets them in. They can never open it,
   and so cannot hold its lock. */
static DIR *lock_parent(const char *path, struct failure *failure)
{
    struct stat status;
    mkdir(path, geteuid() ? 0700 : 0711);
    int parent = open(path, FOLDER_FLAGS);
    DIR *entries = NULL;
    if (parent >= 0 && fstat(parent, &status) == 0 &&
        (status.st_uid != geteuid() || status.st_mode & 0066))
        failure_set(failure, "%s is not this user's alone, so it cannot hold the procfs files",
                    path);
    else if (parent < 0 || flock(parent, LOCK_EX) != 0 || !(entries = fdopendir(parent)))
        failure_set(failure, "cannot keep the procfs files in %s: %m", path);
    if (!entries && parent >= 0)
        close(parent);
    return entries;
}

static int lock_file(int parent, const char *name, int flags)
{
    int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return file;
    close(file);
    return -1;
}

static void unmount(const char *path)
{
    const struct subprocess helper = {.words = (const char *[]){"fusermount3", "-uz", path, NULL}};
    struct subprocess_result result = {0};
    if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) != 0 && errno == EPERM)
        subprocess_run(&helper, &result, NULL);
    subprocess_result_release(&result);
}

static void remove_leftovers(const char *parent, DIR *entries)
{
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        int lock = file_has_suffix(name, LOCK_SUFFIX) ? lock_file(dirfd(entries), name, 0) : -1;
        if (lock < 0)
            continue;
        char *path =
            memory_format("%s/%.*s", parent, (int)(strlen(name) - strlen(LOCK_SUFFIX)), name);
        unmount(path);
        if (rmdir(path) == 0 || errno == ENOENT)
            unlinkat(dirfd(entries), name, 0);
        close(lock);
        free(path);
    }
}

/* Unlike most calls, this one does not ask a mounted folder's server, which may be stopped. */
static bool is_taken(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, 0, &status) == 0;
}

char *procfs_folder_choose(const char *parent, const char *name, pid_t run)
{
    char *path = memory_format("%s/%s", parent, name);
    if (!is_taken(path))
        return path;
    free(path);
    return memory_format("%s/%s_%d", parent, name, run);
}

char *procfs_folder_claim(const char *name, pid_t run, int *lock, struct failure *failure)
{
    char *parent = parent_path(), *path = NULL;
    DIR *entries = lock_parent(parent, failure);
    if (entries) {
        remove_leftovers(parent, entries);
        path = procfs_folder_choose(parent, name, run);
        char *lock_path = memory_format("%s" LOCK_SUFFIX, path);
        if ((*lock = lock_file(AT_FDCWD, lock_path, O_CREAT)) < 0 || mkdir(path, 0700) != 0) {
            failure_set(failure, "cannot make %s: %m", path);
            free(path);
            path = NULL;
        }
        free(lock_path);
        closedir(entries);
    }
    free(parent);
    return path;
}

void procfs_folders_clear_up(void)
{
    char *parent = parent_path();
    DIR *entries = lock_parent(parent, NULL);
    if (entries) {
        remove_leftovers(parent, entries);
        closedir(entries);
    }
    free(parent);
}
