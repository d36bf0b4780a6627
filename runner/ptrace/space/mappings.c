/* Keeping up with what an address space has loaded, and telling handlers and the front end. */
#include "runner/ptrace/space/mappings.h"

#include "machine/ptrace/linux.h"
#include "runner/patch/mapping/drawing.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/objects.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"

#include <string.h>

struct mapping *mapping_at(const struct space *space, uint64_t address)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping_has(mapping, address))
            return mapping;
    return NULL;
}

static void *vdso_function(const struct mapping *mapping, const char *name)
{
    struct binary_symbol symbol;
    return binary_own_symbol(mapping->object->binary, name, &symbol)
               ? (void *)(mapping->bias + symbol.address)
               : NULL;
}

/* Tells a process's handlers what its space has loaded. */
static void publish(struct supervisor *supervisor, const struct process *process)
{
    struct ptap_process *shared = shared_process(supervisor, process);
    const struct space *space = process->space;
    SHARED_SET(shared->image, space->image);
    if (supervisor->trace_sites.count)
        tracing_describe(supervisor, process);
    VECTOR_EACH (mapping, &space->mappings)
        /* Handlers do without a vDSO that is probed, since a handler must never reach a probe. */
        if (mapping->object->is_vdso && !mapping->object->hooks.count) {
            shared->clock_gettime = vdso_function(mapping, MACHINE_VDSO_CLOCK_GETTIME);
            shared->getcpu = vdso_function(mapping, MACHINE_VDSO_GETCPU);
        }
    /* End probes name addresses as the target last saw them, or else as any probed process did. */
    bool is_probed = false;
    VECTOR_EACH (mapping, &space->mappings)
        is_probed |= mapping->object->in_module != PTAP_NONE;
    int rank = 2 * is_probed + (process->pid == supervisor->run.target);
    if (space->image && rank >= supervisor->own_image_rank) {
        supervisor->own_image_rank = rank;
        SHARED_SET(supervisor->run.commons->processes[SLOT_OWN].image, space->image);
    }
}

static void make_image(struct supervisor *supervisor, struct space *space, pid_t task)
{
    struct ptap_image header = {++supervisor->last_image_id, space->mappings.count};
    struct message message = {.kind = MESSAGE_IMAGE, .number = header.id, .descriptor = -1};
    struct text image = {0};
    text_add_bytes(&image, &header, sizeof header);
    VECTOR_EACH (mapping, &space->mappings) {
        struct object *object = mapping->object;
        object_publish(supervisor, object, task);
        struct ptap_mapping shared = object->tables;
        shared.bias = mapping->bias;
        shared.start = mapping->bias + object->code_start;
        shared.end = mapping->bias + object->code_end;
        struct image_entry entry = {mapping->bias + object->start, mapping->bias + object->end,
                                    mapping->bias, object->number};
        text_add_bytes(&image, &shared, sizeof shared);
        text_add_bytes(&message.body, &entry, sizeof entry);
    }
    outbox_add(&supervisor->run, message);
    space->image = commons_add_table(supervisor->run.commons, image.bytes, image.length);
    if (!space->image)
        say_warning(&supervisor->run,
                    "no room to describe more processes: they have no stacks or names");
    text_release(&image);
}

static bool may_be_object(const struct loaded_region *region)
{
    return region->executable && !region->shared &&
           (region->inode || strcmp(region->path, "[vdso]") == 0);
}

/* A program may map a piece of its code a second time, as V8 does with its builtins. What lies
   around that piece is not the object's. */
static struct ptap_range mapped_code(const struct space *space, const struct object *object,
                                     uint64_t bias, const struct loaded_region *region)
{
    const struct loaded_region *head = space_region_at(space, bias + object->start);
    struct ptap_range code = {object->code_start, object->code_end};
    bool is_repeated = false;
    VECTOR_EACH (other, &space->map.regions)
        is_repeated |= other != region && other->executable && other->inode == region->inode;
    if (is_repeated && (!head || head->inode != region->inode)) {
        code.start = region->start - bias > code.start ? region->start - bias : code.start;
        code.end = region->end - bias < code.end ? region->end - bias : code.end;
    }
    return code;
}

/* Moves the mapping out of the space's list if it is there. */
static struct mapping take_mapping(struct space *space, struct object *object, uint64_t bias,
                                   const struct loaded_region *region, bool *is_new)
{
    VECTOR_EACH (known, &space->mappings)
        if (known->object == object && known->bias == bias) {
            struct mapping mapping = *known;
            VECTOR_DROP(&space->mappings, known);
            return mapping;
        }
    *is_new = true;
    return (struct mapping){
        .object = object, .bias = bias, .code = mapped_code(space, object, bias, region)};
}

static bool has_code_in(const struct mapping *mapping, const struct loaded_region *region)
{
    return region->start < mapping->bias + mapping->code.end &&
           region->end > mapping->bias + mapping->code.start;
}

