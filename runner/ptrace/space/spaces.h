/* Making and freeing the records of address spaces, and giving up on one. */
#ifndef PTAP_RUNNER_PTRACE_SPACE_SPACES_H
#define PTAP_RUNNER_PTRACE_SPACE_SPACES_H

#include "runner/ptrace/threads/tracees.h"

/* Its memory is opened through `task`. `parent` is the space that it was forked from, or NULL. */
struct space *space_add(struct supervisor *supervisor, enum space_kind kind, pid_t owner,
                        pid_t task, const struct space *parent);
/* Gives a new and empty space the tenants of the one whose place it takes. */
void space_succeed(struct space *space, const struct space *former);
/* The space is no longer to be traced for these. If they are all that it has, it is marked to be
   let go, and otherwise for an update. */
void space_dismiss(struct supervisor *supervisor, struct space *space, tenant_set tenants);
/* Forgets all that the space knows of the tenant with that number. */
void space_end_tenancy(struct space *space, unsigned tenant);
/* Moves the thread's whole process to another space. */
void process_move(struct supervisor *supervisor, struct thread *thread, struct space *space);
/* Frees the spaces that have no thread. */
void spaces_sweep(struct supervisor *supervisor);

/* Whether all of its threads are exiting or have been killed. */
bool space_is_dying(const struct space *space);
/* Says why the space cannot be traced, and marks it to be let go, unless it is dying. */
void space_give_up(struct supervisor *supervisor, struct space *space, const char *reason);
/* The same for only some of its tenants. */
void space_give_up_for(struct supervisor *supervisor, struct space *space, tenant_set tenants,
                       const char *reason);

/* For a space that cannot have the commons, or keep it. If it needed that only for the probes on
   its system calls, those are seen by stops from now on. False if it needs it for more. */
bool space_do_without_commons(struct supervisor *supervisor, struct space *space,
                              const char *reason);
/* That, or else space_give_up(). */
void space_give_up_commons(struct supervisor *supervisor, struct space *space, const char *reason);

#endif
