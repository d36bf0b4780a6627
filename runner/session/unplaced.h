/* Naming the probes that no process was given, so that their silence is not taken for a result. */
#ifndef PTAP_RUNNER_SESSION_UNPLACED_H
#define PTAP_RUNNER_SESSION_UNPLACED_H

#include "runner/session/run.h"

/* Notes that a process has the code of the site, so that its probe is not to be named. */
void unplaced_strike(struct run *run, uint32_t site);
/* For the end of a run that has got past its begin probes. */
void unplaced_warn(struct run *run);
/* The path of the only program that probes of this scope are for, or NULL. */
const char *unplaced_program(const struct module *module, uint32_t scope);

#endif
