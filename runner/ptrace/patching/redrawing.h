/* Keeping the record of patches true while a program replaces the memory that its code is in. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_REDRAWING_H
#define PTAP_RUNNER_PTRACE_PATCHING_REDRAWING_H

#include "runner/ptrace/threads/tracees.h"

/* The memory at `from` is about to be moved to `to`. It loses its own jumps, and gets those of the
   code that it replaces, so that no thread misses a hit. */
void redrawing_before_move(struct space *space, uint64_t from, uint64_t to, uint64_t size);
/* For a paused space: looks at what its `remaps` hold now, and empties that list. Patches that have
   been lost are left for the planner to put back. */
void redrawing_review(struct space *space);

#endif
