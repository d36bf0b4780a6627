/* process("NAME") with no target: the running and future instances of an executable. A thread that
   executes it is held until it has been seized. Where the system does not allow that, /proc is
   searched eagerly for a moment after anyone opens the file. It is searched at every tick anyway.
 */
#include "runner/ptrace/attach/watch.h"

#include "runner/joining/reception.h"
#include "runner/ptrace/attach/seizing.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static void post_notice(struct watched *watched)
{
    if (watched->notice >= 0)
        close(watched->notice);
    watched->notice = joining_post_notice(watched);
}

bool watch_start(struct tenant *tenant, struct failure *failure)
{
    if (!instances_choose(tenant->run.module, tenant->run.options, &tenant->watched, failure))
        return false;
    VECTOR_EACH (watched, &tenant->watched)
        post_notice(watched);
    if (tenant->run.options->cgroup && has_process_sites(tenant->run.module))
        joining_post_cgroup_notices(tenant->run.options->cgroup, &tenant->cgroup_notices);
    return true;
}

static void hear_of(struct tenant *tenant, const char *path, uint32_t events)
{
    if (tenant->openings < 0)
        tenant->openings = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    inotify_add_watch(tenant->openings, path, events);
}

static void mark(struct tenant *tenant, const char *path)
{
    if (!execs_hold_at(tenant->execs, path))
        hear_of(tenant, path, IN_OPEN);
}

void watch_begin(struct tenant *tenant)
{
    if (tenant->run.options->cgroup)
        hear_of(tenant, tenant->run.options->cgroup, IN_MODIFY | IN_CREATE);
    if (tenant->watched.count)
        tenant->execs = execs_open();
    VECTOR_EACH (watched, &tenant->watched)
        mark(tenant, watched->path);
}

void watch_seize_held(struct tenant *tenant)
{
    while (tenant->held_execs.count) {
        struct held_exec held = tenant->held_execs.items[--tenant->held_execs.count];
        if (!is_running(&tenant->run) || thread_find(tenant->supervisor, held.tid) ||
            is_own_process(tenant, held.tid))
            execs_let_go(tenant->execs, held);
        else
            seize_held_exec(tenant, held);
    }
}

void watch_end(struct tenant *tenant)
{
    VECTOR_EACH (held, &tenant->held_execs)
        execs_let_go(tenant->execs, *held);
    tenant->held_execs.count = 0;
    if (tenant->execs >= 0)
        close(tenant->execs);
    if (tenant->openings >= 0)
        close(tenant->openings);
    tenant->execs = tenant->openings = -1;
    VECTOR_EACH (watched, &tenant->watched)
        if (watched->notice >= 0)
            close(watched->notice);
    VECTOR_RELEASE(&tenant->watched);
    VECTOR_EACH (notice, &tenant->cgroup_notices)
        close(*notice);
    VECTOR_RELEASE(&tenant->cgroup_notices);
}

void watch_find(struct tenant *tenant, struct pids *found)
{
    struct stat file;
    VECTOR_EACH (watched, &tenant->watched)
        if (stat(watched->path, &file) == 0 && file.st_ino != watched->inode) {
            watched->device = file.st_dev;
            watched->inode = file.st_ino;
            mark(tenant, watched->path);
            post_notice(watched);
        }
    instances_list(&tenant->watched, found);
}
