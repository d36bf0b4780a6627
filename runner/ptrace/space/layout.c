/* A program may put other memory in the place of its code, as is done to get huge pages, and may
   map a piece of its code a second time, as V8 does with its builtins. */
#include "runner/ptrace/space/layout.h"

#include "runner/patch/mapping/drawing.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/records.h"

#include <string.h>

enum {
    SAMPLE_SIZE = 32,
};

static uint64_t code_between(const struct mapping *mapping, uint64_t start, uint64_t end)
{
    struct ptap_range part = mapping_part(mapping, start, end);
    return binary_code_between(mapping->object->binary, part.start, part.end);
}

bool layout_overlaps(const struct mapping *mapping, uint64_t start, uint64_t end)
{
    return code_between(mapping, start, end) > 0;
}

bool layout_has_own(const struct mapping *mapping, const struct loaded_region *region)
{
    return region->inode == mapping->object->inode &&
           loaded_fits(mapping->object->binary, mapping->bias, region);
}

static bool is_program(const struct space *space, const struct mapping *mapping)
{
    uint64_t bias;
    return loaded_program_bias(space_task(space), mapping->object->binary, &bias) &&
           bias == mapping->bias;
}

struct mapping layout_describe(const struct space *space, struct object *object, uint64_t bias)
{
    struct mapping mapping = {
        .object = object, .bias = bias, .code = {object->code_start, object->code_end}};
    struct ptap_range piece = {0};
    if (object->is_vdso)
        return mapping;
    VECTOR_EACH (region, &space->map.regions) {
        if (!layout_has_own(&mapping, region))
            continue;
        /* Only a file that has been loaded has more than its code in place. */
        if (!layout_overlaps(&mapping, region->start, region->end))
            return mapping;
        struct ptap_range part = mapping_part(&mapping, region->start, region->end);
        piece = (struct ptap_range){piece.end ? piece.start : part.start, part.end};
    }
    mapping.is_piece = piece.end && !is_program(space, &mapping);
    if (mapping.is_piece)
        mapping.code = piece;
    return mapping;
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

bool layout_is_all_patched(const struct space *space, const struct mapping *mapping)
{
    VECTOR_EACH (number, &mapping->active)
        if (*number && !is_drawn(space, mapping, *number))
            return false;
    return mapping->active.count;
}

static bool starts_as_its_file(const struct space *space, const struct mapping *mapping)
{
    uint8_t found[SAMPLE_SIZE];
    uint64_t size = mapping->code.end - mapping->code.start;
    size = size < sizeof found ? size : sizeof found;
    const uint8_t *original =
        BINARY_OBJECT(mapping->object->binary, mapping->code.start, size, uint8_t);
    return original && space_read(space, mapping->bias + mapping->code.start, found, size) &&
           memcmp(found, original, size) == 0;
}

/* While code is being moved, its place may be empty, or not even mapped. The copy that is about to
   arrive has the jumps, so their stubs must stay. */
static bool is_loaded_but_moved(const struct space *space, const struct mapping *mapping)
{
    uint64_t missing = code_between(mapping, 0, UINT64_MAX);
    bool has_own = false;
    VECTOR_EACH (region, &space->map.regions)
        if (layout_has_own(mapping, region)) {
            has_own = true;
            missing -= code_between(mapping, region->start, region->end);
        }
    return missing && (has_own || is_program(space, mapping));
}

/* Code keeps its stubs for as long as it jumps to them, though its file has been touched, or it is
   not executable for a moment. */
bool layout_stands(const struct space *space, const struct mapping *mapping)
{
    if (is_still_patched(space, mapping))
        return true;
    if (mapping->is_piece)
        return starts_as_its_file(space, mapping);
    return !mapping->object->is_vdso && is_loaded_but_moved(space, mapping);
}

bool region_is_commons(const struct loaded_region *region)
{
    return region && strcmp(region->path, "/memfd:ptap") == 0;
}

bool layout_is_in_commons(const struct supervisor *supervisor, const struct space *space,
                          uint64_t address)
{
    TENANT_EACH (tenant, supervisor, space->loaded ? ALL_TENANTS : 0) {
        const struct commons *commons = tenant->run.commons;
        if (space_has_commons(space, tenant) &&
            address - commons->base < commons->size + commons->private_size)
            return true;
    }
    return false;
}

static bool has_range(const struct region *region, uint64_t start, uint64_t end)
{
    return start >= region->start && end <= region->start + region->size;
}

bool layout_is_ptaps(const struct supervisor *supervisor, const struct space *space, uint64_t start,
                     uint64_t end)
{
    bool is_ptaps = layout_is_in_commons(supervisor, space, start);
    VECTOR_EACH (mapping, &space->mappings)
        VECTOR_EACH (own, &mapping->regions)
            is_ptaps |= has_range(own, start, end);
    VECTOR_EACH (own, &space->stub_memory.unused)
        is_ptaps |= has_range(own, start, end);
    return is_ptaps;
}

bool layout_may_hold_copy(const struct supervisor *supervisor, const struct space *space,
                          const struct loaded_region *region)
{
    return loaded_region_may_be_copy(region) && !region_is_commons(region) &&
           !layout_is_ptaps(supervisor, space, region->start, region->end);
}
