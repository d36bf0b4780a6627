/* Finding cgroups in the file system, reading their limits, and moving processes. */
#include "runner/session/cgroups.h"

#include "support/file.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SPARE_TASKS = 32,
};

/* The files of version 2, and of version 1. Cached files take no room, since they can be dropped.
 */
static const struct memory_files {
    const char *limit, *usage, *cached[2];
} memory_files[] = {
    {"memory.max", "memory.current", {"\nactive_file ", "\ninactive_file "}},
    {"memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}},
};

/* A line is "NUMBER:CONTROLLERS:PATH". Version 2 names no controllers. */
static char *mount_of(const char *line)
{
    const char *controllers = strchr(line, ':') + 1;
    char *first = memory_format("%.*s", (int)strcspn(controllers, ",:"), controllers);
    char *found = NULL;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, *first ? "cgroup" : "cgroup2") == 0 &&
            (!*first || hasmntopt(mount, first)))
            found = memory_string(mount->mnt_dir);
    if (mounts)
        endmntent(mounts);
    free(first);
    return found;
}

static char *folder_of(const char *mount, const char *line)
{
    const char *path = strchr(line, '/');
    return memory_format("%s%.*s", mount, (int)strcspn(path, "\n"), path);
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

static void add(struct cgroups *cgroups, const char *line, const char *own)
{
    struct cgroup cgroup = {.name = memory_format("%.*s", (int)strcspn(line, "\n"), line)};
    /* One that lies outside ptap's cgroup namespace has a path that leads up. */
    char *mount = strstr(cgroup.name, ":/../") || file_has_suffix(cgroup.name, ":/..")
                      ? NULL
                      : mount_of(line);
    if (mount) {
        cgroup.folder = folder_of(mount, line);
        cgroup.home = folder_of(mount, own);
        cgroup.mount_length = strlen(mount);
    }
    free(mount);
    VECTOR_PUSH(cgroups, cgroup);
}

void cgroups_find(struct cgroups *cgroups, const char *listing)
{
    struct text own_listing = {0};
    task_read_entry(getpid(), "cgroup", &own_listing);
    for (const char *line = listing; *line; line = next_line(line))
        for (const char *own = text_string(&own_listing); *own; own = next_line(own))
            if (strncmp(line, own, strcspn(line, ":") + 1) == 0 &&
                strncmp(line, own, next_line(line) - line) != 0)
                add(cgroups, line, own);
    text_release(&own_listing);
}

void cgroups_release(struct cgroups *cgroups)
{
    VECTOR_EACH (cgroup, cgroups) {
        free(cgroup->name);
        free(cgroup->folder);
        free(cgroup->home);
    }
    VECTOR_RELEASE(cgroups);
}

/* The number that follows `key` in a file of the folder that the first `length` bytes name. */
static uint64_t number_in(const struct cgroup *cgroup, size_t length, const char *file,
                          const char *key, uint64_t otherwise)
{
    struct text text = {0};
    char *path = memory_format("%.*s/%s", (int)length, cgroup->folder, file), *end = NULL;
    const char *at = file_read(path, &text, NULL) ? strstr(text_string(&text), key) : NULL;
    uint64_t number = at ? strtoull(at + strlen(key), &end, 10) : 0;
    if (!at || end == at + strlen(key))
        number = otherwise;
    text_release(&text);
    free(path);
    return number;
}

/* The length of the folder above; 0 at the top. */
static size_t parent_length(const struct cgroup *cgroup, size_t length)
{
    if (length <= cgroup->mount_length)
        return 0;
    return (char *)memrchr(cgroup->folder, '/', length) - cgroup->folder;
}

static bool is_frozen(const struct cgroup *cgroup)
{
    for (size_t length = strlen(cgroup->folder); length; length = parent_length(cgroup, length))
        if (number_in(cgroup, length, "cgroup.freeze", "", 0) ||
            number_in(cgroup, length, "freezer.self_freezing", "", 0))
            return true;
    return false;
}

static bool has_memory(const struct cgroup *cgroup, size_t length, const struct memory_files *files,
                       uint64_t wanted)
{
    uint64_t limit = number_in(cgroup, length, files->limit, "", UINT64_MAX), cached = 0;
    uint64_t usage = number_in(cgroup, length, files->usage, "", 0);
    for (size_t index = 0; usage + wanted > limit && index < COUNT_OF(files->cached); index++)
        cached += number_in(cgroup, length, "memory.stat", files->cached[index], 0);
    return usage + wanted <= limit || usage + wanted - limit <= cached;
}

static bool has_room(const struct cgroup *cgroup, uint64_t tasks, uint64_t memory)
{
    for (size_t length = strlen(cgroup->folder); length; length = parent_length(cgroup, length)) {
        if (number_in(cgroup, length, "pids.current", "", 0) + tasks >
            number_in(cgroup, length, "pids.max", "", UINT64_MAX))
            return false;
        for (size_t version = 0; version < COUNT_OF(memory_files); version++)
            if (!has_memory(cgroup, length, &memory_files[version], memory))
                return false;
    }
    return true;
}

bool cgroups_are_frozen(const struct cgroups *cgroups)
{
    VECTOR_EACH (cgroup, cgroups)
        if (cgroup->folder && is_frozen(cgroup))
            return true;
    return false;
}

bool cgroups_have_frozen(pid_t task)
{
    struct text listing = {0};
    struct cgroups cgroups = {0};
    task_read_entry(task, "cgroup", &listing);
    cgroups_find(&cgroups, text_string(&listing));
    bool have_frozen = cgroups_are_frozen(&cgroups);
    cgroups_release(&cgroups);
    text_release(&listing);
    return have_frozen;
}

static bool move(const char *folder, pid_t pid)
{
    char *path = memory_format("%s/cgroup.procs", folder);
    int list = open(path, O_WRONLY | O_CLOEXEC);
    free(path);
    if (list < 0)
        return false;
    bool is_moved = dprintf(list, "%d", pid) > 0;
    close(list);
    return is_moved;
}

static bool move_in(const struct cgroup *cgroup, pid_t pid, struct failure *failure)
{
    if (!cgroup->folder)
        return fail(failure, "ptap cannot see the target's cgroup %s", cgroup->name);
    return move(cgroup->folder, pid) ||
           fail(failure, "ptap cannot join the target's cgroup %s: %m", cgroup->folder);
}

bool cgroups_join(const struct cgroups *cgroups, struct failure *failure)
{
    bool has_all = true;
    VECTOR_EACH (cgroup, cgroups)
        has_all &= move_in(cgroup, getpid(), failure);
    return has_all;
}

static void move_out(struct cgroup *cgroup, pid_t pid)
{
    if (cgroup->is_joined)
        move(cgroup->home, pid);
    cgroup->is_joined = false;
}

/* It takes more room to enter than to stay, so that the process does not go to and fro. */
static bool can_hold(const struct cgroup *cgroup, uint64_t memory)
{
    return !is_frozen(cgroup) &&
           (cgroup->is_joined ? has_room(cgroup, SPARE_TASKS / 2, memory)
                              : has_room(cgroup, SPARE_TASKS, memory * 9 / 8));
}

static bool has_way_home(const struct cgroup *cgroup, struct failure *failure)
{
    char *path = memory_format("%s/cgroup.procs", cgroup->home);
    bool has_way = access(path, W_OK) == 0 ||
                   fail(failure, "ptap could not return to its own cgroup %s: %m", cgroup->home);
    free(path);
    return has_way;
}

bool cgroups_move_into(struct cgroups *cgroups, pid_t pid, uint64_t memory, struct failure *failure)
{
    bool are_open = true;
    VECTOR_EACH (cgroup, cgroups) {
        if (cgroup->is_closed)
            continue;
        if (cgroup->folder && !can_hold(cgroup, memory)) {
            move_out(cgroup, pid);
        } else if (!cgroup->is_joined) {
            cgroup->is_joined =
                (!cgroup->home || has_way_home(cgroup, failure)) && move_in(cgroup, pid, failure);
            cgroup->is_closed = !cgroup->is_joined;
            are_open &= cgroup->is_joined;
        }
    }
    return are_open;
}

void cgroups_move_out_of(struct cgroups *cgroups, pid_t pid)
{
    VECTOR_EACH (cgroup, cgroups)
        move_out(cgroup, pid);
}

bool cgroups_have_moved_process(const struct cgroups *cgroups)
{
    VECTOR_EACH (cgroup, cgroups)
        if (cgroup->is_joined)
            return true;
    return false;
}
