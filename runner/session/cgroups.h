/* A target's cgroups, of either version, as far as they are not ptap's too. */
#ifndef PTAP_RUNNER_SESSION_CGROUPS_H
#define PTAP_RUNNER_SESSION_CGROUPS_H

#include "support/proc/task.h"

struct cgroup {
    char *name;          /* its line of /proc/PID/cgroup */
    char *folder, *home; /* its own, and that of ptap's in its hierarchy; NULL if not mounted */
    size_t mount_length; /* of the start of those */
    bool is_joined;      /* by the process that cgroups_move_into() has moved */
    bool is_closed;      /* that process could not be moved into it */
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

/* Moves a process into each cgroup where that harms nobody: one that is not frozen, and has room
   for a few more tasks and for `memory` bytes. Moves it out of the others. Call it from time to
   time, always for the same process. False if a cgroup has just turned out to be closed. */
bool cgroups_move_into(struct cgroups *cgroups, pid_t pid, uint64_t memory,
                       struct failure *failure);
/* Moves that process back to ptap's cgroups. */
void cgroups_move_out_of(struct cgroups *cgroups, pid_t pid);
bool cgroups_have_moved_process(const struct cgroups *cgroups);

#endif
