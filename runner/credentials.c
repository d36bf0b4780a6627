/* Reading a process's credentials, comparing them, and taking them on. */
#include "runner/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    IDS = 3,
    CAPABILITY_BITS = 64,
    TRIES = 10, /* since the thread that is read may end, or change its id by exec */
};

/* Not the pid namespace: its processes die with its first, and end probes must still run. */
static const char *const namespace_entries[CREDENTIALS_NAMESPACES] = {"ns/cgroup", "ns/ipc",
                                                                      "ns/uts", "ns/net", "ns/mnt"};

/* Returns -1 if the entry is ptap's own too, or if it cannot be read, which sets `missed`. */
static int open_if_other(pid_t task, const char *entry, bool always, bool *missed)
{
    char path[64], own_path[64];
    struct stat own, other;
    snprintf(path, sizeof path, "/proc/%d/%s", task, entry);
    snprintf(own_path, sizeof own_path, "/proc/self/%s", entry);
    if (stat(own_path, &own) != 0)
        return -1;
    bool is_there = stat(path, &other) == 0;
    if (is_there && !always && own.st_dev == other.st_dev && own.st_ino == other.st_ino)
        return -1;
    int descriptor = is_there ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    *missed |= descriptor < 0;
    return descriptor;
}

/* Those that it has in a user namespace of its own count for nothing here. */
static uint64_t capabilities_of(pid_t task, const struct task_status *status)
{
    return status->permitted && task_shares_namespace(task, "user") ? status->permitted : 0;
}

static bool read_through(struct credentials *credentials, pid_t task, bool *missed)
{
    struct task_status own, *status = &credentials->status;
    bool is_apart = false;
    *credentials = (struct credentials){0};
    for (size_t index = 0; index < CREDENTIALS_NAMESPACES; index++) {
        credentials->namespaces[index] =
            open_if_other(task, namespace_entries[index], false, missed);
        is_apart |= credentials->namespaces[index] >= 0;
    }
    credentials->root = open_if_other(task, "root", is_apart, missed);
    if (!task_read_status(task, status, &credentials->groups) ||
        !task_read_status(getpid(), &own, NULL))
        return false;
    if (!capabilities_of(task, status)) {
        /* It may only seem to be in another, because it has gone. */
        int users = open_if_other(task, "ns/user", false, missed);
        *missed |= users < 0 && status->permitted;
        status->permitted = 0;
        if (users >= 0)
            close(users);
    }
    credentials->is_lesser = status->uids[0] != own.uids[0] || own.permitted & ~status->permitted ||
                             (credentials->root >= 0 && own.permitted);
    return true;
}

bool credentials_read(struct credentials *credentials, pid_t pid)
{
    for (int tries = 1;; tries++) {
        bool missed = false, is_read = read_through(credentials, task_live_thread(pid), &missed);
        if ((is_read && !missed) || tries == TRIES)
            return is_read;
        credentials_close(credentials);
        VECTOR_RELEASE(&credentials->groups);
    }
}

void credentials_close(const struct credentials *credentials)
{
    for (size_t index = 0; index < CREDENTIALS_NAMESPACES; index++)
        if (credentials->namespaces[index] >= 0)
            close(credentials->namespaces[index]);
    if (credentials->root >= 0)
        close(credentials->root);
}

/* A process can move among its real, effective and saved ids as it likes. */
static bool are_among(const unsigned *ids, const unsigned *others)
{
    for (size_t index = 0; index < IDS; index++)
        if (ids[index] != others[0] && ids[index] != others[1] && ids[index] != others[2])
            return false;
    return true;
}

static bool are_same_ids(const unsigned *ids, const unsigned *others)
{
    return are_among(ids, others) && are_among(others, ids);
}

bool credentials_match(const struct credentials *credentials, pid_t task,
                       const struct task_status *status, struct failure *failure)
{
    const struct task_status *model = &credentials->status;
    if (status->uids[0] != model->uids[0])
        return fail(failure, "user %u", status->uids[0]);
    if (status->uids[0] == 0)
        return true;
    if (!are_same_ids(status->uids, model->uids))
        return fail(failure, "user %u with effective user %u", status->uids[0], status->uids[1]);
    if (!are_same_ids(status->gids, model->gids))
        return fail(failure, "user %u with effective group %u", status->uids[0], status->gids[1]);
    if (capabilities_of(task, status) != model->permitted)
        return fail(failure, "user %u with other capabilities", status->uids[0]);
    return true;
}

