/* Reading a process's walls from /proc, and comparing them. */
#include "runner/session/walls.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

const char *const namespace_names[NAMESPACE_KINDS] = {
    [NAMESPACE_CGROUP] = "cgroup", [NAMESPACE_IPC] = "ipc",   [NAMESPACE_UTS] = "uts",
    [NAMESPACE_NET] = "net",       [NAMESPACE_TIME] = "time", [NAMESPACE_PID] = "pid",
    [NAMESPACE_MOUNT] = "mnt",     [NAMESPACE_USER] = "user",
};

bool walls_read(struct walls *walls, pid_t task)
{
    struct task_status status;
    struct text label = {0};
    struct stat file;
    char path[64];
    if (!task_read_status(task, &status, NULL))
        return false;
    *walls = (struct walls){.capabilities = status.permitted,
                            .seccomp_mode = status.seccomp_mode,
                            .seccomp_filters = status.seccomp_filters,
                            .no_new_privileges = status.no_new_privileges};
    task_read_entry(task, "attr/current", &label);
    snprintf(walls->label, sizeof walls->label, "%.*s", (int)strcspn(text_string(&label), "\n"),
             text_string(&label));
    text_release(&label);
    for (enum namespace_kind kind = 0; kind < NAMESPACE_KINDS; kind++) {
        snprintf(path, sizeof path, "/proc/%d/ns/%s", task, namespace_names[kind]);
        if (stat(path, &file) == 0)
            walls->namespaces[kind] = file.st_ino;
        else if (errno != ENOENT)
            return false;
    }
    /* An exiting task loses its root before its namespaces, so this vouches for all the rest. */
    snprintf(path, sizeof path, "/proc/%d/root", task);
    if (stat(path, &file) != 0)
        return false;
    walls->root_device = file.st_dev;
    walls->root = file.st_ino;
    return true;
}

bool walls_have_more_filters(const struct walls *walls, const struct walls *others)
{
    return (walls->seccomp_mode && !others->seccomp_mode) ||
           walls->seccomp_filters > others->seccomp_filters;
}

bool walls_add_nothing(const struct walls *walls, const struct walls *others,
                       struct failure *failure)
{
    for (enum namespace_kind kind = NAMESPACE_KINDS; kind-- > 0;)
        if (walls->namespaces[kind] != others->namespaces[kind])
            return fail(failure, "another %s namespace", namespace_names[kind]);
    if (walls->root != others->root || walls->root_device != others->root_device)
        return fail(failure, "another root folder");
    if (walls_have_more_filters(walls, others))
        return fail(failure, "a seccomp filter of its own");
    if (strcmp(walls->label, others->label) != 0)
        return fail(failure, "the security label %s", walls->label);
    if (walls->no_new_privileges && !others->no_new_privileges)
        return fail(failure, "no_new_privs set");
    return !(others->capabilities & ~walls->capabilities) || fail(failure, "fewer capabilities");
}
