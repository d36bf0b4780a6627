/* From the module's sites to uprobes: which files are its objects, and which of their instructions
   are to be probed. A function's exits are found as they are for the user runtime. */
#include "binary/loaded.h"
#include "runner/kernel/parts.h"
#include "runner/patch/hooks.h"
#include "support/subprocess.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

typedef VECTOR(struct ptap_hook) hook_list;

static bool find_offset(const struct binary *binary, uint64_t address, uint64_t *offset)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        *offset = address - segment->address + segment->offset;
        if (address - segment->address < segment->file_size)
            return true;
    }
    return false;
}

static void add_hook(struct kernel_run *run, hook_list *hooks, struct binary *binary,
                     struct ptap_hook hook)
{
    const struct ptap_site *site =
        hook.site == PTAP_NONE ? NULL : &run->base.module->sites[hook.site];
    size_t size = 0;
    const uint8_t *bytes = binary_bytes(binary, hook.address, &size);
    if (bytes && hook.kind == PTAP_HOOK_TAIL && uprobe_is_switch(bytes, size))
        return;
    if (!bytes || !find_offset(binary, hook.address, &hook.offset) ||
        !uprobe_can_step(bytes, size)) {
        if (site)
            say_warning(&run->base,
                        "%s will not fire at %#llx: the kernel cannot probe that instruction",
                        site->point, (unsigned long long)hook.address);
        return;
    }
    if (site && site->semaphore && !find_offset(binary, site->semaphore, &hook.semaphore))
        hook.semaphore = 0;
    hook.condition = uprobe_jump_condition(bytes, size);
    VECTOR_PUSH(hooks, hook);
}

/* Adds a hook for each of the function's own jumps to its first instruction. */
static bool add_loops(struct kernel_run *run, hook_list *hooks, struct binary *binary,
                      const struct hook *entry)
{
    struct unit unit;
    size_t before = hooks->count;
    if (unit_decode(binary, entry->address, &unit) && unit.start == entry->address)
        VECTOR_EACH (instruction, &unit.instructions)
            if (instruction_is_direct_jump(instruction) && instruction->target == entry->address)
                add_hook(run, hooks, binary,
                         (struct ptap_hook){instruction->address, .site = entry->site,
                                            .kind = PTAP_HOOK_LOOP});
    unit_release(&unit);
    return hooks->count > before;
}

static int compare_hooks(const void *left, const void *right)
{
    const struct ptap_hook *first = left, *second = right;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind - second->kind;
    return (first->site > second->site) - (first->site < second->site);
}

/* Gives the module the hooks, and releases them. */
static bool send_hooks(struct kernel_run *run, struct binary *binary, uint32_t object,
                       struct hooks *found)
{
    static const uint8_t kinds[] = {
        [PTAP_ACTION_RETURNED] = PTAP_HOOK_RETURNED, [PTAP_ACTION_ENTERED] = PTAP_HOOK_ENTERED,
        [PTAP_ACTION_ENTRY] = PTAP_HOOK_ENTRY,       [PTAP_ACTION_STATEMENT] = PTAP_HOOK_STATEMENT,
        [PTAP_ACTION_CALLING] = PTAP_HOOK_CALLING,   [PTAP_ACTION_TAIL] = PTAP_HOOK_TAIL,
        [PTAP_ACTION_RETURN] = PTAP_HOOK_RETURN,
    };
    hook_list hooks = {0};
    hooks_sort(found);
    VECTOR_EACH (action, found) {
        struct ptap_hook hook = {action->address, .site = action->site,
                                 .kind = kinds[action->kind]};
        hook.flags = (action->flags & PTAP_ACTION_HAS_TAILS ? PTAP_HOOK_HAS_TAILS : 0) |
                     (action->flags & PTAP_ACTION_GO ? PTAP_HOOK_GO : 0);
        if (hook.kind == PTAP_HOOK_ENTERED && !(hook.flags & PTAP_HOOK_HAS_TAILS))
            continue;
        if ((hook.kind == PTAP_HOOK_ENTERED || hook.kind == PTAP_HOOK_ENTRY) &&
            add_loops(run, &hooks, binary, action))
            hook.flags |= PTAP_HOOK_HAS_LOOPS;
        add_hook(run, &hooks, binary, hook);
    }
    VECTOR_SORT(&hooks, compare_hooks);
    struct ptap_hooks request = {binary_descriptor(binary), object, hooks.count, hooks.items};
    bool sent = ioctl(run->control, PTAP_ADD_HOOKS, &request) == 0;
    if (sent && object != PTAP_NONE)
        say_note(&run->base, "%zu hooks in %s", hooks.count, binary_path(binary));
    sent = sent ? object != PTAP_NONE ||
                      (hooks.count && VECTOR_LAST(&hooks).kind == PTAP_HOOK_RETURNED)
                : errno == EEXIST;
    VECTOR_RELEASE(&hooks);
    VECTOR_RELEASE(found);
    return sent;
}

bool kernel_place_return_site(struct kernel_run *run, struct binary *binary, uint64_t offset,
                              bool is_go)
{
    struct loaded_region region = {.start = offset, .end = offset + 1, .offset = offset};
    struct hooks found = {0};
    uint64_t bias;
    return loaded_bias(binary, &region, &bias) &&
           hooks_add_return_site(&found, binary, offset - bias, is_go ? PTAP_ACTION_GO : 0) &&
           send_hooks(run, binary, PTAP_NONE, &found);
}

struct search {
    struct kernel_run *run;
    bool *is_placed; /* by object */
    int error;
};

/* Probes the file if it is one of the module's objects, and closes it. */
static void consider(struct search *search, struct binary *binary)
{
    const struct module *module = search->run->base.module;
    for (uint32_t object = 0; binary && object < module->about.object_count; object++) {
        if (strcmp(module->objects[object].identity, binary_identity(binary)) != 0)
            continue;
        struct hooks found = {0};
        struct crossings crossings = {.binary = binary};
        for (uint32_t index = 0; index < module->about.site_count; index++)
            if (module->sites[index].object == object &&
                MODULE_KIND(module->sites[index].kind) & MODULE_CODE_KINDS)
                hooks_add_site(&found, &crossings, module, index);
        VECTOR_RELEASE(&crossings.transfers);
        if (!send_hooks(search->run, binary, object, &found))
            search->error = errno;
        search->is_placed[object] = true;
    }
    if (binary)
        binary_close(binary);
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
            consider(search, loaded_open(task, &map, region, NULL));
    loaded_map_release(&map);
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

bool kernel_place_sites(struct kernel_run *run, struct failure *failure)
{
    const struct module *module = run->base.module;
    const struct runner_options *options = run->base.options;
    if (!module->about.object_count)
        return true;
    struct search search = {run, memory_allocate(module->about.object_count), 0};
    for (uint32_t object = 0; object < module->about.object_count; object++)
        consider(&search, binary_open(module->objects[object].path, NULL));
    char *program = options->command ? subprocess_find(options->command[0]) : NULL;
    if (program)
        consider(&search, binary_open(program, NULL));
    free(program);
    if (options->target)
        consider_process(&search, options->target);
    for (uint32_t scope = 0; scope < module->about.scope_count; scope++)
        if (module->scopes[scope].pid)
            consider_process(&search, (pid_t)module->scopes[scope].pid);
    bool is_done = !search.error ||
                   fail(failure, "the module cannot take its probes: %s", strerror(search.error));
    for (uint32_t object = 0; is_done && object < module->about.object_count; object++)
        is_done =
            search.is_placed[object] || explain_absence(run, &module->objects[object], failure);
    free(search.is_placed);
    return is_done;
}
