/* The ELF files that traced processes have mapped: each is opened, matched with the module and
   given its hooks once, however many processes map it. */
#include "runner/ptrace/space/objects.h"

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

static const void *share(struct tenant *tenant, const void *bytes, size_t size)
{
    const void *copy = commons_add_table(tenant->run.commons, bytes, size);
    if (!copy)
        say_warning(&tenant->run, "no room for more symbol and unwind tables: stacks may be cut");
    return copy;
}

static const void *share_table(struct tenant *tenant, const struct object *object,
                               enum ptap_need need, enum binary_table kind)
{
    size_t size;
    void *table = tenant->run.module->about.needs & need
                      ? binary_compile_table(object->binary, kind, &size)
                      : NULL;
    const void *copy = table ? share(tenant, table, size) : NULL;
    free(table);
    return copy;
}

static const char *share_string(struct tenant *tenant, const char *string)
{
    const char *copy = share(tenant, string, strlen(string) + 1);
    return copy ? copy : (const char *)tenant->run.commons->tables;
}

void object_publish(struct tenant *tenant, struct object *object, pid_t task)
{
    struct match *match = &object->matches[tenant->number];
    if (match->is_published)
        return;
    match->is_published = true;
    match->tables = (struct ptap_mapping){
        .path = share_string(tenant, binary_path(object->binary)),
        .identity = share_string(tenant, binary_identity(object->binary)),
        .unwind = share_table(tenant, object, PTAP_NEEDS_UNWIND, BINARY_UNWIND_TABLE),
        .symbols = share_table(tenant, object, PTAP_NEEDS_SYMBOLS, BINARY_SYMBOL_TABLE),
        .lines = share_table(tenant, object, PTAP_NEEDS_LINES, BINARY_LINE_TABLE),
        .language = share_table(tenant, object, PTAP_NEEDS_UNWIND | PTAP_NEEDS_IMAGE,
                                BINARY_LANGUAGE_TABLE),
        .number = object->number};
    struct message message = {.kind = MESSAGE_OBJECT,
                              .number = object->number,
                              .descriptor =
                                  fcntl(binary_descriptor(object->binary), F_DUPFD_CLOEXEC, 0)};
    text_add(&message.body, binary_path(object->binary));
    text_add_character(&message.body, 0);
    if (!task_shares_namespace(task, "mnt"))
        text_add_format(&message.body, "/proc/%d/root", task);
    outbox_add(&tenant->run, message);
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
    object = object_make(binary, !region->inode);
    object->number = supervisor->objects.count;
    object->inode = region->inode;
    object->modified = modification_time(binary);
    VECTOR_PUSH(&supervisor->objects, object);
    *table_slot_bytes(&supervisor->objects_by_file, &key, sizeof key) = object;
    return object;
}
