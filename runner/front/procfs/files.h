/* A script's procfs files as a FUSE file system. All that needs no handler is answered at once, and
   the rest becomes a job. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_FILES_H
#define PTAP_RUNNER_FRONT_PROCFS_FILES_H

#include "runner/front/procfs/firing.h"
#include "runner/session/module.h"

#define FUSE_USE_VERSION 31
#include <fuse3/fuse_lowlevel.h>

/* A file or a folder. Its inode number is its place in the list, from 1. */
struct procfs_node {
    char *name;
    fuse_ino_t parent;
    mode_t mode;
    uint32_t reader; /* a site, or PTAP_NONE */
    site_numbers writers;
};

/* A read that fires a probe, or a write. */
struct procfs_job {
    fuse_req_t request; /* NULL once it has been answered */
    const struct procfs_node *file;
    struct text *text; /* of a reader: that of its open file. NULL for a writer. */
    struct text written;
    size_t size, offset;
    uint64_t arrival;
};

struct procfs_files {
    VECTOR(struct procfs_node) nodes;
    VECTOR(struct procfs_job) jobs; /* in the order in which they came */
    size_t open_count;
    time_t start;
};

/* The session is not mounted yet. NULL if libfuse has refused, and has said why. */
struct fuse_session *procfs_files_start(struct procfs_files *files, const struct module *module);
/* Gives a reader its part of the text, or tells a writer that all was taken, unless there is an
   `error`. */
void procfs_job_answer(struct procfs_job *job, int error);

#endif
