/* Code in shared memory. It cannot be written, and a jump there would be fatal to the other
   processes that have it, so the process first gets its own copy of the pages. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_UNSHARING_H
#define PTAP_RUNNER_PTRACE_PATCHING_UNSHARING_H

#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/space/inject.h"

/* For the pages that have these addresses. */
bool unsharing_do(struct injection *injection, uint64_t start, uint64_t end);
/* For all that has patches, or is to have them, in a paused space whose map has just been read. */
bool unsharing_prepare(struct injection *injection, const struct space *space,
                       const struct changes *changes, struct failure *failure);

#endif
