/* Keeping up with what an address space has loaded, and telling handlers and the front end. */
#include "runner/ptrace/space/mappings.h"

#include "machine/ptrace/linux.h"
#include "runner/patch/object/matching.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/objects.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"
#include "support/proc/loader_command.h"

#include <string.h>

enum {
    MANY_STACKS = 64, /* with fewer, the whole map is read as quickly as its files are */
};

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

static bool has_no_probes(const struct mapping *mapping)
{
    bool has_none = !mapping->object->hooks.count;
    VECTOR_EACH (plan, &mapping->active)
        has_none &= !*plan || plan_of(mapping, *plan)->is_only_for_calls;
    return has_none;
}

/* Tells a process's handlers what its space has loaded. */
static void publish(struct tenant *tenant, const struct process *process)
{
    struct ptap_process *shared = tenant_process(tenant, process);
    const struct space *space = process->space;
    const struct ptap_image *image = space->tenancies[tenant->number].image;
    SHARED_SET(shared->image, image);
    if (tenant == tenant->supervisor->tracing_tenant)
        tracing_describe(tenant->supervisor, process);
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->object->is_vdso && has_no_probes(mapping)) {
            shared->clock_gettime = vdso_function(mapping, MACHINE_VDSO_CLOCK_GETTIME);
            shared->getcpu = vdso_function(mapping, MACHINE_VDSO_GETCPU);
        }
    /* End probes name addresses as the target last saw them, or else as any probed process did. */
    bool is_probed = false;
    VECTOR_EACH (mapping, &space->mappings)
        is_probed |= mapping->object->matches[tenant->number].stands_for != PTAP_NONE;
    int rank = 2 * is_probed + (process->pid == tenant->run.target);
    if (image && rank >= tenant->own_image_rank) {
        tenant->own_image_rank = rank;
        SHARED_SET(tenant->run.commons->processes[SLOT_OWN].image, image);
    }
}

static void make_image(struct tenant *tenant, struct space *space, pid_t task)
{
    struct tenancy *tenancy = &space->tenancies[tenant->number];
    struct ptap_image header = {.id = ++tenant->last_image_id,
                                .mapping_count = space->mappings.count};
    struct message message = {.kind = MESSAGE_IMAGE, .number = header.id, .descriptor = -1};
    struct text image = {0};
    text_add_bytes(&image, &header, sizeof header);
    VECTOR_EACH (mapping, &space->mappings) {
        struct object *object = mapping->object;
        object_publish(tenant, object, task);
        struct ptap_mapping shared = object->matches[tenant->number].tables;
        shared.bias = mapping->bias;
        shared.start = mapping->bias + mapping->code.start;
        shared.end = mapping->bias + mapping->code.end;
        struct image_entry entry = {mapping->bias + object->start, mapping->bias + object->end,
                                    mapping->bias, object->number};
        if (mapping->is_piece)
            entry = (struct image_entry){shared.start, shared.end, mapping->bias, object->number};
        text_add_bytes(&image, &shared, sizeof shared);
        text_add_bytes(&message.body, &entry, sizeof entry);
    }
    outbox_add(&tenant->run, message);
    ptap_image_find_languages((struct ptap_image *)image.bytes);
    tenancy->image = commons_add_table(tenant->run.commons, image.bytes, image.length);
    if (!tenancy->image)
        say_warning(&tenant->run,
                    "no room to describe more processes: they have no stacks or names");
    text_release(&image);
}

bool region_may_be_object(const struct loaded_region *region)
{
    return region->executable && !(region->shared && region->deleted) &&
           (region->inode || strcmp(region->path, "[vdso]") == 0);
}

void mappings_note_remap(struct space *space, uint64_t start, uint64_t end)
{
    VECTOR_PUSH(&space->remaps, {start, end});
    if (space->spare.object && mapping_at(space, start))
        space->spare.object = NULL;
    space->map_changed = space->update_due = true;
    space_ask_pause(space);
}

struct follower {
    struct supervisor *supervisor;
    struct space *space;
    bool opens_files;
    bool has_changed;
};

/* A piece may have grown. */
static void note_found(struct follower *follower, struct mapping found)
{
    found.is_found = true;
    VECTOR_EACH (known, &follower->space->mappings) {
        if (known->object != found.object || known->bias != found.bias)
            continue;
        if (found.code.start < known->code.start || found.code.end > known->code.end)
            known->is_unsettled = follower->has_changed = true;
        known->code.start =
            found.code.start < known->code.start ? found.code.start : known->code.start;
        known->code.end = found.code.end > known->code.end ? found.code.end : known->code.end;
        known->is_piece &= found.is_piece;
        known->is_found = true;
        return;
    }
    found.is_being_loaded = follower->space->loading_thread;
    VECTOR_PUSH(&follower->space->mappings, found);
    follower->has_changed = true;
}

