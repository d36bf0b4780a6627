/* The roster is read from /proc and from the cgroup file system. */
#include "runner/roster/roster.h"

#include "runtime/host/scopes.h"
#include "support/clock.h"
#include "support/file.h"

#include <fts.h>
#include <mntent.h>
#include <stdio.h>

#define RESTART_TIME MILLISECONDS(1000)

static bool is_cgroup(const char *folder)
{
    char *path = memory_format("%s/cgroup.procs", folder);
    bool has_list = file_is_regular(path);
    free(path);
    return has_list;
}

/* Under version 1 a path may be in any hierarchy, and the first that has it counts. */
char *roster_find_cgroup(const char *name, struct failure *failure)
{
    char *found = *name && is_cgroup(name) ? realpath(name, NULL) : NULL;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; *name && mounts && !found && (mount = getmntent(mounts));) {
        char *folder = memory_format("%s/%s", mount->mnt_dir, name);
        if (strncmp(mount->mnt_type, "cgroup", strlen("cgroup")) == 0 && is_cgroup(folder))
            found = realpath(folder, NULL);
        free(folder);
    }
    if (mounts)
        endmntent(mounts);
    if (!found)
        failure_set(failure,
                    "there is no cgroup '%s'; give its folder, or its path as /proc/PID/cgroup "
                    "shows it, such as /system.slice/nginx.service",
                    name);
    return found;
}

/* A process of another pid namespace is listed as 0. */
static void list_members(const char *folder, struct pids *members)
{
    struct text text = {0};
    char *path = memory_format("%s/cgroup.procs", folder);
    file_read(path, &text, NULL);
    for (char *rest = text.bytes; text.length && rest < text.bytes + text.length; rest++) {
        pid_t pid = (pid_t)strtol(rest, &rest, 10);
        if (pid)
            VECTOR_PUSH(members, pid);
    }
    text_release(&text);
    free(path);
}

void roster_list_cgroup(const char *folder, struct pids *members)
{
    FTS *walk =
        fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            list_members(entry->fts_path, members);
    if (walk)
        fts_close(walk);
}

bool roster_is_own(pid_t front, pid_t pid)
{
    return pid == front || task_descends_from(pid, front);
}

struct listing {
    struct pids *found;
    struct table seen;
};

static void add(struct listing *listing, pid_t pid)
{
    void **is_seen = table_slot_bytes(&listing->seen, &pid, sizeof pid);
    if (!*is_seen)
        VECTOR_PUSH(listing->found, pid);
    *is_seen = listing;
}

static void add_children(struct listing *listing, pid_t parent, pid_t front)
{
    struct pids threads = {0}, children = {0};
    task_list_threads(parent, &threads);
    VECTOR_EACH (thread, &threads)
        task_list_children(*thread, &children);
    VECTOR_EACH (child, &children)
        if (*child != front)
            add(listing, *child);
    VECTOR_RELEASE(&threads);
    VECTOR_RELEASE(&children);
}

struct member {
    uint64_t start;
    pid_t pid;
};

static int compare_ages(const void *left, const void *right)
{
    const struct member *first = left, *second = right;
    return first->start != second->start ? (first->start < second->start ? -1 : 1)
                                         : first->pid - second->pid;
}

static void add_members(struct listing *listing, const char *folder, pid_t front)
{
    struct pids pids = {0};
    VECTOR(struct member) members = {0};
    roster_list_cgroup(folder, &pids);
    VECTOR_EACH (pid, &pids)
        if (!roster_is_own(front, *pid))
            VECTOR_PUSH(&members, {task_start_time(*pid), *pid});
    VECTOR_SORT(&members, compare_ages);
    VECTOR_EACH (member, &members)
        add(listing, member->pid);
    VECTOR_RELEASE(&members);
    VECTOR_RELEASE(&pids);
}

void roster_list(const struct runner_options *options, pid_t front, struct pids *found)
{
    struct listing listing = {.found = found};
    size_t next = found->count;
    VECTOR_EACH (pid, &options->targets)
        add(&listing, *pid);
    for (; !options->no_descendants && next < found->count; next++)
        add_children(&listing, found->items[next], front);
    if (options->cgroup)
        add_members(&listing, options->cgroup, front);
    table_release(&listing.seen);
}

bool roster_names(const struct run *run, pid_t pid)
{
    VECTOR_EACH (target, &run->options->targets)
        if (*target == pid)
            return true;
    return (run->options->command && pid == run->target) ||
           ptap_scopes_name(run->module->scopes, run->module->about.scope_count, pid);
}

bool roster_is_over(struct run *run, uint64_t now)
{
    VECTOR_EACH (pid, &run->options->targets)
        if (task_live_thread(*pid))
            return false;
    if (!run->options->cgroup)
        return true;
    if (is_cgroup(run->options->cgroup))
        run->cgroup_lost = 0;
    else if (!run->cgroup_lost)
        run->cgroup_lost = now;
    return run->cgroup_lost && now - run->cgroup_lost > RESTART_TIME;
}
