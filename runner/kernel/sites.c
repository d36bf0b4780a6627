/* Which instructions of a file are to be probed. A function's exits are found as they are for the
   user runtime. */
#include "runner/kernel/sites.h"

#include "binary/elf/loaded.h"
#include "runner/kernel/uprobes.h"
#include "runner/patch/object/matching.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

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
    if (hook.kind == PTAP_HOOK_RETURN && uprobe_only_returns(bytes, size))
        hook.flags |= PTAP_HOOK_ONLY_RETURNS;
    hook.condition = uprobe_jump_condition(bytes, size);
    if (site)
        run->has_hooks[site->probe] = true;
    VECTOR_PUSH(hooks, hook);
}

/* Adds a hook of that kind at each of the function's own jumps to the action's instruction. */
static bool add_at_jumps(struct kernel_run *run, hook_list *hooks, struct binary *binary,
                         const struct hook *action, struct ptap_hook hook)
{
    struct unit unit;
    size_t before = hooks->count;
    if (unit_decode(binary, action->address, &unit) &&
        (unit.start == action->address || action->flags & PTAP_HOOK_LOOP_HEAD ||
         action->kind == PTAP_HOOK_RETURNED))
        VECTOR_EACH (instruction, &unit.instructions)
            if (instruction_is_direct_jump(instruction) && instruction->target == action->address) {
                hook.address = instruction->address;
                add_hook(run, hooks, binary, hook);
            }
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

static struct ptap_code_segment first_code(struct binary *binary)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++)
        if (segment->executable)
            return (struct ptap_code_segment){segment->address, segment->offset,
                                              segment->file_size};
    return (struct ptap_code_segment){0};
}

ssize_t kernel_send_hooks(struct kernel_run *run, struct binary *binary, uint32_t object,
                          struct hooks *found)
{
    hook_list hooks = {0};
    hooks_sort(found);
    VECTOR_EACH (action, found) {
        struct ptap_hook hook = {action->address, .site = action->site, .kind = action->kind,
                                 .flags = action->flags & (PTAP_HOOK_HAS_TAILS | PTAP_HOOK_GO)};
        if (hook.kind == PTAP_HOOK_ENTERED && !(hook.flags & PTAP_HOOK_HAS_TAILS))
            continue;
        if ((hook.kind == PTAP_HOOK_ENTERED || hook.kind == PTAP_HOOK_ENTRY) &&
            add_at_jumps(run, &hooks, binary, action,
                         (struct ptap_hook){.site = hook.site, .kind = PTAP_HOOK_LOOP}))
            hook.flags |= PTAP_HOOK_HAS_LOOPS;
        /* After a longjmp the caller may jump to a return site, with the slot as the call left it.
         */
        if (hook.kind == PTAP_HOOK_RETURNED)
            add_at_jumps(run, &hooks, binary, action,
                         (struct ptap_hook){
                             .site = PTAP_NONE, .kind = PTAP_HOOK_CALLING, .flags = hook.flags});
        add_hook(run, &hooks, binary, hook);
    }
    VECTOR_SORT(&hooks, compare_hooks);
    struct ptap_hooks request = {binary_descriptor(binary), object, hooks.count, hooks.items,
                                 first_code(binary)};
    ssize_t sent = ioctl(run->control, PTAP_ADD_HOOKS, &request) == 0 ? (ssize_t)hooks.count : -1;
    if (sent >= 0 && object != PTAP_NONE)
        say_note(&run->base, "%zu hooks in %s", hooks.count, binary_path(binary));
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
    if (!loaded_bias(binary, &region, &bias) ||
        !hooks_add_return_site(&found, binary, offset - bias, is_go ? PTAP_HOOK_GO : 0))
        return false;
    size_t size = 0;
    const uint8_t *bytes = binary_bytes(binary, offset - bias, &size);
    return kernel_send_hooks(run, binary, PTAP_NONE, &found) > 0 && uprobe_can_step(bytes, size);
}

int kernel_place_object(struct kernel_run *run, struct binary *binary, uint32_t object)
{
    const struct module *module = run->base.module;
    struct hooks found = {0};
    struct crossings crossings = {.binary = binary};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].object == object &&
            MODULE_KIND(module->sites[index].kind) & MODULE_CODE_KINDS)
            hooks_add_site(&found, &crossings, module, index);
    crossing_index_release(&crossings.index);
    return kernel_send_hooks(run, binary, object, &found) >= 0 || errno == EEXIST ? 0 : errno;
}

/* The module itself warns of a file that has been written in place. */
void kernel_place_sites_in(struct kernel_run *run, struct binary *binary)
{
    uint32_t object = match_with_module(&run->base, binary);
    int error = object == PTAP_NONE ? 0 : kernel_place_object(run, binary, object);
    if (error && error != ESTALE && error != EINVAL)
        say_warning(&run->base, "%s is not probed: %s", binary_path(binary), strerror(error));
}

bool kernel_is_new_file(struct table *seen, const struct binary *binary)
{
    struct stat file;
    if (fstat(binary_descriptor(binary), &file) != 0)
        return true;
    uint64_t key[] = {file.st_dev, file.st_ino};
    void **mark = table_slot_bytes(seen, key, sizeof key);
    bool is_new = !*mark;
    *mark = seen;
    return is_new;
}
