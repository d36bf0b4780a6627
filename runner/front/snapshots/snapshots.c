/* Walks snapshots with the unwinder that otherwise runs in the probe, and over the same tables. So
   both methods know the same code, and neither guesses a frame. */
#include "runner/front/snapshots/snapshots.h"

#include "runtime/stacks/unwind.h"

enum {
    MOST_FRAMES = 8192,
    MOST_GENERATED = 200 * 1000,
};

struct snapshots {
    struct table images;    /* a struct ptap_image for each id */
    struct table tables;    /* the unwind table of each object, by its number */
    struct table generated; /* addresses that a perf map is known to cover */
    struct ptap_stack_record *stack;
    struct arena arena;
};

struct snapshot_walk {
    struct snapshots *snapshots;
    struct names *names;
    const struct ptap_stack_record *record;
    const struct ptap_snapshot *snapshot;
    const struct ptap_image *image;
    bool has_missed; /* the unwinder has asked for memory that is not here */
};

static const struct ptap_unwind_table *table_of(struct snapshot_walk *walk, uint64_t object)
{
    struct table *tables = &walk->snapshots->tables;
    size_t known = tables->entries.count, size;
    void **table = table_slot_bytes(tables, &object, sizeof object);
    if (tables->entries.count > known)
        *table =
            binary_compile_table(names_binary(walk->names, object), BINARY_UNWIND_TABLE, &size);
    return *table;
}

static void add_mapping(struct snapshot_walk *walk, const struct image_entry *entry,
                        struct ptap_image *image)
{
    struct binary *binary = names_binary(walk->names, entry->object);
    struct ptap_mapping mapping = {.bias = entry->bias};
    size_t count = 0;
    const struct binary_segment *segments = binary ? binary_segments(binary, &count) : NULL;
    for (size_t index = 0; index < count; index++) {
        if (!segments[index].executable)
            continue;
        mapping.start = mapping.end ? mapping.start : entry->bias + segments[index].address;
        mapping.end = entry->bias + segments[index].address + segments[index].memory_size;
    }
    if (!mapping.end)
        return;
    mapping.unwind = table_of(walk, entry->object);
    image->mappings[image->mapping_count++] = mapping;
}

static const struct ptap_image *image_of(struct snapshot_walk *walk, uint32_t id)
{
    size_t count;
    const struct image_entry *entries = names_image(walk->names, id, &count);
    if (!count)
        return NULL;
    void **known = table_slot_bytes(&walk->snapshots->images, &id, sizeof id);
    if (!*known) {
        struct ptap_image *image = *known = arena_allocate(
            &walk->snapshots->arena, sizeof *image + count * sizeof *image->mappings);
        image->id = id;
        for (size_t index = 0; index < count; index++)
            add_mapping(walk, &entries[index], image);
    }
    return *known;
}

const struct ptap_image *ptap_host_image(struct ptap_context *context)
{
    return ptap_host(context)->walk->image;
}

static const uint8_t *part_of(const uint8_t *bytes, size_t length, uint64_t offset, size_t size)
{
    return offset <= length && size <= length - offset ? bytes + offset : NULL;
}

/* A file's code is as it was loaded; its data may have changed since. */
static const uint8_t *code_at(const struct snapshot_walk *walk, uint64_t address, size_t size)
{
    const struct ptap_snapshot *snapshot = walk->snapshot;
    const struct image_entry *entry = names_entry_at(walk->names, walk->record->image, address);
    if (!entry || !ptap_mapping_at(walk->image, address))
        return part_of(snapshot->code, sizeof snapshot->code,
                       address - (snapshot->registers[PTAP_PC] - 1), size);
    struct binary *binary = names_binary(walk->names, entry->object);
    size_t length = 0;
    const uint8_t *bytes = binary ? binary_bytes(binary, address - entry->bias, &length) : NULL;
    return size <= length ? bytes : NULL;
}

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    struct snapshot_walk *walk = ptap_host(context)->walk;
    const struct ptap_snapshot *snapshot = walk->snapshot;
    const uint8_t *bytes =
        part_of(snapshot->stack, snapshot->size, address - snapshot->address, size);
    bytes = bytes ? bytes : code_at(walk, address, size);
    if (bytes)
        memcpy(to, bytes, size);
    walk->has_missed |= !bytes;
    return bytes;
}

