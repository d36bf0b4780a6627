/* Those who have a procfs file open for writing. What they write fires the file's probes line by
   line, and a last line with no end does so at the close, or after a pause. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_WRITERS_H
#define PTAP_RUNNER_FRONT_PROCFS_WRITERS_H

#include "runner/front/procfs/files.h"

struct writer {
    const struct procfs_file *file;
    struct trap trap;
    struct text pending; /* read, and not yet fired */
    uint64_t heard;      /* when the last of that came */
    bool is_closed;
    /* Of a regular file. */
    unsigned opens, closes;
    bool is_shared; /* so one user may have spoilt what another wrote or read */
};

struct writer *writer_start(const struct procfs_file *file, struct trap trap);
/* Takes an event of inotify about its trap. True if that shows for the first time that it is
 * shared. */
bool writer_notice(struct writer *writer, uint32_t events);
/* Reads what it has written, up to a limit. False if there may be more. */
bool writer_gather(struct writer *writer, uint64_t now);
/* Feeds what is due; with `is_last`, all that has been gathered. */
void writer_pass_on(struct writer *writer, struct feed *feed, uint64_t now, bool is_last);
void writer_end(const struct procfs_files *files, struct writer *writer);

#endif
