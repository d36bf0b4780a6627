/* Finding the processes that the run is to trace and that no traced one has started: the roster,
   and the instances of programs that the script names. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_ARRIVALS_H
#define PTAP_RUNNER_PTRACE_ATTACH_ARRIVALS_H

#include "runner/ptrace/threads/tracees.h"

/* The process whose user the run is to serve, or 0. */
pid_t arrivals_choose_model(struct tenant *tenant);
/* Attaches to the model, to the processes that the user has named, and to the rest of the roster.
   It fails if a named process cannot be traced. */
bool arrivals_start(struct tenant *tenant, pid_t model, struct failure *failure);
/* Attaches to those that have come since. */
void arrivals_attach(struct tenant *tenant);
/* At the end of a run: says how many were found only after they had begun. */
void arrivals_warn_of_late(struct tenant *tenant);
/* If the command of -c has left processes behind, as a daemon does. */
void arrivals_tell_of_survivors(struct tenant *tenant);

#endif
