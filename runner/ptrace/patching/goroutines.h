/* Where preempted goroutines will go on. The searches add such addresses in that mapping. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_GOROUTINES_H
#define PTAP_RUNNER_PTRACE_PATCHING_GOROUTINES_H

#include "runner/ptrace/threads/tracees.h"

/* For a goroutine that may be just entering or leaving its preemption, with that stack pointer. */
void goroutines_search_stack(const struct space *space, const struct mapping *mapping, uint64_t sp,
                             addresses *found);
void goroutines_search(const struct space *space, const struct mapping *mapping, addresses *found);

#endif
