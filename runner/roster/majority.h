/* Which user a run is to serve, if its processes have several. */
#ifndef PTAP_RUNNER_ROSTER_MAJORITY_H
#define PTAP_RUNNER_ROSTER_MAJORITY_H

#include "runner/session/run.h"

/* The first of the processes that has the user of --user; without that option, the user that most
   of them have. Returns 0 if there is none. */
pid_t majority_choose(const struct run *run, const struct pids *processes);

#endif
