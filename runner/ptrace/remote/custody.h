/* The supervisor's custody of the helper and of system(): it sees to it that neither has more reach
   than any process that shares the commons, however those change during the run. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_CUSTODY_H
#define PTAP_RUNNER_PTRACE_REMOTE_CUSTODY_H

#include "runner/ptrace/threads/tracees.h"

/* Once `served` has been read. */
void custody_start(struct supervisor *supervisor);
/* Before `served` changes: kills the helper and waits for its end, and refuses all later commands.
 */
void custody_end(struct supervisor *supervisor);
/* Whether some target has less than ptap, and so must not be able to hold it up. */
bool custody_distrusts(const struct supervisor *supervisor);
/* Whether a helper must be sealed from its start. */
bool custody_wants_seal(const struct supervisor *supervisor);
/* Whether the targets could read about any task in ptap's /proc. */
bool custody_shows_all_tasks(const struct supervisor *supervisor);
/* Whether the space must be kept from the helper's changes: it has no commons, and another process
   that has may be more confined. */
bool custody_shields(const struct supervisor *supervisor, const struct space *space);

/* Whether a process that is about to be attached to may share memory with those that have been. If
   so, `is_seal_due` is set when the helper must be sealed first. */
bool custody_admit(struct supervisor *supervisor, pid_t pid, bool *is_seal_due,
                   struct failure *failure);
/* These are for a stopped thread: one that is new or has a new program, and one at the end of a
   system call. They return true if it must not go on before the helper is sealed. */
bool custody_on_begin(struct supervisor *supervisor, struct thread *thread);
bool custody_on_call(struct supervisor *supervisor, struct thread *thread);
/* Now and then, for what nothing announces. True if the helper must be sealed. */
bool custody_review(struct supervisor *supervisor);
void custody_note_sealed(struct supervisor *supervisor);

/* Moves the helper into or out of the target's cgroups, if that is due. */
void custody_place_helper(struct supervisor *supervisor);
void custody_kill_helper(struct supervisor *supervisor);
/* For a helper whose channels have closed: whether it was killed in one of those cgroups, as
   happens to all that is in a container when that is stopped. It warns of that. */
bool custody_helper_fell_with_target(struct supervisor *supervisor);
/* Whether that has happened. */
bool custody_has_lost_helper(const struct supervisor *supervisor);

#endif
