/* The warning that no traced process has the files that a prebuilt module was built for. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_UNMET_H
#define PTAP_RUNNER_PTRACE_SPACE_UNMET_H

#include "runner/ptrace/threads/tracees.h"

/* A library may still be loaded until the run is over. */
void match_warn_if_unmet(struct tenant *tenant, bool is_over);

#endif
