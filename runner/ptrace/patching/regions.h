/* Mapping and unmapping the memory for stubs and shadows. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_REGIONS_H
#define PTAP_RUNNER_PTRACE_PATCHING_REGIONS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

/* Maps the region and adds it to the mapping's. With no start, it goes where the kernel likes. */
bool regions_map(struct injection *injection, struct space *space, struct mapping *mapping,
                 struct region region);
void regions_drop_unused(struct injection *injection, struct space *space);
/* Gives memory of ptap's back: to the gap that it was taken from, or else to the kernel. */
void regions_unmap(struct injection *injection, const struct space *space, uint64_t start,
                   uint64_t end);

#endif
