/* Memory for stubs, within a jump's reach. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_REGIONS_H
#define PTAP_RUNNER_PTRACE_PATCHING_REGIONS_H

#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/threads/tracees.h"

#define IN_PAGE ((uint64_t)PTAP_PAGE_SIZE - 1)

/* The free stretch before that region of the space's map, or after the last. */
struct ptap_range regions_gap_before(const struct space *space, size_t index);
bool regions_is_free(const struct space *space, uint64_t start, uint64_t size);
/* 0 if there is none. */
uint64_t regions_choose_place(const struct space *space, const struct mapping *mapping,
                              size_t size);
/* Adds it to the mapping's. With no start, it goes where the kernel likes. */
bool regions_map(struct injection *injection, struct space *space, struct mapping *mapping,
                 struct region region);
void regions_drop_unused(struct injection *injection, struct space *space);

#endif
