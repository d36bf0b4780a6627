/* Whom a run serves. All processes that share the commons can make each other do anything, so they
   must have the same powers, and the helper no more. */
#ifndef PTAP_RUNNER_SESSION_CREDENTIALS_H
#define PTAP_RUNNER_SESSION_CREDENTIALS_H

#include "runner/session/resources.h"
#include "runner/session/walls.h"

/* A process's, read once: it may exit, and its id go to another. */
struct credentials {
    struct task_status status;
    struct gids groups;
    struct walls walls, own_walls; /* its, and ptap's */
    struct resources resources;
    int namespaces[NAMESPACE_KINDS], root; /* descriptors; -1 for those that ptap has too */
    bool is_lesser; /* it lacks something that ptap has, which must be kept from it */
};

/* False if the process has gone. */
bool credentials_read(struct credentials *credentials, pid_t pid);
/* Closes the descriptors. */
void credentials_close(const struct credentials *credentials);

/* Whether a task may share memory with such a process. If not, `failure` says how it differs. */
bool credentials_match(const struct credentials *credentials, pid_t task,
                       const struct task_status *status, struct failure *failure);
/* Likewise for a process that is not traced yet. */
bool credentials_admit(const struct credentials *credentials, pid_t pid, struct failure *failure);

#endif
