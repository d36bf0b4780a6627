/* Which of a space's system call instructions get hooks for the probes on system calls. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_CALL_HOOKS_H
#define PTAP_RUNNER_PTRACE_PATCHING_CALL_HOOKS_H

#include "runner/ptrace/threads/tracees.h"

/* Notes which calls the armed probes select, and unsettles the mappings if that has changed. */
void call_hooks_select(const struct supervisor *supervisor, struct space *space);
/* Gives the mapping's object a unit for each hook that is then due. */
void call_hooks_make_units(const struct space *space, const struct mapping *mapping);
/* Adds those that lie in the range, of the object's own addresses. */
void call_hooks_add(const struct space *space, const struct mapping *mapping,
                    struct ptap_range range, struct hooks *hooks);

/* A mapping that has an instruction which may make a selected call, and gets no hooks for that
   reason; or NULL. `address` is then the object's own for it. */
const struct mapping *call_hooks_find_unhooked(const struct space *space, enum call_way way,
                                               uint64_t *address);

#endif
