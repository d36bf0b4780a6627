/* Hard resource limits. The soft ones confine nobody, since a process can raise its own. */
#ifndef PTAP_RUNNER_SESSION_RESOURCES_H
#define PTAP_RUNNER_SESSION_RESOURCES_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct resources {
    rlim_t most[RLIM_NLIMITS];
};

/* A task that has gone has no limits. */
void resources_read(struct resources *resources, pid_t task);
/* Lowers each to the other's. Returns whether any has changed. */
bool resources_lower(struct resources *resources, const struct resources *others);
/* Changes those that this process could not work under as the helper, whose threads are yet to
   get `stacks` bytes. */
void resources_fit_helper(struct resources *resources, size_t stacks);
/* Lowers this process's. */
void resources_take(const struct resources *resources);

#endif
