/* Every engine names a container's cgroup after its id, so the cgroups show cheaply when one has
   come. Only then is the engine asked. It may not know the container to be running yet, and labels
   can change, so it is asked again after pauses that grow to a minute. */
#include "runner/fleet/containers.h"

#include "runner/fleet/gathering.h"
#include "runner/roster/roster.h"
#include "support/clock.h"
#include "support/file.h"

#include <fnmatch.h>
#include <fts.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#define SHORTEST_PAUSE MILLISECONDS(500)
#define LONGEST_PAUSE MILLISECONDS(60 * 1000)

/* In "ID", "docker-ID.scope", "cri-containerd-ID.scope" or "NAME.slice:cri-containerd:ID". The
   monitor of podman and CRI-O has a cgroup with the same id. */
static const char *id_in(const char *name)
{
    size_t length = strlen(name) - (file_has_suffix(name, ".scope") ? strlen(".scope") : 0);
    const char *id = length < CONTAINER_ID_LENGTH ? NULL : name + length - CONTAINER_ID_LENGTH;
    return id && strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH && !strstr(name, "conmon")
               ? id
               : NULL;
}

static struct container *find(const struct containers *containers, const char *id)
{
    VECTOR_EACH (container, &containers->all)
        if (strncmp(container->id, id, CONTAINER_ID_LENGTH) == 0)
            return container;
    return NULL;
}

static bool has_processes(const char *cgroup, bool *has_ptap)
{
    struct pids members = {0};
    roster_list_cgroup(cgroup, &members);
    bool has_any = members.count;
    VECTOR_EACH (pid, &members)
        *has_ptap |= *pid == getpid();
    VECTOR_RELEASE(&members);
    return has_any;
}

/* ptap's own container is never chosen. */
static void notice(struct containers *containers, const char *id, const char *cgroup)
{
    struct container *known = find(containers, id);
    bool has_ptap = false;
    if (known) {
        known->is_there = true;
    } else if (has_processes(cgroup, &has_ptap) && !has_ptap) {
        VECTOR_PUSH(&containers->all, {.cgroup = memory_string(cgroup), .is_there = true});
        memcpy(VECTOR_LAST(&containers->all).id, id, CONTAINER_ID_LENGTH);
        containers->next_asking = containers->pause = 0;
    }
}

static void walk(struct containers *containers, char *hierarchy)
{
    FTS *tree =
        fts_open((char *[]){hierarchy, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *id = entry->fts_info == FTS_D ? id_in(entry->fts_name) : NULL;
        if (id)
            notice(containers, id, entry->fts_path);
    }
    if (tree)
        fts_close(tree);
}

/* Under version 1 all hierarchies have the same folders, and that of the controller pids will do.
 */
static void list_cgroups(struct containers *containers)
{
    VECTOR_EACH (container, &containers->all)
        container->is_there = false;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, "cgroup2") == 0 ||
            (strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "pids")))
            walk(containers, mount->mnt_dir);
    if (mounts)
        endmntent(mounts);
    for (size_t index = containers->all.count; index-- > 0;) {
        struct container *container = &containers->all.items[index];
        if (container->is_there)
            continue;
        free(container->cgroup);
        free(container->name);
        VECTOR_DROP(&containers->all, container);
    }
}

/* A pattern is for as many of a name's last parts as it has itself. */
static bool fits(const struct container_choice *choice, const char *name)
{
    VECTOR_EACH (pattern, &choice->patterns)
        for (const char *part = name; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL)
            if (fnmatch(*pattern, part, FNM_PATHNAME) == 0)
                return true;
    return !choice->patterns.count;
}

static void choose(struct containers *containers, char *lines)
{
    VECTOR_EACH (container, &containers->all)
        container->is_chosen = false;
    for (char *line; (line = strtok_r(lines, "\n", &lines));) {
        char *id = strsep(&line, " ");
        struct container *container = line && id_in(id) ? find(containers, id_in(id)) : NULL;
        if (!container || !fits(containers->choice, line))
            continue;
        container->is_chosen = true;
        free(container->name);
        container->name = memory_string(line);
    }
}

bool containers_update(struct containers *containers, struct failure *failure)
{
    list_cgroups(containers);
    if (clock_nanoseconds() < containers->next_asking)
        return true;
    struct text lines = {0};
    bool was_unanswered = containers->is_unanswered;
    text_add(&lines, "");
    containers->is_unanswered = !engines_list(containers->choice, &lines, failure);
    if (!containers->is_unanswered)
        choose(containers, lines.bytes);
    text_release(&lines);
    containers->pause = containers->pause ? 2 * containers->pause : SHORTEST_PAUSE;
    containers->pause = containers->pause < LONGEST_PAUSE ? containers->pause : LONGEST_PAUSE;
    containers->next_asking = clock_nanoseconds() + containers->pause;
    return was_unanswered || !containers->is_unanswered;
}

bool containers_has_dropped(const struct containers *containers, const char *cgroup)
{
    VECTOR_EACH (container, &containers->all)
        if (strcmp(container->cgroup, cgroup) == 0)
            return !container->is_chosen;
    return false;
}

void containers_add_labels(const struct container *container, struct text *labels)
{
    char *name = memory_string(container->name), *rest = name;
    if (strchr(name, '/') != strrchr(name, '/')) {
        origin_add_label(labels, "namespace", strsep(&rest, "/"));
        origin_add_label(labels, "pod", strsep(&rest, "/"));
    }
    origin_add_label(labels, "container", rest);
    free(name);
}

void containers_release(struct containers *containers)
{
    VECTOR_EACH (container, &containers->all) {
        free(container->cgroup);
        free(container->name);
    }
    VECTOR_RELEASE(&containers->all);
}
