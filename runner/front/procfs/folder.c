#include "runner/front/procfs/folder.h"

#include "support/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARENT_NAME "ptap-procfs"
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

static int lock_folder(const char *path)
{
    int folder = open(path, FOLDER_FLAGS);
    if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    close(folder);
    return -1;
}

static void remove_leftovers(const char *parent, DIR *entries)
{
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char *path = memory_format("%s/%s", parent, entry->d_name);
        int folder = *entry->d_name == '.' ? -1 : lock_folder(path);
        if (folder >= 0) {
            folder_remove(path);
            close(folder);
        }
        free(path);
    }
}

static char *make_folder(const char *parent, const char *name, pid_t run, struct failure *failure)
{
    char *path = memory_format("%s/%s", parent, name);
    if (access(path, F_OK) == 0) {
        free(path);
        path = memory_format("%s/%s_%d", parent, name, run);
    }
    /* Nobody else can lock it before it is opened to them. */
    int folder = mkdir(path, 0700) == 0 ? lock_folder(path) : -1;
    if (folder >= 0 && fchmod(folder, 0755) == 0)
        return path;
    failure_set(failure, "cannot make %s: %m", path);
    free(path);
    return NULL;
}

char *procfs_folder_claim(const char *name, pid_t run, struct failure *failure)
{
    char *parent = parent_path(), *path = NULL;
    DIR *entries = lock_parent(parent, failure);
    if (entries) {
        remove_leftovers(parent, entries);
        path = make_folder(parent, name, run, failure);
        closedir(entries);
    }
    free(parent);
    return path;
}
