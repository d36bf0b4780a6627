/* The ELF files that traced processes have mapped: each is opened, matched with the module and
   given its hooks once, however many processes map it. */
#include "runner/ptrace/space/objects.h"

#include "binary/elf/slack.h"
#include "runner/patch/calls.h"
#include "runner/patch/matching.h"
#include "runner/ptrace/patching/goroutines.h"
#include "runner/ptrace/space/units.h"
#include "support/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t modification_time(const struct binary *binary)
{
    struct stat file = {0};
    fstat(binary_descriptor(binary), &file);
    return file.st_mtim.tv_sec * 1000000000ULL + file.st_mtim.tv_nsec;
}

static void measure(struct object *object)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(object->binary, &count);
    object->start = object->code_start = UINT64_MAX;
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        if (segment->address < object->start)
            object->start = segment->address;
        object->end = segment->address + segment->memory_size;
        if (segment->executable && segment->address < object->code_start)
            object->code_start = segment->address;
        if (segment->executable)
            object->code_end = object->end += binary_slack_at(object->binary, object->end);
    }
}

bool object_add_return_site(struct object *object, uint64_t address, uint16_t flags)
{
    struct hooks *sites = &object->return_sites;
    size_t at = COUNT_BELOW(sites, address, address);
    if (at < sites->count && sites->items[at].address == address &&
        sites->items[at].kind == PTAP_HOOK_RETURNED)
        return true;
    if (object->is_vdso || !hooks_add_return_site(sites, object->binary, address, flags))
        return false;
    hooks_sort(sites);
    VECTOR_PUSH(&object->changed_units, object_unit_at(object, address));
    return true;
}

static void find_hooks(struct supervisor *supervisor, struct object *object)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t index = 0; object->in_module != PTAP_NONE && index < module->about.site_count;
         index++) {
        const struct ptap_site *site = &module->sites[index];
        if (site->object == object->in_module && MODULE_KIND(site->kind) & MODULE_CODE_KINDS)
            hooks_add_site(&object->hooks, &object->crossings, module, index);
    }
    if (!object->is_vdso) {
        hooks_add_loader(&object->hooks, object->binary);
        calls_add_hooks(&object->hooks, object->binary);
    }
    hooks_sort(&object->hooks);
    for (size_t index = 0; index < object->hooks.count; index++) {
        uint32_t number = object_unit_at(object, object->hooks.items[index].address);
        struct hooked_unit *unit = &object->units.items[number];
        if (!unit->hook_count)
            unit->first_hook = index;
        unit->hook_count = index + 1 - unit->first_hook;
    }
}

static const void *share(struct supervisor *supervisor, const void *bytes, size_t size)
{
    const void *copy = commons_add_table(supervisor->run.commons, bytes, size);
    if (!copy)
        say_warning(&supervisor->run,
                    "no room for more symbol and unwind tables: stacks may be cut");
    return copy;
}

static const void *share_table(struct supervisor *supervisor, const struct object *object,
                               enum ptap_need need, enum binary_table kind)
{
    size_t size;
    void *table = supervisor->run.module->about.needs & need
                      ? binary_compile_table(object->binary, kind, &size)
                      : NULL;
    const void *copy = table ? share(supervisor, table, size) : NULL;
    free(table);
    return copy;
}

static const char *share_string(struct supervisor *supervisor, const char *string)
{
    const char *copy = share(supervisor, string, strlen(string) + 1);
    return copy ? copy : (const char *)supervisor->run.commons->tables;
}

void object_announce(struct supervisor *supervisor, struct object *object, pid_t task)
{
    if (object->announced)
        return;
    object->announced = true;
    object->tables = (struct ptap_mapping){
        .path = share_string(supervisor, binary_path(object->binary)),
        .identity = share_string(supervisor, binary_identity(object->binary)),
        .unwind = share_table(supervisor, object, PTAP_NEEDS_UNWIND, BINARY_UNWIND_TABLE),
        .symbols = share_table(supervisor, object, PTAP_NEEDS_SYMBOLS, BINARY_SYMBOL_TABLE),
        .lines = share_table(supervisor, object, PTAP_NEEDS_LINES, BINARY_LINE_TABLE)};
    struct message message = {.kind = MESSAGE_OBJECT,
                              .number = object->number,
                              .descriptor =
                                  fcntl(binary_descriptor(object->binary), F_DUPFD_CLOEXEC, 0)};
    text_add(&message.body, binary_path(object->binary));
    text_add_character(&message.body, 0);
    if (!task_shares_namespace(task, "mnt"))
        text_add_format(&message.body, "/proc/%d/root", task);
    outbox_add(&supervisor->run, message);
}

struct file_key {
    uint64_t device, inode, size;
};

static struct file_key key_of(const struct loaded_region *region)
{
    return (struct file_key){region->device, region->inode,
                             region->inode ? 0 : region->end - region->start};
}

struct object *object_known(const struct supervisor *supervisor, const struct loaded_region *region)
{
    struct file_key key = key_of(region);
    struct object *object = table_get_bytes(&supervisor->objects_by_file, &key, sizeof key);
    return object && object->modified == modification_time(object->binary) ? object : NULL;
}

struct object *object_for(struct supervisor *supervisor, pid_t task, const struct loaded_map *map,
                          const struct loaded_region *region)
{
    struct file_key key = key_of(region);
    struct object *object = object_known(supervisor, region);
    if (object)
        return object;
    struct binary *binary = loaded_open(task, map, region, NULL);
    if (!binary)
        return NULL;
    object = memory_allocate(sizeof *object);
    *object = (struct object){.binary = binary,
                              .padding.binary = binary,
                              .crossings.binary = binary,
                              .number = supervisor->objects.count,
                              .in_module = PTAP_NONE,
                              .modified = modification_time(binary),
                              .is_vdso = !region->inode};
    VECTOR_PUSH(&supervisor->objects, object);
    *table_slot_bytes(&supervisor->objects_by_file, &key, sizeof key) = object;
    measure(object);
    object->in_module = match_with_module(&supervisor->run, binary);
    find_hooks(supervisor, object);
    goroutines_prepare(object);
    return object;
}

struct ptap_action hook_action(const struct module *module, const struct hook *hook)
{
    struct ptap_action action = {.kind = hook->kind, .flags = hook->flags};
    if (hook->site == PTAP_NONE)
        return action;
    uint32_t scope = module->sites[hook->site].scope;
    action.site = module->about.sites + hook->site;
    action.pid = scope == PTAP_NONE ? 0 : (int32_t)module->scopes[scope].pid;
    return action;
}
