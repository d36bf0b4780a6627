/* The front end's side of procfs and input probes. Each function does nothing for a script that has
   none. */
#ifndef PTAP_RUNNER_FRONT_PROCFS_PROCFS_H
#define PTAP_RUNNER_FRONT_PROCFS_PROCFS_H

#include "runner/front/output/front.h"

/* Makes the files, which must be there before the command of -c starts. */
bool procfs_prepare(struct front *front, struct failure *failure);
/* Starts to serve them and to read standard input, once there is a supervisor. */
bool procfs_start(struct front *front);
/* Has the run stop, once what has been written to the files has fired. */
void procfs_stop_run(const struct front *front);
/* Returns once the files have gone. */
void procfs_end(struct front *front);

#endif
