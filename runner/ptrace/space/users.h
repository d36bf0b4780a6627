/* A run serves one user. A process of another is *escorted*: it is traced only so that its children
   are, and it never gets the commons. A run that serves root, or nobody yet, may *turn* once to
   another user, as when the workers of a root master give up their privileges. This file decides;
   runner/ptrace/attach/escorts.c acts. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_USERS_H
#define PTAP_RUNNER_PTRACE_SPACE_USERS_H

#include "runner/ptrace/threads/tracees.h"

/* `model` is the process whose user the run is to serve, or 0 if there is none yet. */
void users_start(struct supervisor *supervisor, pid_t model);
/* Whether a secondary, which by itself would take that model, is for the user who is served. */
bool users_admit_secondary(const struct tenant *secondary, pid_t model, struct failure *failure);
/* Whether the process may share the commons. If not, `difference` says what it is. */
bool users_serve(const struct supervisor *supervisor, pid_t pid, struct failure *difference);
/* For an escorted space, at a tick: whether its ids or capabilities are new since the last call. */
bool users_may_have_changed(struct space *space);
/* To be called when a space has had its first update. */
void users_note_traced(struct supervisor *supervisor, const struct space *space);
/* Whether the run could turn to the user that the process now has. */
bool users_may_turn_to(const struct supervisor *supervisor, const struct process *process,
                       uid_t user);
/* Says, once for each kind, that the process is only escorted. */
void users_explain_escort(struct tenant *tenant, pid_t pid, const char *difference);
/* At the end of a run: warns if no process of the user of --user has come. */
void users_warn_if_unmet(struct tenant *tenant);

#endif
