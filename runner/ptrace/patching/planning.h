/* Which plans a space is to have. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_PLANNING_H
#define PTAP_RUNNER_PTRACE_PATCHING_PLANNING_H

#include "runner/ptrace/threads/tracees.h"

struct change {
    struct mapping *mapping;
    uint32_t unit, plan; /* the plan's number plus one, or 0 for none */
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

/* Adds the hooks that a unit, by itself, should now have, and sorts them. */
void planning_find_hooks(const struct supervisor *supervisor, const struct space *space,
                         const struct mapping *mapping, uint32_t number, struct hooks *hooks);
/* The same for a leader and all the units that are joined to it. */
void planning_find_joined_hooks(const struct supervisor *supervisor, const struct space *space,
                                const struct mapping *mapping, uint32_t leader,
                                struct hooks *hooks);
/* A site that no jump reaches is left out, with a warning or an error. */
void planning_find_changes(struct supervisor *supervisor, struct space *space,
                           struct changes *changes);
/* Called once the changes have been made. Under -v it says how many sites got a jump, a hop and a
 * trap. */
void planning_note_done(struct supervisor *supervisor, const struct space *space);
/* Forgets which sites of the tenant with that number were left out. */
void planning_forget(struct mapping *mapping, unsigned tenant);
/* Whether all of these have --allow-traps. */
bool planning_allows_traps(const struct supervisor *supervisor, tenant_set tenants);
bool planning_has_return_site(const struct space *space, uint64_t address);
/* A mapping with a unit whose hooks on system calls are left out, and that unit's start; or NULL.
 */
const struct mapping *planning_find_unhooked_calls(const struct space *space, uint64_t *address);

#endif
