/* From an address in a target to what it means: a patched instruction, a second jump, a stub. */
#include "runner/supervisor/parts.h"

enum {
    /* How far from its unit a plan may change code: by a hop, or in the padding. */
    PLAN_REACH = 2 * HOP_REACH,
};

/* The plans that are applied within reach of a stretch of the object's code. Plans interleave where
   one has borrowed another's padding. */
struct neighbours {
    const struct mapping *mapping;
    uint64_t start, end;
    size_t left;
    uint32_t number; /* of the last one, as mapping->active has it */
};

static struct neighbours neighbours_of(const struct mapping *mapping, uint64_t address, size_t size)
{
    uint64_t start = address - mapping->bias;
    return (struct neighbours){
        mapping, start, start + size,
        COUNT_UP_TO(&mapping->object->unit_starts, address, start + size + PLAN_REACH), 0};
}

static const struct plan *next_neighbour(struct neighbours *neighbours)
{
    const struct mapping *mapping = neighbours->mapping;
    const struct object *object = mapping->object;
    while (neighbours->left) {
        uint32_t unit = object->unit_starts.items[--neighbours->left].number;
        if (object->units.items[unit].end + PLAN_REACH < neighbours->start)
            break;
        neighbours->number = unit < mapping->active.count ? mapping->active.items[unit] : 0;
        const struct plan *plan =
            neighbours->number ? object->plans.items[neighbours->number - 1] : NULL;
        if (plan && plan->start < neighbours->end && plan->end > neighbours->start)
            return plan;
    }
    return NULL;
}

static uint64_t find_in_stubs(const struct space *space, uint64_t address, bool wants_body)
{
    const struct mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return 0;
    struct neighbours neighbours = neighbours_of(mapping, address, 1);
    for (const struct plan *plan; (plan = next_neighbour(&neighbours));) {
        const struct place *place = plan_label(plan, neighbours.start);
        while (place && wants_body && !place->body)
            place++;
        if (place)
            return mapping->stubs.items[neighbours.number - 1] + place->offset;
    }
    return 0;
}

uint64_t patches_label(const struct space *space, uint64_t address)
{
    return find_in_stubs(space, address, false);
}

uint64_t patches_body(const struct space *space, uint64_t address)
{
    uint64_t body = find_in_stubs(space, address, true);
    return body ? body : address;
}

bool patches_is_within_window(const struct space *space, uint64_t address)
{
    const struct mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return false;
    struct neighbours neighbours = neighbours_of(mapping, address, 1);
    for (const struct plan *plan; (plan = next_neighbour(&neighbours));) {
        const struct window *window = plan_window_at(plan, neighbours.start);
        if (window && window->start != neighbours.start)
            return true;
    }
    return false;
}

void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t start = address - mapping->bias;
    size_t available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, start, &available);
    struct neighbours neighbours = neighbours_of(mapping, address, size);
    for (const struct plan *plan; original && (plan = next_neighbour(&neighbours));) {
        VECTOR_EACH (window, &plan->windows)
            for (size_t at = 0; at < size && at < available; at++)
                if (start + at - window->start < window->size ||
                    (window->kind == WINDOW_HOP && start + at - window->pad < JUMP_SIZE))
                    bytes[at] = original[at];
    }
}

static bool is_pad(const struct mapping *mapping, uint64_t address, uint64_t *start)
{
    struct neighbours neighbours = neighbours_of(mapping, address, 1);
    for (const struct plan *plan; (plan = next_neighbour(&neighbours));)
        VECTOR_EACH (window, &plan->windows)
            if (window->kind == WINDOW_HOP && window->pad == neighbours.start) {
                *start = mapping->bias + window->start;
                return true;
            }
    return false;
}

bool patches_detour(const struct space *space, uint64_t address, uint64_t *window)
{
    VECTOR_EACH (mapping, &space->mappings) {
        *window = address - mapping->shadow - JUMP_SIZE;
        if (mapping->shadow && *window - mapping->bias >= mapping->object->code_start &&
            *window - mapping->bias < mapping->object->code_end) {
            is_pad(mapping, *window, window);
            return true;
        }
    }
    const struct mapping *mapping = mapping_at(space, address);
    return mapping && is_pad(mapping, address, window);
}

static const struct place *place_in_stubs(const struct mapping *mapping, uint64_t address)
{
    size_t count = COUNT_UP_TO(&mapping->stub_starts, address, address);
    if (!count)
        return NULL;
    const struct located *stub = &mapping->stub_starts.items[count - 1];
    return places_find(&mapping->object->plans.items[stub->number - 1]->places,
                       address - stub->address);
}

bool patches_place(const struct space *space, uint64_t address, struct place *place)
{
    *place = (struct place){.kind = PLACE_BEFORE};
    if (patches_detour(space, address, &place->original))
        return true;
    VECTOR_EACH (mapping, &space->mappings) {
        const struct place *found = place_in_stubs(mapping, address);
        if (found) {
            *place = *found;
            place->original += mapping->bias;
            return true;
        }
    }
    return false;
}
