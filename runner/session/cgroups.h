/* A target's cgroups, of either version, as far as they are not ptap's too. */
#ifndef PTAP_RUNNER_SESSION_CGROUPS_H
#define PTAP_RUNNER_SESSION_CGROUPS_H

#include "support/task.h"

struct cgroup {
    char *name;          /* its line of /proc/PID/cgroup */
    char *folder, *home; /* its own, and that of ptap's in its hierarchy; NULL if not mounted */
    size_t mount_length; /* of the start of those */
    bool is_joined;      /* by the guest */
    bool is_closed;      /* to the guest */
};

struct cgroups {
    struct cgroup *items;
    size_t count, capacity;
};

/* `listing` is what /proc/PID/cgroup holds. */
void cgroups_find(struct cgroups *cgroups, const char *listing);
void cgroups_release(struct cgroups *cgroups);

bool cgroups_are_frozen(const struct cgroups *cgroups);
bool cgroups_have_frozen(pid_t task);
/* Moves this process into all that it can. */
bool cgroups_join(const struct cgroups *cgroups, struct failure *failure);

/* A guest is a process that is kept in each of them for as long as that harms nobody: while it is
   not frozen, and has room for a few more tasks and for `memory` bytes. False if one has just
   turned out to be closed. */
bool cgroups_lodge(struct cgroups *cgroups, pid_t guest, uint64_t memory, struct failure *failure);
/* Takes the guest back to ptap's. */
void cgroups_evict(struct cgroups *cgroups, pid_t guest);
bool cgroups_have_guest(const struct cgroups *cgroups);

#endif
