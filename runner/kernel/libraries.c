/* Watching a target's loader, so that the module has each library looked at before its code runs:
   a copy of a probed one is probed too, and one that the script has missed is warned of. */
#include "runner/kernel/libraries.h"

#include "binary/elf/dynamic.h"
#include "runner/kernel/sites.h"

struct announcements {
    struct binary *binary;
    struct hooks found;
};

bool kernel_watches_libraries(const struct kernel_run *run)
{
    const struct module *module = run->base.module;
    bool has_target = runner_has_targets(run->base.options) || has_named_scope(module);
    bool has_library = false;
    for (uint32_t object = 0; object < module->about.object_count; object++)
        has_library |= !module->objects[object].executable;
    return has_target && has_library;
}

static void add_announcement(void *data, struct crossing crossing)
{
    struct announcements *announcements = data;
    uint64_t source = crossing.source, target = crossing.target;
    if (crossing.kind > CROSSING_CALL)
        return;
    struct unit unit;
    size_t index = unit_decode(announcements->binary, source, &unit) && unit.known
                       ? unit_find(&unit, source)
                       : UNIT_NOWHERE;
    if (index != UNIT_NOWHERE && unit.instructions.items[index].target == target)
        VECTOR_PUSH(&announcements->found, {source, PTAP_NONE, .kind = PTAP_HOOK_LOADER});
    unit_release(&unit);
}

/* The hooks sit on the calls of the function by which the loader announces a change. Debuggers stop
   in that function, and a uprobe there would swallow their breakpoint in every process. */
static void watch_loader(struct kernel_run *run, struct binary *binary)
{
    struct hooks function = {0};
    struct announcements announcements = {binary, {0}};
    hooks_add_loader(&function, binary);
    VECTOR_EACH (hook, &function)
        crossings_find_with_calls(binary,
                                  &(struct crossing_search){hook->address - 1, hook->address + 1,
                                                            add_announcement, &announcements});
    if (announcements.found.count)
        kernel_send_hooks(run, binary, PTAP_NONE, &announcements.found);
    VECTOR_RELEASE(&function);
}

void kernel_watch_loader_in(struct kernel_run *run, struct binary *binary)
{
    if (kernel_watches_libraries(run) && kernel_is_new_file(&run->loaders, binary))
        watch_loader(run, binary);
}

void kernel_watch_loader_of(struct kernel_run *run, const char *program)
{
    struct binary *binary = kernel_watches_libraries(run) ? binary_open(program, NULL) : NULL;
    const char *path = binary ? dynamic_interpreter(binary) : NULL;
    struct binary *loader = path ? binary_open(path, NULL) : NULL;
    if (loader) {
        kernel_watch_loader_in(run, loader);
        binary_close(loader);
    }
    if (binary)
        binary_close(binary);
}