static bool is_accounted_for(const struct space *space, const struct loaded_region *region)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->is_found && layout_overlaps(mapping, region->start, region->end) &&
            !(mapping->is_piece && layout_has_own(mapping, region)))
            return true;
    return false;
}

static struct object *object_of(const struct follower *follower, const struct loaded_region *region)
{
    struct space *space = follower->space;
    return follower->opens_files
               ? object_for(follower->supervisor, space_task(space), &space->map, region)
               : object_known(follower->supervisor, region);
}

static void follow_file(struct follower *follower, const struct loaded_region *region)
{
    uint64_t bias;
    struct object *object =
        region_may_be_object(region) && !is_accounted_for(follower->space, region)
            ? object_of(follower, region)
            : NULL;
    if (object && loaded_bias(object->binary, region, &bias))
        note_found(follower, layout_describe(follower->space, object, bias));
}

static bool is_loaded(const void *data, const struct loaded_region *file)
{
    const struct space *space = data;
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->is_found && !mapping->is_piece && mapping->object->inode == file->inode &&
            (!file->end || layout_has_own(mapping, file)))
            return true;
    return false;
}

static void follow_moved_code(struct follower *follower, const struct loaded_region *region)
{
    struct space *space = follower->space;
    struct loaded_owner owner;
    if (!follower->opens_files || !region->executable || is_accounted_for(space, region) ||
        !(layout_may_hold_copy(follower->supervisor, space, region) ||
          (region->inode && !region->deleted && !mapping_at(space, region->start))) ||
        !loaded_find_owner(space_task(space), &space->map, region, is_loaded, space, &owner))
        return;
    binary_close(owner.binary);
    struct object *object = object_of(follower, &owner.file);
    if (object)
        note_found(follower, (struct mapping){.object = object,
                                              .bias = owner.bias,
                                              .code = {object->code_start, object->code_end}});
}

static bool is_unmapped(const struct space *space, const struct mapping *mapping, uint32_t number)
{
    return number && !space_region_at(space, mapping->bias + plan_of(mapping, number)->start);
}

/* A piece can be unmapped bit by bit, and the loader says nothing of that. */
static bool has_lost_pieces(const struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings) {
        if (mapping->is_piece && !layout_stands(space, mapping))
            return true;
        for (size_t unit = 0; mapping->is_piece && unit < mapping->active.count; unit++)
            if (is_unmapped(space, mapping, mapping->active.items[unit]))
                return true;
    }
    return false;
}

static bool forget_unloaded(struct supervisor *supervisor, struct space *space)
{
    size_t count = space->mappings.count;
    for (size_t index = count; index-- > 0;) {
        struct mapping *mapping = &space->mappings.items[index];
        for (size_t unit = 0; mapping->is_piece && unit < mapping->active.count; unit++)
            if (is_unmapped(space, mapping, mapping->active.items[unit]))
                mapping->active.items[unit] = 0;
        if (mapping->is_found)
            continue;
        /* The gaps have gone with the library. */
        VECTOR_EACH (region, &mapping->regions)
            if (!region->is_in_gap)
                VECTOR_PUSH(&space->stub_memory.unused, *region);
        mapping_release(mapping);
        VECTOR_DROP(&space->mappings, mapping);
    }
    if (space->mappings.count == count)
        return false;
    code_cache_forget_blocks(supervisor, space);
    VECTOR_EACH (thread, &space->threads)
        TENANT_EACH (tenant, supervisor, ALL_TENANTS)
            tenant_process(tenant, (*thread)->process)->unloads++;
    return true;
}

/* A loader that is run by name has yet to map the program, whose probes must not miss its start. */
static uint32_t program_to_be_loaded(const struct module *module, const struct space *space)
{
    uint32_t found = PTAP_NONE;
    char *path = loader_command_program_of(space_task(space));
    struct binary *program = path ? binary_open(path, NULL) : NULL;
    for (uint32_t index = 0; program && index < module->about.object_count; index++)
        if (module->objects[index].executable &&
            binary_has_identity(program, module->objects[index].identity))
            found = index;
    binary_close(program);
    free(path);
    return found;
}

