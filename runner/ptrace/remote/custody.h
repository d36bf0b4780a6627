/* The supervisor's custody of the helper and of system(): it sees to it that neither has more reach
   than any process that shares the commons, however those change during the run. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_CUSTODY_H
#define PTAP_RUNNER_PTRACE_REMOTE_CUSTODY_H

#include "runner/ptrace/threads/tracees.h"

/* Once `served` has been read. */
void custody_start(struct tenant *tenant);
/* Kills the helper, and waits for its end. */
void custody_end(struct tenant *tenant);
/* For when `served` changes, since the process that starts them cannot. */
void custody_refuse_commands(struct tenant *tenant);

/* Whether some target has less than ptap, and so must not be able to hold it up. */
bool custody_distrusts(const struct tenant *tenant);
/* Whether a helper must be sealed from its start. */
bool custody_wants_seal(const struct tenant *tenant);
/* Whether the targets could read about any task in ptap's /proc. */
bool custody_shows_all_tasks(const struct tenant *tenant);
/* Whether the space must be kept from the helper's changes: it has no commons, and another process
   that has may be more confined. */
bool custody_shields(const struct tenant *tenant, const struct space *space);

/* Whether a process that is about to be attached to may share memory with those that have been. If
   so, the tenants whose helpers must be sealed first are added to `seals_due`. */
bool custody_admit(struct supervisor *supervisor, pid_t pid, tenant_set *seals_due,
                   struct failure *failure);
/* These are for a stopped thread: one that is new or has a new program, and one at the end of a
   system call. They return true if it must not go on before the helper is sealed. */
bool custody_on_begin(struct tenant *tenant, struct thread *thread);
bool custody_on_call(struct tenant *tenant, struct thread *thread);
/* Now and then, for what nothing announces. True if the helper must be sealed. */
bool custody_review(struct tenant *tenant);
void custody_note_sealed(struct tenant *tenant);

/* Moves the helper into or out of the target's cgroups, if that is due. */
void custody_place_helper(struct tenant *tenant);
void custody_kill_helper(struct tenant *tenant);
/* For a helper whose channels have closed: whether it was killed in one of those cgroups, as
   happens to all that is in a container when that is stopped. It warns of that. */
bool custody_helper_fell_with_target(struct tenant *tenant);
/* Whether that has happened. */
bool custody_has_lost_helper(const struct tenant *tenant);

#endif