static bool is_drawn(const struct space *space, const struct mapping *mapping, uint32_t number)
{
    struct drawing drawing;
    if (!drawing_make(mapping, number, &drawing))
        return false;
    uint8_t *found = memory_allocate(drawing.size);
    bool is_there =
        space_read(space, drawing.address, found, drawing.size) && drawing_is_in(&drawing, found);
    free(found);
    free(drawing.patched);
    return is_there;
}

/* Whether the code still has any of the jumps or traps that were put in it. */
static bool is_still_patched(const struct space *space, const struct mapping *mapping)
{
    VECTOR_EACH (number, &mapping->active)
        if (*number && is_drawn(space, mapping, *number))
            return true;
    return false;
}

/* Code keeps its stubs for as long as it jumps to them, though its file has been touched, or it has
   been copied to huge pages, or is not executable for a moment. */
static const struct mapping *patched_in(const struct space *space,
                                        const struct loaded_region *region)
{
    VECTOR_EACH (known, &space->mappings)
        if (has_code_in(known, region) && is_still_patched(space, known))
            return known;
    return NULL;
}

static void forget_unloaded(struct supervisor *supervisor, struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings) {
        VECTOR_EACH (region, &mapping->regions)
            VECTOR_PUSH(&space->stub_memory.unused, *region);
        mapping_release(mapping);
    }
    if (space->mappings.count) {
        code_cache_forget_blocks(supervisor, space);
        VECTOR_EACH (thread, &space->threads)
            shared_process(supervisor, (*thread)->process)->unloads++;
    }
    VECTOR_RELEASE(&space->mappings);
}

/* Where the program is run by naming its loader, /proc/PID/exe is not it. */
static void find_executable(struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (space->executable == PTAP_NONE && mapping->object->in_module != PTAP_NONE &&
            binary_is_executable(mapping->object->binary))
            space->executable = mapping->object->in_module;
}

static bool has_same_objects(const struct loaded_map *old, const struct loaded_map *new)
{
    size_t at = 0;
    VECTOR_EACH (region, &new->regions) {
        if (!may_be_object(region))
            continue;
        while (at < old->regions.count && !may_be_object(&old->regions.items[at]))
            at++;
        if (at == old->regions.count)
            return false;
        const struct loaded_region *other = &old->regions.items[at++];
        if (other->start != region->start || other->offset != region->offset ||
            other->device != region->device || other->inode != region->inode)
            return false;
    }
    while (at < old->regions.count && !may_be_object(&old->regions.items[at]))
        at++;
    return at == old->regions.count;
}

/* False if the space has gone. */
static bool read_map(struct space *space, bool *is_same)
{
    pid_t task = space_task(space);
    struct loaded_map map = {0};
    bool is_there = task && loaded_map_read(task, &map, NULL) && map.regions.count;
    if (is_there) {
        struct loaded_map old = space->map;
        *is_same = has_same_objects(&old, &map);
        space->map = map;
        map = old;
    }
    loaded_map_release(&map);
    return is_there;
}

static bool follow_map(struct supervisor *supervisor, struct space *space, bool opens_files)
{
    pid_t task = space_task(space);
    __typeof__(space->mappings) current = {0};
    bool changed = false;
    space->map_changed = !opens_files;
    VECTOR_EACH (region, &space->map.regions) {
        uint64_t bias;
        const struct mapping *patched = patched_in(space, region);
        if (patched)
            VECTOR_PUSH(&current,
                        take_mapping(space, patched->object, patched->bias, region, &changed));
        if (!may_be_object(region) || (current.count && VECTOR_LAST(&current).active.count &&
                                       has_code_in(&VECTOR_LAST(&current), region)))
            continue;
        struct object *object = opens_files ? object_for(supervisor, task, &space->map, region)
                                            : object_known(supervisor, region);
        if (object && loaded_bias(object->binary, region, &bias) &&
            !(current.count && VECTOR_LAST(&current).object == object &&
              VECTOR_LAST(&current).bias == bias))
            VECTOR_PUSH(&current, take_mapping(space, object, bias, region, &changed));
    }
    changed |= space->mappings.count > 0;
    forget_unloaded(supervisor, space);
    space->mappings = current;
    if (!changed)
        return false;
    find_executable(space);
    if (supervisor->run.module->about.needs & MODULE_TABLE_NEEDS &&
        space_matters(supervisor, space))
        make_image(supervisor, space, task);
    const struct process *published = NULL;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->process != published)
            publish(supervisor, published = (*thread)->process);
    return true;
}

bool mappings_refresh(struct supervisor *supervisor, struct space *space)
{
    bool is_same;
    return read_map(space, &is_same) && follow_map(supervisor, space, true);
}

bool mappings_confirm(struct supervisor *supervisor, struct space *space)
{
    bool is_same;
    if (!read_map(space, &is_same) || is_same)
        return false;
    follow_map(supervisor, space, false);
    return true;
}

bool region_is_commons(const struct loaded_region *region)
{
    return region && strcmp(region->path, "/memfd:ptap") == 0;
}
