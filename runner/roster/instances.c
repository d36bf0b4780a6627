/* An instance is known by its file, which may have been deleted, or be run by naming the loader. */
#include "runner/roster/instances.h"

#include "binary/elf/dynamic.h"
#include "binary/elf/loaded.h"
#include "support/proc/loader_command.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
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

static void watch(struct watch_list *list, const char *path)
{
    struct stat file = {0};
    VECTOR_EACH (watched, list)
        if (watched->path == path)
            return;
    stat(path, &file);
    VECTOR_PUSH(list, {path, file.st_dev, file.st_ino, loader_inode_of(path), -1});
}

bool instances_choose(const struct module *module, const struct runner_options *options,
                      struct watch_list *list, struct failure *failure)
{
    for (uint32_t index = 0; !runner_has_targets(options) && index < module->about.site_count;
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
        watch(list, module->objects[object].path);
    }
    for (uint32_t index = 0; !runner_has_targets(options) && index < module->about.pattern_count;
         index++) {
        const struct ptap_pattern *pattern = &module->patterns[index];
        const struct ptap_scope *scope = &module->scopes[pattern->scope];
        if (scope->executable != PTAP_NONE)
            watch(list, module->objects[scope->executable].path);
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

bool instances_include(const struct watch_list *list, pid_t pid)
{
    char link[64], path[PATH_MAX];
    struct stat file;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    if (!list->count || stat(link, &file) != 0)
        return false;
    ssize_t length = file.st_nlink ? 0 : readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = 0;
    VECTOR_EACH (watched, list) {
        size_t size = strlen(watched->path);
        if ((file.st_dev == watched->device && file.st_ino == watched->inode) ||
            (file.st_ino == watched->loader_inode && is_told_to_run(pid, watched)) ||
            (strncmp(path, watched->path, size) == 0 && strcmp(path + size, " (deleted)") == 0))
            return true;
    }
    return false;
}

void instances_list(const struct watch_list *list, struct pids *found)
{
    struct pids processes = {0};
    if (list->count)
        task_list_processes(&processes);
    VECTOR_EACH (pid, &processes)
        if (instances_include(list, *pid))
            VECTOR_PUSH(found, *pid);
    VECTOR_RELEASE(&processes);
}
