#include "runner/kernel/objects.h"

#include "binary/elf/loaded.h"
#include "runner/kernel/libraries.h"
#include "runner/kernel/sites.h"
#include "runner/patch/object/matching.h"
#include "support/install/installation.h"
#include "support/subprocess.h"

#include <string.h>

struct search {
    struct kernel_run *run;
    bool *is_placed;    /* by object */
    struct table files; /* that have been probed */
    int error;
    struct failure refusal;
    bool is_refused;
};

static uint32_t object_with_identity(const struct module *module, struct binary *binary)
{
    for (uint32_t object = 0; object < module->about.object_count; object++)
        if (binary_has_identity(binary, module->objects[object].identity))
            return object;
    return PTAP_NONE;
}

/* Probes the file if it is one of the module's objects, and closes it. */
static void consider(struct search *search, struct binary *binary, bool is_loaded)
{
    struct kernel_run *run = search->run;
    if (!binary)
        return;
    uint32_t object = is_loaded ? match_with_module(&run->base, binary)
                                : object_with_identity(run->base.module, binary);
    if (object != PTAP_NONE && kernel_is_new_file(&search->files, binary)) {
        int error = kernel_place_object(run, binary, object);
        search->error = error ? error : search->error;
        search->is_placed[object] = true;
    }
    if (is_loaded)
        kernel_watch_loader_in(run, binary);
    binary_close(binary);
}

static void refuse_moved_code(struct search *search, pid_t task, struct loaded_map *map,
                              const struct loaded_region *region)
{
    const struct module *module = search->run->base.module;
    struct loaded_owner owner;
    if (!loaded_region_may_be_copy(region) ||
        !loaded_find_owner(task, map, region, NULL, NULL, &owner))
        return;
    uint32_t object = object_with_identity(module, owner.binary);
    for (uint32_t index = 0; object != PTAP_NONE && index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (site->object == object && MODULE_KIND(site->kind) & MODULE_CODE_KINDS &&
            owner.bias + site->address - region->start < region->end - region->start)
            search->is_refused =
                !fail(&search->refusal,
                      "cannot probe %s: process %d has moved that code out of its file, and "
                      "uprobes are placed on files; use the user runtime",
                      site->point, task);
    }
    binary_close(owner.binary);
}

/* The kernel takes a loader that is run by name for the program. That is no matter only to probes
   in the program's own code. */
static void refuse_loader(struct search *search)
{
    const struct module *module = search->run->base.module;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        uint32_t program =
            site->scope == PTAP_NONE ? PTAP_NONE : module->scopes[site->scope].executable;
        if (program != PTAP_NONE && program != site->object)
            search->is_refused =
                !fail(&search->refusal,
                      "cannot probe %s: the target is started by naming its loader, which the "
                      "kernel takes for the program; use the user runtime",
                      site->point);
    }
}

/* What a process runs may have been replaced or deleted since, or lie in a container. */
static void consider_process(struct search *search, pid_t pid)
{
    struct loaded_map map;
    pid_t task = task_live_thread(pid);
    if (!task || !loaded_map_read(task, &map, NULL))
        return;
    VECTOR_EACH (region, &map.regions)
        if (region->executable && region->inode)
            consider(search, loaded_open(task, &map, region, NULL), true);
    VECTOR_EACH (region, &map.regions)
        refuse_moved_code(search, task, &map, region);
    if (loaded_is_run_by_loader(task))
        refuse_loader(search);
    loaded_map_release(&map);
}

/* An object with no identity is a pattern, and no file. */
static void consider_object(struct search *search, uint32_t index)
{
    const struct ptap_object *object = &search->run->base.module->objects[index];
    if (!*object->identity) {
        search->is_placed[index] = true;
        return;
    }
    consider(search, binary_open(object->path, NULL), false);
    if (object->executable)
        kernel_watch_loader_of(search->run, object->path);
}

static bool explain_absence(struct kernel_run *run, const struct ptap_object *object,
                            struct failure *failure)
{
    if (strcmp(object->path, "[vdso]") == 0) {
        say_warning(&run->base,
                    "probes in the vDSO will not fire: it is no file, so uprobes cannot reach it");
        return true;
    }
    struct binary *binary = binary_open(object->path, failure);
    if (!binary)
        return fail(failure, "the module probes %s: %s", object->path, failure->message);
    failure_set(failure,
                "%s has build id %s, and the module was made for %s: build the module again",
                object->path, binary_identity(binary), object->identity);
    binary_close(binary);
    return false;
}

bool kernel_find_objects(struct kernel_run *run, struct failure *failure)
{
    const struct module *module = run->base.module;
    const struct runner_options *options = run->base.options;
    if (!module->about.object_count)
        return true;
    struct search search = {.run = run, .is_placed = memory_allocate(module->about.object_count)};
    for (uint32_t object = 0; object < module->about.object_count; object++)
        consider_object(&search, object);
    char *program = options->command ? subprocess_find(options->command[0]) : NULL;
    if (program) {
        struct binary *binary = binary_open(program, NULL);
        if (binary && binary_is_loader(binary))
            refuse_loader(&search);
        consider(&search, binary, false);
        kernel_watch_loader_of(run, program);
    }
    /* A command may be a script, and what a target starts is likely to have ptap's own loader. */
    kernel_watch_loader_of(run, installation_own_program());
    free(program);
    VECTOR_EACH (pid, &options->roster)
        consider_process(&search, *pid);
    for (uint32_t scope = 0; scope < module->about.scope_count; scope++)
        if (module->scopes[scope].pid)
            consider_process(&search, (pid_t)module->scopes[scope].pid);
    bool is_done = !search.error ||
                   fail(failure, "the module cannot take its probes: %s", strerror(search.error));
    if (is_done && search.is_refused)
        is_done = fail(failure, "%s", search.refusal.message);
    for (uint32_t object = 0; is_done && object < module->about.object_count; object++)
        is_done =
            search.is_placed[object] || explain_absence(run, &module->objects[object], failure);
    free(search.is_placed);
    table_release(&search.files);
    return is_done;
}
