#include "runner/front/procfs/files.h"

#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* A trap is made under this name, which no script can choose. */
#define UNFINISHED PTAP_PROCFS_RESERVED

#define PIPE_SIZE (64 * 1024)

void trap_release(struct trap *trap)
{
    if (trap->filler < 0) {
        fcntl(trap->descriptor, F_SETLEASE, F_UNLCK);
        return;
    }
    fcntl(trap->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
    close(trap->filler);
    trap->filler = -1;
}

bool trap_is_unused(struct trap trap)
{
    return fcntl(trap.descriptor, F_SETLEASE, F_WRLCK) == 0;
}

void trap_close(const struct procfs_files *files, struct trap trap)
{
    if (trap.watch >= 0)
        inotify_rm_watch(files->notices, trap.watch);
    if (trap.filler >= 0)
        close(trap.filler);
    if (trap.descriptor >= 0)
        close(trap.descriptor);
}

/* It is made as small as it can be. */
static bool fill_fifo(struct trap *trap)
{
    int size = fcntl(trap->descriptor, F_SETPIPE_SZ, 1);
    if (size <= 0 || (trap->filler = open(UNFINISHED, O_WRONLY | O_NONBLOCK)) < 0)
        return false;
    char *zeros = memory_allocate(size);
    bool is_full = file_write_descriptor(trap->filler, zeros, size);
    free(zeros);
    return is_full;
}

static bool make_trap(const struct procfs_files *files, const struct procfs_file *file,
                      struct trap *trap)
{
    bool is_fifo = procfs_file_is_fifo(file);
    if (!is_fifo)
        trap->descriptor = open(UNFINISHED, O_RDWR | O_CREAT | O_EXCL, 0600);
    else if (mkfifo(UNFINISHED, 0600) == 0)
        trap->descriptor = open(UNFINISHED, O_RDONLY | O_NONBLOCK);
    if (trap->descriptor < 0 || !(is_fifo ? fill_fifo(trap) : trap_is_unused(*trap)))
        return false;
    uint32_t events = is_fifo ? IN_OPEN : IN_OPEN | IN_MODIFY | IN_CLOSE;
    if (file->writers.count &&
        (trap->watch = inotify_add_watch(files->notices, UNFINISHED, events)) < 0)
        return false;
    return fchmod(trap->descriptor, file->mode) == 0 && rename(UNFINISHED, file->name) == 0;
}

bool procfs_file_renew(const struct procfs_files *files, struct procfs_file *file)
{
    struct trap trap = {-1, -1, -1};
    if (make_trap(files, file, &trap)) {
        file->trap = trap;
        file->is_sprung = false;
        return true;
    }
    int error = errno;
    trap_close(files, trap);
    unlink(UNFINISHED);
    errno = error;
    return false;
}

/* A lease that is wanted reads as the kind that would let the others in. */
enum trapped procfs_file_trapped(const struct procfs_file *file)
{
    if (procfs_file_is_fifo(file))
        return file->is_sprung ? TRAPPED_WRITER : TRAPPED_NOBODY;
    int lease = fcntl(file->trap.descriptor, F_GETLEASE);
    return lease == F_WRLCK                          ? TRAPPED_NOBODY
           : lease == F_UNLCK && file->writers.count ? TRAPPED_WRITER
                                                     : TRAPPED_READER;
}

static struct procfs_file *file_named(struct procfs_files *files, const char *name)
{
    VECTOR_EACH (file, &files->list)
        if (strcmp(file->name, name) == 0)
            return file;
    VECTOR_PUSH(&files->list, {.name = name, .reader = PTAP_NONE});
    return &VECTOR_LAST(&files->list);
}

static bool make_file(struct procfs_files *files, struct procfs_file *file, struct failure *failure)
{
    if (file->writers.count && files->notices < 0 &&
        (files->notices = inotify_init1(IN_NONBLOCK)) < 0)
        return fail(failure,
                    "cannot watch the procfs files: %m (see fs.inotify.max_user_instances)");
    char *folder = file_folder(file->name);
    bool is_made = folder_make(folder, 0755, failure) &&
                   (procfs_file_renew(files, file) ||
                    fail(failure, "cannot make the procfs file \"%s\": %m%s", file->name,
                         errno == EINVAL ? " (it needs a file system with leases)" : ""));
    free(folder);
    return is_made;
}

bool procfs_files_make(struct procfs_files *files, const struct module *module,
                       struct failure *failure)
{
    *files = (struct procfs_files){.notices = -1};
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (!(MODULE_KIND(site->kind) & MODULE_PROCFS_KINDS))
            continue;
        struct procfs_file *file = file_named(files, site->name);
        file->mode |= site->spread & 0666;
        if (site->kind == PTAP_SITE_PROCFS_READ)
            file->reader = index;
        else
            VECTOR_PUSH(&file->writers, index);
    }
    VECTOR_EACH (file, &files->list)
        if (!make_file(files, file, failure))
            return false;
    return true;
}
