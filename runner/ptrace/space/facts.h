/* What handlers are told about their process. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_FACTS_H
#define PTAP_RUNNER_PTRACE_SPACE_FACTS_H

#include "runner/ptrace/threads/tracees.h"

/* Brings all of it up to date, reading /proc through `task`. */
void process_describe(struct supervisor *supervisor, struct process *process, pid_t task);
/* Likewise, when nothing is known to have changed: its threads go on with the answers they keep. */
void process_describe_again(struct supervisor *supervisor, struct process *process, pid_t task);
/* Its threads are to ask the kernel again, and to keep no answer. */
void facts_end_keeping(const struct supervisor *supervisor, const struct process *process);
/* The vDSO is to be probed, and a handler must never reach a probe. So all do without it. */
void facts_withhold_vdso(const struct supervisor *supervisor);
/* Only its code cache, and which itrace and btrace sites apply to it. */
void tracing_describe(struct supervisor *supervisor, const struct process *process);
/* Tells them that no block of the space's code cache is to be used again. */
void code_cache_forget_blocks(struct supervisor *supervisor, struct space *space);
/* Makes each thread that is in a tallied block call the module at its next exit. */
void code_cache_close_tallies(const struct supervisor *supervisor, const struct space *space);

/* A copy among the tables of the commons, which `known` keeps from being made twice; or NULL. */
const void *facts_add_table(struct commons *commons, struct table *known, const void *bytes,
                            size_t size);

#endif
