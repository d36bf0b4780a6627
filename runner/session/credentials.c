/* Reading a process's credentials, and comparing them. */
#include "runner/session/credentials.h"
#include "support/proc/user.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    IDS = 3,
    TRIES = 10, /* since the thread that is read may end, or change its id by exec */
};

/* Returns -1 unless it is wanted. If it cannot be opened, that sets `missed`. */
static int open_if(bool is_wanted, pid_t task, const char *folder, const char *entry, bool *missed)
{
    char path[64];
    if (!is_wanted)
        return -1;
    snprintf(path, sizeof path, "/proc/%d/%s%s", task, folder, entry);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    *missed |= descriptor < 0;
    return descriptor;
}

/* Those that it has in a user namespace of its own count for nothing here. */
static uint64_t capabilities_of(pid_t task, const struct task_status *status)
{
    return status->permitted && task_shares_namespace(task, "user") ? status->permitted : 0;
}

static bool read_through(struct credentials *credentials, pid_t task)
{
    const struct walls *walls = &credentials->walls, *own = &credentials->own_walls;
    struct task_status *status = &credentials->status;
    *credentials = (struct credentials){0};
    bool missed = !task_read_status(task, status, &credentials->groups);
    resources_read(&credentials->resources, task);
    status->permitted = capabilities_of(task, status);
    missed |=
        !walls_read(&credentials->walls, task) || !walls_read(&credentials->own_walls, getpid());
    for (enum namespace_kind kind = 0; kind < NAMESPACE_KINDS; kind++)
        credentials->namespaces[kind] = open_if(walls->namespaces[kind] != own->namespaces[kind],
                                                task, "ns/", namespace_names[kind], &missed);
    credentials->root =
        open_if(credentials->namespaces[NAMESPACE_MOUNT] >= 0 || walls->root != own->root ||
                    walls->root_device != own->root_device,
                task, "", "root", &missed);
    credentials->is_lesser = status->uids[0] != getuid() || !walls_add_nothing(walls, own, NULL);
    return !missed;
}

bool credentials_read(struct credentials *credentials, pid_t pid)
{
    for (int tries = 0; tries < TRIES; tries++) {
        if (read_through(credentials, task_live_thread(pid)))
            return true;
        credentials_close(credentials);
        VECTOR_RELEASE(&credentials->groups);
    }
    return false;
}

void credentials_close(const struct credentials *credentials)
{
    for (enum namespace_kind kind = 0; kind < NAMESPACE_KINDS; kind++)
        if (credentials->namespaces[kind] >= 0)
            close(credentials->namespaces[kind]);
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
        return fail(failure, "user %s", user_name(status->uids[0]).text);
    if (status->uids[0] == 0)
        return true;
    if (!are_same_ids(status->uids, model->uids))
        return fail(failure, "user %s with effective user %s", user_name(status->uids[0]).text,
                    user_name(status->uids[1]).text);
    if (!are_same_ids(status->gids, model->gids))
        return fail(failure, "user %s with effective group %u", user_name(status->uids[0]).text,
                    status->gids[1]);
    if (capabilities_of(task, status) != model->permitted)
        return fail(failure, "user %s with other capabilities", user_name(status->uids[0]).text);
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
                  fail(failure, "user %s with other capabilities", user_name(status.uids[0]).text)))
            return true;
    }
    return false;
}
