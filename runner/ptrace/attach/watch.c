/* process("NAME") with no target: the running and future instances of an executable. A thread that
   executes it is held until it has been seized. Where the system does not allow that, /proc is
   searched eagerly for a moment after anyone opens the file. It is searched at every tick anyway.
 */
#include "runner/ptrace/attach/watch.h"

#include "binary/elf/dynamic.h"
#include "runner/ptrace/attach/seizing.h"
#include "runner/ptrace/threads/records.h"
#include "runner/roster/roster.h"
#include "support/proc/loader_command.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t loader_inode_of(const char *path)
{
    struct stat file = {0};
    struct binary *program = binary_open(path, NULL);
    const char *loader = program ? dynamic_interpreter(program) : NULL;
    if (loader)
        stat(loader, &file);
    binary_close(program);
    return file.st_ino;
}

static void watch(struct supervisor *supervisor, const char *path)
{
    struct stat file = {0};
    VECTOR_EACH (watched, &supervisor->watched)
        if (watched->path == path)
            return;
    stat(path, &file);
    VECTOR_PUSH(&supervisor->watched, {path, file.st_dev, file.st_ino, loader_inode_of(path)});
}

static void notice(struct supervisor *supervisor, const char *path, uint32_t events)
{
    if (supervisor->openings < 0)
        supervisor->openings = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    inotify_add_watch(supervisor->openings, path, events);
}

static void mark(struct supervisor *supervisor, const char *path)
{
    if (!execs_hold_at(supervisor->execs, path))
        notice(supervisor, path, IN_OPEN);
}

void watch_begin(struct supervisor *supervisor)
{
    if (supervisor->run.options->cgroup)
        notice(supervisor, supervisor->run.options->cgroup, IN_MODIFY | IN_CREATE);
    if (supervisor->watched.count)
        supervisor->execs = execs_open();
    VECTOR_EACH (watched, &supervisor->watched)
        mark(supervisor, watched->path);
}

void watch_seize_held(struct supervisor *supervisor)
{
    while (supervisor->held_execs.count) {
        struct held_exec held = supervisor->held_execs.items[--supervisor->held_execs.count];
        if (!is_running(&supervisor->run) || thread_find(supervisor, held.tid) ||
            roster_is_own(supervisor->run.session->front, held.tid))
            execs_let_go(supervisor->execs, held);
        else
            seize_held_exec(supervisor, held);
    }
}

void watch_end(struct supervisor *supervisor)
{
    VECTOR_EACH (held, &supervisor->held_execs)
        execs_let_go(supervisor->execs, *held);
    supervisor->held_execs.count = 0;
    if (supervisor->execs >= 0)
        close(supervisor->execs);
    supervisor->execs = -1;
}

bool watch_start(struct supervisor *supervisor, struct failure *failure)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t index = 0;
         !runner_has_targets(supervisor->run.options) && index < module->about.site_count;
         index++) {
        const struct ptap_site *site = &module->sites[index];
        struct ptap_scope scope = {.executable = PTAP_NONE};
        if (site->scope != PTAP_NONE)
            scope = module->scopes[site->scope];
        if (MODULE_KIND(site->kind) & MODULE_OWN_KINDS || scope.pid)
            continue;
        uint32_t object = scope.executable != PTAP_NONE ? scope.executable : site->object;
        if (object == PTAP_NONE || !module->objects[object].executable)
            return fail(failure,
                        "%s needs a process to trace: give -c CMD or -x PID (only "
                        "--runtime=kernel can probe every process on the machine)",
                        site->point);
        watch(supervisor, module->objects[object].path);
    }
    for (uint32_t index = 0;
         !runner_has_targets(supervisor->run.options) && index < module->about.pattern_count;
         index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        const struct ptap_scope *scope = &module->scopes[pattern->scope];
        if (scope->executable != PTAP_NONE)
            watch(supervisor, module->objects[scope->executable].path);
        else if (!scope->pid && pattern->flags & PTAP_PATTERN_ANY_PROGRAM)
            return fail(failure,
                        "%s needs a process to trace: give -c CMD, -x PID or --cgroup PATH",
                        module->probes[module->models[pattern->first_model].probe].name);
    }
    return true;
}

static bool is_told_to_run(pid_t pid, const struct watched *watched)
{
    struct stat file;
    char *path = loader_command_program_of(pid);
    bool is_same = path && stat(path, &file) == 0 && file.st_dev == watched->device &&
                   file.st_ino == watched->inode;
    free(path);
    return is_same && loaded_is_run_by_loader(pid);
}

static bool is_instance(const struct supervisor *supervisor, pid_t pid)
{
    char link[64], path[PATH_MAX];
    struct stat file;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    if (stat(link, &file) != 0)
        return false;
    ssize_t length = file.st_nlink ? 0 : readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = 0;
    VECTOR_EACH (watched, &supervisor->watched) {
        size_t size = strlen(watched->path);
        if ((file.st_dev == watched->device && file.st_ino == watched->inode) ||
            (file.st_ino == watched->loader_inode && is_told_to_run(pid, watched)) ||
            (strncmp(path, watched->path, size) == 0 && strcmp(path + size, " (deleted)") == 0))
            return true;
    }
    return false;
}

void watch_find(struct supervisor *supervisor, struct pids *found)
{
    struct pids processes = {0};
    struct stat file;
    VECTOR_EACH (watched, &supervisor->watched)
        if (stat(watched->path, &file) == 0 && file.st_ino != watched->inode) {
            *watched =
                (struct watched){watched->path, file.st_dev, file.st_ino, watched->loader_inode};
            mark(supervisor, watched->path);
        }
    if (supervisor->watched.count)
        task_list_processes(&processes);
    VECTOR_EACH (pid, &processes)
        if (!thread_find(supervisor, *pid) && *pid != getpid() && *pid != getppid() &&
            is_instance(supervisor, *pid))
            VECTOR_PUSH(found, *pid);
    VECTOR_RELEASE(&processes);
}
