/* The programs that a script with no target names, and their running instances. */
#ifndef PTAP_RUNNER_ROSTER_INSTANCES_H
#define PTAP_RUNNER_ROSTER_INSTANCES_H

#include "runner/session/module.h"
#include "runner/session/options.h"

struct watched {
    const char *path;
    uint64_t device, inode;
    uint64_t loader_inode; /* of the loader that it asks for; or 0 */
    int notice;            /* the supervisor's, from joining_post_notice(); or -1 */
};

struct watch_list {
    struct watched *items;
    size_t count, capacity;
};

/* Adds those programs. It fails if a probe needs a target and the run has none. */
bool instances_choose(const struct module *module, const struct runner_options *options,
                      struct watch_list *list, struct failure *failure);
bool instances_include(const struct watch_list *list, pid_t pid);
/* Adds them all. */
void instances_list(const struct watch_list *list, struct pids *found);

#endif
