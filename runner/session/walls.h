/* A process's walls: what limits its reach, other than its user, and cannot be undone from within.
   That is its namespaces, root folder, capabilities, seccomp filters and security label. */
#ifndef PTAP_RUNNER_SESSION_WALLS_H
#define PTAP_RUNNER_SESSION_WALLS_H

#include "support/proc/task.h"

enum namespace_kind {
    NAMESPACE_CGROUP,
    NAMESPACE_IPC,
    NAMESPACE_UTS,
    NAMESPACE_NET,
    NAMESPACE_TIME,
    NAMESPACE_PID,
    NAMESPACE_MOUNT,
    NAMESPACE_USER,
    NAMESPACE_KINDS
};

enum {
    WALLS_LABEL_SIZE = 1024,
};

/* As in /proc/PID/ns. */
extern const char *const namespace_names[NAMESPACE_KINDS];

struct walls {
    ino_t namespaces[NAMESPACE_KINDS]; /* 0 for a kind that the kernel lacks */
    dev_t root_device;
    ino_t root;
    uint64_t capabilities; /* permitted, in its own user namespace */
    unsigned seccomp_mode, seccomp_filters;
    bool no_new_privileges;
    char label[WALLS_LABEL_SIZE]; /* AppArmor's or SELinux's; or "" */
};

/* False, with errno, if the task has gone or ptap may not look. */
bool walls_read(struct walls *walls, pid_t task);

bool walls_have_more_filters(const struct walls *walls, const struct walls *others);
/* Whether they shut out nothing that `others` let through. If they do, `failure` names it, to
   follow "has". */
bool walls_add_nothing(const struct walls *walls, const struct walls *others,
                       struct failure *failure);

#endif