/* Root may shed what it likes once it is traced, but root in a container is not the machine's. */
bool credentials_admit(const struct credentials *credentials, pid_t pid, struct failure *failure)
{
    for (int tries = 0; tries < TRIES; tries++) {
        struct task_status status;
        pid_t task = task_live_thread(pid);
        if (!task_read_status(task, &status, NULL))
            failure_set(failure, "a user who cannot be made out");
        else if (credentials_match(credentials, task, &status, failure) &&
                 (capabilities_of(task, &status) == credentials->status.permitted ||
                  fail(failure, "user %u with other capabilities", status.uids[0])))
            return true;
    }
    return false;
}

/* Whoever may not join them is not root, and may trace only what can trace it in turn. */
static void join_namespaces(const struct credentials *credentials)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        strcpy(folder, "/");
    for (size_t index = 0; index < CREDENTIALS_NAMESPACES; index++)
        if (credentials->namespaces[index] >= 0)
            setns(credentials->namespaces[index], 0);
    if (credentials->root >= 0 && fchdir(credentials->root) == 0 && chroot(".") != 0)
        errno = 0;
    if (chdir(folder) != 0 && chdir("/") != 0)
        errno = 0;
}

static bool take_ids(const struct credentials *credentials)
{
    const struct task_status *model = &credentials->status;
    for (int bit = 0; bit < CAPABILITY_BITS; bit++)
        if (!(model->bounding >> bit & 1))
            prctl(PR_CAPBSET_DROP, bit, 0, 0, 0);
    bool regrouped = setgroups(credentials->groups.count, credentials->groups.items) == 0 &&
                     setresgid(model->gids[0], model->gids[0], model->gids[0]) == 0;
    if (model->uids[0] == getuid() && model->uids[0] == geteuid())
        return true;
    return regrouped && setresuid(model->uids[0], model->uids[0], model->uids[0]) == 0;
}

static bool limit_capabilities(uint64_t most)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, halves) != 0)
        return false;
    for (size_t index = 0; index < COUNT_OF(halves); index++, most >>= 32) {
        halves[index].permitted &= (uint32_t)most;
        halves[index].effective &= (uint32_t)most;
        halves[index].inheritable = 0;
    }
    return syscall(SYS_capset, &header, halves) == 0;
}

static bool is_harmless(const char *variable)
{
    static const char *const starts[] = {"PATH=", "LANG=", "LANGUAGE=", "LC_", "TERM=", "TZ="};
    for (size_t index = 0; index < COUNT_OF(starts); index++)
        if (strncmp(variable, starts[index], strlen(starts[index])) == 0)
            return true;
    return false;
}

/* In place, since env_var() reads the strings where the kernel put them. */
static void wipe_environment(void)
{
    char **kept = environ, *gap = NULL, *gap_end = NULL;
    for (char **variable = environ; *variable; variable++) {
        size_t size = strlen(*variable) + 1;
        gap = *variable == gap_end ? gap : *variable;
        gap_end = *variable + size;
        if (is_harmless(*variable)) {
            *kept++ = memmove(gap, *variable, size);
            gap += size;
        }
        explicit_bzero(gap, gap_end - gap);
    }
    *kept = NULL;
}

/* A folder that it could not have reached by its path. */
static bool leave_closed_folder(void)
{
    char folder[PATH_MAX];
    return (getcwd(folder, sizeof folder) && chdir(folder) == 0) || chdir("/") == 0;
}

bool credentials_take(const struct credentials *credentials, struct failure *failure)
{
    const struct task_status *model = &credentials->status;
    /* Root in a container gets its capabilities back at every exec, unless it is told not to. */
    if (model->no_new_privileges || (credentials->is_lesser && model->uids[0] == 0))
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (!credentials->is_lesser)
        return true;
    wipe_environment();
    join_namespaces(credentials);
    /* With no terminal, it can neither read from ptap's nor type into it. */
    if (setsid() >= 0 && take_ids(credentials) && limit_capabilities(model->permitted) &&
        leave_closed_folder() && prctl(PR_SET_DUMPABLE, 0) == 0)
        return true;
    return fail(failure,
                "cannot take the credentials of process %d (%m): tracing another user's process "
                "needs CAP_SETUID and CAP_SETGID as well as CAP_SYS_PTRACE",
                model->pid);
}
