/* The commons in a target. The space must be paused. */
#ifndef PTAP_RUNNER_PTRACE_ATTACH_LOAD_H
#define PTAP_RUNNER_PTRACE_ATTACH_LOAD_H

#include "runner/ptrace/space/inject.h"

/* The primary's, which a secondary's needs beside it. */
bool load_commons(struct injection *injection, struct failure *failure);
bool load_secondary(struct injection *injection, const struct tenant *secondary,
                    struct failure *failure);
void unload_commons(struct injection *injection, const struct tenant *tenant);
/* Tells the tenant's handlers which frames were there before its probes. */
void load_note_old_frames(const struct tenant *tenant, const struct space *space);

/* A killed ptap, or a tenant that could not wait for it, may have left the thread asleep in a code
   cache. The way on from there is through its context, so call this before that is taken away. */
void leave_old_code_cache(const struct space *space, struct thread *thread);

#endif
