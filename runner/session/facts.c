#include "runner/session/facts.h"

#include "support/proc/task.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Static_assert(TASK_NAME_SIZE == PTAP_TASK_NAME_SIZE, "names are read straight into shared memory");

enum {
    PATH_SIZE = 64,
    /* Fields of /proc/PID/stat. */
    STAT_GROUP = 5,
    STAT_SESSION = 6,
    STAT_ARGUMENTS = 48,
};

bool task_describe(pid_t task, struct ptap_process *process)
{
    struct task_status status;
    uint64_t fields[TASK_STAT_FIELDS] = {0};
    char path[PATH_SIZE], executable[PTAP_PATH_SIZE] = "";
    if (!task_read_status(task, &status, NULL) || !task_read_own_stat(task, fields))
        return false;
    process->pid = status.pid;
    process->ppid = status.parent;
    process->pgrp = fields[STAT_GROUP];
    process->sid = fields[STAT_SESSION];
    process->uid = status.uids[0];
    process->euid = status.uids[1];
    process->gid = status.gids[0];
    process->egid = status.gids[1];
    process->arguments = fields[STAT_ARGUMENTS];
    process->arguments_end = fields[STAT_ARGUMENTS + 1];
    process->environment = fields[STAT_ARGUMENTS + 2];
    process->environment_end = fields[STAT_ARGUMENTS + 3];
    process->may_ask_kernel =
        !status.seccomp_mode && !status.nested && task_shares_namespace(task, "user");
    task_read_name(status.parent, process->parent_name);
    snprintf(path, sizeof path, "/proc/%d/exe", task);
    if (readlink(path, executable, sizeof executable - 1) > 0)
        memcpy(process->executable, executable, sizeof executable);
    return true;
}