/* Where the program is run by naming its loader, /proc/PID/exe is not it. */
static void find_executable(const struct tenant *tenant, struct space *space, bool opens_files)
{
    uint32_t *executable = &space->tenancies[tenant->number].executable;
    bool has_program = false, has_loader = false;
    VECTOR_EACH (mapping, &space->mappings) {
        if (mapping->is_piece || !binary_is_executable(mapping->object->binary))
            continue;
        has_program = true;
        if (*executable == PTAP_NONE)
            *executable = mapping->object->matches[tenant->number].stands_for;
    }
    VECTOR_EACH (mapping, &space->mappings)
        has_loader |= !has_program && binary_is_loader(mapping->object->binary);
    if (has_loader && *executable == PTAP_NONE && opens_files)
        *executable = program_to_be_loaded(tenant->run.module, space);
}

void mappings_match(struct tenant *tenant, struct object *object)
{
    if (object->matches[tenant->number].is_made)
        return;
    object_introduce(object, tenant->tag, tenant->run.module,
                     match_with_module(&tenant->run, object->binary));
    if (object->is_vdso && object->hooks.count)
        facts_withhold_vdso(tenant->supervisor);
}

static void introduce(struct tenant *tenant, struct space *space, bool opens_files)
{
    VECTOR_EACH (mapping, &space->mappings)
        mappings_match(tenant, mapping->object);
    find_executable(tenant, space, opens_files);
    if (tenant->run.module->about.needs & MODULE_TABLE_NEEDS && space->kind != SPACE_ESCORTED &&
        space->mappings.count && space_could_matter(tenant, space))
        make_image(tenant, space, space_task(space));
    mappings_publish(tenant, space);
}

void mappings_introduce(struct tenant *tenant, struct space *space)
{
    introduce(tenant, space, true);
}

void mappings_publish(struct tenant *tenant, const struct space *space)
{
    const struct process *published = NULL;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->process != published && space->kind != SPACE_ESCORTED)
            publish(tenant, published = (*thread)->process);
}

static int compare_mappings(const void *left, const void *right)
{
    const struct mapping *first = left, *second = right;
    uint64_t one = first->bias + first->code.start, other = second->bias + second->code.start;
    return (one > other) - (one < other);
}

static bool has_same_objects(const struct loaded_map *old, const struct loaded_map *new)
{
    size_t at = 0;
    VECTOR_EACH (region, &new->regions) {
        if (!region_may_be_object(region))
            continue;
        while (at < old->regions.count && !region_may_be_object(&old->regions.items[at]))
            at++;
        if (at == old->regions.count)
            return false;
        const struct loaded_region *other = &old->regions.items[at++];
        if (other->start != region->start || other->offset != region->offset ||
            other->device != region->device || other->inode != region->inode)
            return false;
    }
    while (at < old->regions.count && !region_may_be_object(&old->regions.items[at]))
        at++;
    return at == old->regions.count;
}

/* False if the space has gone. */
static bool read_map(struct space *space, bool only_files, bool *is_same)
{
    pid_t task = space_task(space);
    struct loaded_map map = {0};
    bool is_there = task &&
                    ((only_files && loaded_map_read_files(task, &space->map, &map)) ||
                     loaded_map_read(task, &map, NULL)) &&
                    map.regions.count;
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
    struct follower follower = {supervisor, space, opens_files, false};
    space->map_changed = !opens_files;
    space->files_changed = false;
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_found = layout_stands(space, mapping);
    VECTOR_EACH (piece, &space->new_pieces)
        note_found(&follower, *piece);
    space->new_pieces.count = 0;
    /* A file with no name may be a copy of a file that has one, and stand in for its code. */
    VECTOR_EACH (region, &space->map.regions)
        if (!region->deleted)
            follow_file(&follower, region);
    VECTOR_EACH (region, &space->map.regions)
        follow_moved_code(&follower, region);
    VECTOR_EACH (region, &space->map.regions)
        if (region->deleted)
            follow_file(&follower, region);
    if (!forget_unloaded(supervisor, space) && !follower.has_changed)
        return false;
    VECTOR_SORT(&space->mappings, compare_mappings);
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        introduce(tenant, space, opens_files);
    return true;
}

bool mappings_refresh(struct supervisor *supervisor, struct space *space)
{
    bool is_same;
    return read_map(space, false, &is_same) && follow_map(supervisor, space, true);
}

void mappings_refresh_files(struct supervisor *supervisor, struct space *space)
{
    bool is_same;
    if (read_map(space, space->threads.count >= MANY_STACKS, &is_same))
        follow_map(supervisor, space, true);
}

bool mappings_confirm(struct supervisor *supervisor, struct space *space)
{
    bool is_same;
    if (!read_map(space, false, &is_same) || (is_same && !has_lost_pieces(space)))
        return false;
    follow_map(supervisor, space, false);
    return true;
}
