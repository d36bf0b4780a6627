/* From an address in a target to what it means: a patched instruction, a second jump, a stub. */
#include "runner/supervisor/parts.h"

/* The plan `active`, as mapping->active has it, if it changes code near an address of the object's.
   Plans interleave where one has borrowed another's padding. */
static const struct plan *plan_near(const struct mapping *mapping, uint32_t active,
                                    uint64_t address)
{
    const struct plan *plan = active ? mapping->object->plans.items[active - 1] : NULL;
    return plan && address >= plan->start && address < plan->end ? plan : NULL;
}

static uint64_t find_in_stubs(const struct space *space, uint64_t address, bool wants_body)
{
    const struct mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return 0;
    VECTOR_EACH (active, &mapping->active) {
        const struct plan *plan = plan_near(mapping, *active, address - mapping->bias);
        const struct place *place = plan ? plan_label(plan, address - mapping->bias) : NULL;
        while (place && wants_body && !place->body)
            place++;
        if (place)
            return mapping->stubs.items[*active - 1] + place->offset;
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

void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t start = address - mapping->bias;
    size_t available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, start, &available);
    VECTOR_EACH (active, &mapping->active) {
        const struct plan *plan = *active ? mapping->object->plans.items[*active - 1] : NULL;
        if (!plan || !original || plan->end <= start || plan->start >= start + size)
            continue;
        VECTOR_EACH (window, &plan->windows)
            for (size_t at = 0; at < size && at < available; at++)
                if (start + at - window->start < window->size ||
                    (window->kind == WINDOW_HOP && start + at - window->pad < JUMP_SIZE))
                    bytes[at] = original[at];
    }
}

static bool is_pad(const struct mapping *mapping, uint64_t address, uint64_t *start)
{
    VECTOR_EACH (active, &mapping->active) {
        const struct plan *plan = plan_near(mapping, *active, address - mapping->bias);
        for (size_t index = 0; plan && index < plan->windows.count; index++) {
            const struct window *window = &plan->windows.items[index];
            if (window->kind == WINDOW_HOP && window->pad == address - mapping->bias) {
                *start = mapping->bias + window->start;
                return true;
            }
        }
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

static bool is_in_regions(const struct mapping *mapping, uint64_t address)
{
    VECTOR_EACH (region, &mapping->regions)
        if (address - region->start < region->used)
            return true;
    return false;
}

static const struct place *place_in_stubs(const struct mapping *mapping, uint64_t address)
{
    for (size_t number = 0; number < mapping->stubs.count; number++) {
        uint64_t stub = mapping->stubs.items[number];
        const struct plan *plan = mapping->object->plans.items[number];
        if (stub && address >= stub && address - stub < plan->stub.length)
            return places_find(&plan->places, address - stub);
    }
    return NULL;
}

bool patches_place(const struct space *space, uint64_t address, struct place *place)
{
    *place = (struct place){.kind = PLACE_BEFORE};
    if (patches_detour(space, address, &place->original))
        return true;
    VECTOR_EACH (mapping, &space->mappings) {
        const struct place *found =
            is_in_regions(mapping, address) ? place_in_stubs(mapping, address) : NULL;
        if (found) {
            *place = *found;
            place->original += mapping->bias;
            return true;
        }
    }
    return false;
}
