/* The folder on which a run's procfs files are mounted. The run keeps a file beside it locked, so
   one whose file can be locked is left over. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_FOLDER_H
#define PTAP_RUNNER_FRONT_PROCFS_FOLDER_H

#include "support/failure.h"

#include <sys/types.h>

/* A path in `parent`, for free(): `name` or, if another run has that, one with `run` too. */
char *procfs_folder_choose(const char *parent, const char *name, pid_t run);
/* Makes the folder, and removes those that are left over. Returns its path, for free(), or NULL.
   It is the caller's until `lock` is closed. */
char *procfs_folder_claim(const char *name, pid_t run, int *lock, struct failure *failure);
/* Unmounts and removes those that are left over. */
void procfs_folders_clear_up(void);

#endif
