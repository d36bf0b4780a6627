/* The command of -c. */
#ifndef PTAP_RUNNER_SESSION_LAUNCH_H
#define PTAP_RUNNER_SESSION_LAUNCH_H

#include "runner/session/run.h"

/* Forks it and sets `target`. It waits for launch_go() before its exec. */
bool launch_prepare(struct run *run, struct failure *failure);
void launch_go(struct run *run);
/* `status` is from wait(). */
void launch_on_exit(struct run *run, int status);

#endif
