/* The front end's side of procfs and input probes. Each function does nothing for a script that has
   none. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_PROCFS_H
#define PTAP_RUNNER_FRONT_PROCFS_PROCFS_H

#include "runner/front/output/front.h"

/* Names the folder for the command of -c. On the kernel runtime the module makes the files, and on
   the other this does. */
bool procfs_prepare(struct front *front, struct failure *failure);
/* Starts to serve them and to read standard input, once there is a supervisor. */
bool procfs_start(struct front *front);
/* Returns once the files have gone. */
void procfs_end(struct front *front);

#endif