bool ptap_host_is_generated_code(struct ptap_context *context, uint64_t address)
{
    struct snapshot_walk *walk = ptap_host(context)->walk;
    struct table *known = &walk->snapshots->generated;
    uint64_t key[] = {address, walk->record->pid};
    struct binary_symbol symbol;
    if (table_get_bytes(known, key, sizeof key))
        return true;
    if (ptap_mapping_at(walk->image, address) ||
        !perf_map_symbol_at(&walk->names->perf_maps, walk->record->pid, address, &symbol))
        return false;
    if (known->entries.count > MOST_GENERATED)
        table_release(known);
    *table_slot_bytes(known, key, sizeof key) = known;
    return true;
}

/* The result lasts until the next call. */
static struct stack complete(struct snapshot_walk *walk)
{
    const struct ptap_snapshot *snapshot = walk->snapshot;
    struct ptap_stack_record *record = walk->snapshots->stack;
    struct ptap_context context; /* the unwinder uses only its host part */
    struct ptap_site site = {.kind = snapshot->kind};
    context.host = (struct ptap_host_context){.site = &site, .has_registers = true, .walk = walk};
    memcpy(context.host.registers, snapshot->registers, sizeof snapshot->registers);
    struct ptap_stack_start start = {snapshot->registers[PTAP_PC], snapshot->registers[PTAP_SP],
                                     snapshot->registers[PTAP_FP],
                                     snapshot->registers[PTAP_UNWIND_LINK]};
    struct ptap_stack stack = {.frames = record->frames, .capacity = snapshot->most_frames};
    walk->image = image_of(walk, walk->record->image);
    ptap_unwind(&context, snapshot->kind == PTAP_SITE_KINDS ? &start : NULL, &stack);
    *record = (struct ptap_stack_record){.image = walk->record->image, .pid = walk->record->pid};
    record->end =
        stack.end == PTAP_STACK_BROKEN && walk->has_missed ? PTAP_STACK_NOT_COPIED : stack.end;
    return (struct stack){(const char *)record,
                          sizeof *record + stack.count * sizeof *record->frames, false};
}

static struct snapshots *snapshots_new(void)
{
    struct snapshots *snapshots = memory_allocate(sizeof *snapshots);
    snapshots->stack = memory_allocate(sizeof *snapshots->stack + MOST_FRAMES * sizeof(uint64_t));
    return snapshots;
}

bool snapshots_take(struct snapshots **snapshots, struct view *view, const char *bytes, size_t size)
{
    const struct ptap_stack_record *record = (const struct ptap_stack_record *)bytes;
    const struct ptap_snapshot *snapshot = (const struct ptap_snapshot *)(record + 1);
    size_t header = sizeof *record + sizeof *snapshot;
    if (size < header || snapshot->size > size - header || !snapshot->most_frames ||
        snapshot->most_frames > MOST_FRAMES)
        return false;
    if (!*snapshots)
        *snapshots = snapshots_new();
    struct stack stack =
        complete(&(struct snapshot_walk){*snapshots, view->names, record, snapshot, NULL, false});
    size_t used = header + snapshot->size;
    if (used < size)
        return view_event_with(view, bytes + used, size - used, &stack);
    view_stack(view, (*snapshots)->stack, stack.size, record->style);
    return true;
}

void snapshots_release(struct snapshots *snapshots)
{
    if (!snapshots)
        return;
    TABLE_EACH (entry, &snapshots->tables)
        free(entry->value);
    table_release(&snapshots->tables);
    table_release(&snapshots->images);
    table_release(&snapshots->generated);
    arena_release(&snapshots->arena);
    free(snapshots->stack);
    free(snapshots);
}
