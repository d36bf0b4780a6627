/* The code cache of a space, from which its threads run under itrace and btrace. */
#ifndef PTAP_RUNNER_PTRACE_CODECACHE_CODE_CACHE_H
#define PTAP_RUNNER_PTRACE_CODECACHE_CODE_CACHE_H

#include "runner/ptrace/threads/tracees.h"

void code_cache_prepare(struct supervisor *supervisor);
/* For a paused space that has just mapped the tracing tenant's memory. */
void code_cache_start(struct supervisor *supervisor, struct space *space);
/* Whether the thread may be in the code cache, or on its way there. */
bool code_cache_may_hold(struct supervisor *supervisor, struct thread *thread);

/* A block is known by its offset in the code cache. This is 0 if `address` has none. */
uint32_t code_cache_known_block(const struct space *space, uint64_t address);
/* Translates the code at `address`, if the code cache is not full. 0 if there is no code there. */
uint32_t code_cache_add_block(struct supervisor *supervisor, struct space *space, uint64_t address,
                              bool has_changed);
bool code_cache_is_full(const struct supervisor *supervisor, const struct space *space);
/* For a paused space whose blocks have been forgotten. False if a thread is in the other half. */
bool code_cache_switch_halves(struct supervisor *supervisor, struct space *space);

/* From now on, blocks of the file that is mapped at `address` compare its code. */
void code_cache_distrust(struct supervisor *supervisor, struct space *space, uint64_t address);
/* For a stopped thread that is to be taken out of its block, or is dying there: gives its tally
   what it has run of that block. */
void code_cache_note_unfinished(const struct supervisor *supervisor, struct thread *thread,
                                bool has_faulted);
/* Where a thread goes on that has faulted as it compared the program's code; otherwise 0. */
uint64_t code_cache_recovery(const struct supervisor *supervisor, const struct space *space,
                             uint64_t address);

bool code_cache_has(const struct supervisor *supervisor, const struct space *space,
                    uint64_t address);
/* NULL if `address` is not in the code cache. */
const struct origin *code_cache_origin(const struct supervisor *supervisor,
                                       const struct space *space, uint64_t address);

#endif
