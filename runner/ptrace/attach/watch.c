/* process("NAME") with no target: the running and future instances of an executable. /proc is
   searched at every tick, and eagerly for a moment after anyone opens the file, as exec does. */
#include "runner/ptrace/attach/watch.h"

#include "binary/elf/dynamic.h"
#include "runner/ptrace/attach/targets.h"
#include "runner/ptrace/syscalls/loans.h"
#include "runner/ptrace/threads/records.h"
#include "support/clock.h"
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
    if (supervisor->openings < 0)
        supervisor->openings = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    inotify_add_watch(supervisor->openings, path, IN_OPEN);
}

bool watch_start(struct supervisor *supervisor, struct failure *failure)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t index = 0; !supervisor->run.target && index < module->about.site_count; index++) {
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

static bool is_own(const struct supervisor *supervisor, pid_t pid)
{
    return pid == getpid() || pid == getppid() || pid == supervisor->helper;
}

void watch_find(struct supervisor *supervisor, struct pids *found)
{
    struct pids processes = {0};
    struct stat file;
    VECTOR_EACH (watched, &supervisor->watched)
        if (stat(watched->path, &file) == 0 && file.st_ino != watched->inode) {
            *watched =
                (struct watched){watched->path, file.st_dev, file.st_ino, watched->loader_inode};
            inotify_add_watch(supervisor->openings, watched->path, IN_OPEN);
        }
    if (supervisor->watched.count)
        task_list_processes(&processes);
    VECTOR_EACH (pid, &processes)
        if (!thread_find(supervisor, *pid) && !is_own(supervisor, *pid) &&
            !loans_have(supervisor, *pid) && is_instance(supervisor, *pid))
            VECTOR_PUSH(found, *pid);
    VECTOR_RELEASE(&processes);
}

static bool was_seen(const struct supervisor *supervisor, pid_t pid)
{
    VECTOR_EACH (seen, &supervisor->seen)
        if (*seen == pid)
            return true;
    return false;
}

/* Each instance is tried once: one that was refused or let go stays so. */
void watch_attach(struct supervisor *supervisor)
{
    struct pids found = {0};
    struct task_status status;
    struct failure failure;
    for (size_t index = supervisor->seen.count; index-- > 0;)
        if (kill(supervisor->seen.items[index], 0) != 0)
            VECTOR_DROP(&supervisor->seen, &supervisor->seen.items[index]);
    watch_find(supervisor, &found);
    VECTOR_EACH (pid, &found) {
        if (was_seen(supervisor, *pid) || !task_read_status(*pid, &status, NULL) ||
            status.tracer == getpid())
            continue;
        VECTOR_PUSH(&supervisor->seen, *pid);
        if (!target_attach(supervisor, *pid, &failure) && task_goes_on(*pid))
            say_warning(&supervisor->run, "%s", failure.message);
    }
    VECTOR_RELEASE(&found);
}
