/* The procfs files, made of what any user may have in an ordinary folder.

   Under each name lies a *trap*: an inode that holds up whoever comes to use it. A new trap takes
   the name before they may go on, so each use has an inode of its own, and no user waits for
   another.

   - A file that can be read is a regular one with a lease on it, which holds up open(). A reader
     is let go once the probe's text is in the file.
   - A file that can only be written is a FIFO that is full of zeros, which holds up write(). Unlike
     a regular file, it loses nothing if two writers come in the same instant. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_FILES_H
#define PTAP_RUNNER_FRONT_PROCFS_FILES_H

#include "runner/front/procfs/firing.h"
#include "runner/session/module.h"

struct trap {
    int descriptor;
    int filler; /* a FIFO's other end, without which root could wait in open() to read; or -1 */
    int watch;  /* of `notices`, if the file can be written; or -1 */
};

struct procfs_file {
    const char *name; /* within the folder */
    mode_t mode;
    uint32_t reader; /* a site, or PTAP_NONE */
    site_numbers writers;
    struct trap trap;
    bool is_sprung; /* someone has opened the FIFO */
};

struct procfs_files {
    VECTOR(struct procfs_file) list;
    int notices; /* inotify, or -1 */
};

static inline bool procfs_file_is_fifo(const struct procfs_file *file)
{
    return file->reader == PTAP_NONE;
}

/* Makes them in the working folder. A lease that is wanted sends this process SIGIO. */
bool procfs_files_make(struct procfs_files *files, const struct module *module,
                       struct failure *failure);

enum trapped {
    TRAPPED_NOBODY,
    TRAPPED_READER,
    TRAPPED_WRITER,
};

enum trapped procfs_file_trapped(const struct procfs_file *file);
/* Puts a new trap under the name. The old one is then the caller's. False, with errno, if there is
   still the old one. */
bool procfs_file_renew(const struct procfs_files *files, struct procfs_file *file);
/* Lets a writer go on. */
void trap_release(struct trap *trap);
/* Whether all have closed a regular file that has been released. */
bool trap_is_unused(struct trap trap);
void trap_close(const struct procfs_files *files, struct trap trap);

#endif
