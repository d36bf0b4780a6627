/* The folder that holds a run's procfs files. Its run keeps it locked, so one that can be locked
   was left by a run that was killed outright. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_FOLDER_H
#define PTAP_RUNNER_FRONT_PROCFS_FOLDER_H

#include "support/failure.h"

#include <sys/types.h>

/* Makes the folder, named `name` or, if another run has that, after `run` too, and removes those
   that were left. Returns its path, for free(), or NULL. The lock lasts as long as this process. */
char *procfs_folder_claim(const char *name, pid_t run, struct failure *failure);

#endif
