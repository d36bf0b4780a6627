/* From an address in a target to what it means: a patched instruction, a second jump, a stub. */
#include "runner/ptrace/patching/whereabouts.h"

#include "binary/elf/slack.h"
#include "runner/patch/mapping/shadows.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"

/* The plans that are applied within reach of a stretch of the object's code. Plans interleave where
   one has borrowed another's padding. */
struct neighbours {
    const struct mapping *mapping;
    uint64_t start, end;
    size_t left;
    uint32_t number; /* of the plan that was found last, as mapping->active has it */
};

static struct neighbours neighbours_of(const struct mapping *mapping, uint64_t address, size_t size)
{
    uint64_t start = address - mapping->bias;
    return (struct neighbours){
        mapping, start, start + size,
        COUNT_UP_TO(&mapping->object->unit_starts, address, start + size + WINDOW_REACH), 0};
}

static const struct plan *next_neighbour(struct neighbours *neighbours)
{
    const struct mapping *mapping = neighbours->mapping;
    const struct object *object = mapping->object;
    while (neighbours->left) {
        uint32_t unit = object->unit_starts.items[--neighbours->left].number;
        if (object->units.items[unit].part.end + WINDOW_REACH < neighbours->start)
            break;
        /* This space may not have caught up with the joining of units. */
        while (!active_plan(mapping, unit) && object->units.items[unit].joined_to != unit)
            unit = object->units.items[unit].joined_to;
        neighbours->number = active_plan(mapping, unit);
        const struct plan *plan = plan_of(mapping, neighbours->number);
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
        const struct origin *origin = plan_label(plan, neighbours.start);
        while (origin && wants_body && !origin->body)
            origin++;
        if (origin)
            return stub_of(mapping, neighbours.number)->address + origin->offset;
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

bool patches_hook_call(const struct space *space, uint64_t end, enum ptap_hook_kind kind)
{
    uint64_t start = end - PTAP_CALL_SIZE;
    const struct mapping *mapping = mapping_at(space, start);
    if (!mapping)
        return false;
    struct neighbours neighbours = neighbours_of(mapping, start - 1, PTAP_CALL_SIZE + 2);
    for (const struct plan *plan; (plan = next_neighbour(&neighbours));)
        VECTOR_EACH (hook, &plan->call_hooks)
            if (hook->kind == kind && hook->address == end - mapping->bias)
                return true;
    return false;
}

void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t start = address - mapping->bias;
    size_t available = 0;
    const uint8_t *original = binary_bytes_with_slack(mapping->object->binary, start, &available);
    struct neighbours neighbours = neighbours_of(mapping, address, size);
    for (const struct plan *plan; original && (plan = next_neighbour(&neighbours));) {
        VECTOR_EACH (window, &plan->windows) {
            struct ptap_range pieces[WINDOW_MOST_PIECES];
            for (size_t index = window_pieces(window, pieces); index-- > 0;)
                for (uint64_t at = pieces[index].start; at < pieces[index].end; at++)
                    if (at - start < size && at - start < available)
                        bytes[at - start] = original[at - start];
        }
    }
}

/* The window whose way to its stub passes `address`; or NULL. */
static const struct window *window_with_jump(const struct mapping *mapping, uint64_t address)
{
    struct neighbours neighbours = neighbours_of(mapping, address, 1);
    for (const struct plan *plan; (plan = next_neighbour(&neighbours));)
        VECTOR_EACH (window, &plan->windows)
            if (window_passes(window, neighbours.start))
                return window;
    return NULL;
}

static const struct window *window_with_relay(const struct mapping *mapping, uint64_t address)
{
    for (uint32_t number = 1; number <= mapping->stubs.count; number++) {
        uint64_t relays = stub_of(mapping, number)->relays;
        uint64_t index = (address - relays) / RELAY_SIZE;
        if (relays && index < plan_of(mapping, number)->windows.count)
            return &plan_of(mapping, number)->windows.items[index];
    }
    return NULL;
}

static const struct window *window_by_way_of(const struct mapping *mapping, uint64_t address)
{
    VECTOR_EACH (shadow, &mapping->shadows)
        if (address >= shadow->start && address < shadow->end)
            return window_with_jump(mapping, shadows_jump_to(shadow, address));
    if (address - mapping->bias - mapping->object->code_end < mapping->spare_code.count)
        return window_with_relay(mapping, address);
    const struct window *window =
        mapping_has(mapping, address) ? window_with_jump(mapping, address) : NULL;
    return window && window->kind == WINDOW_HOP ? window : NULL;
}

bool patches_detour(const struct space *space, uint64_t address, uint64_t *start)
{
    VECTOR_EACH (mapping, &space->mappings) {
        const struct window *window = window_by_way_of(mapping, address);
        if (window) {
            *start = mapping->bias + window->start;
            return true;
        }
    }
    return false;
}

uint32_t patches_stub_at(const struct mapping *mapping, uint64_t address)
{
    size_t count = COUNT_UP_TO(&mapping->stub_starts, address, address);
    const struct address_entry *stub = count ? &mapping->stub_starts.items[count - 1] : NULL;
    return stub && address - stub->address < plan_of(mapping, stub->number)->stub.length
               ? stub->number
               : 0;
}

static const struct origin *origin_in_stubs(const struct mapping *mapping, uint64_t address)
{
    uint32_t number = patches_stub_at(mapping, address);
    return number ? origins_find(&plan_of(mapping, number)->origins,
                                 address - stub_of(mapping, number)->address)
                  : NULL;
}

bool patches_origin(const struct space *space, uint64_t address, struct origin *origin)
{
    *origin = (struct origin){.kind = ORIGIN_BEFORE};
    if (patches_detour(space, address, &origin->original))
        return true;
    VECTOR_EACH (mapping, &space->mappings) {
        const struct origin *found = origin_in_stubs(mapping, address);
        if (found) {
            *origin = *found;
            origin->original += origin->base == ORIGIN_FIXED ? mapping->bias : 0;
            return true;
        }
    }
    return false;
}

bool patches_inlay(const struct space *space, uint64_t address, struct inlay_address *found)
{
    VECTOR_EACH (mapping, &space->mappings) {
        uint32_t number = patches_stub_at(mapping, address);
        if (!number)
            continue;
        const struct inlays *inlays = &plan_of(mapping, number)->inlays;
        uint64_t stub = stub_of(mapping, number)->address;
        size_t index = COUNT_BELOW(&inlays->places, offset, address - stub);
        if (index == inlays->places.count || inlays->places.items[index].offset != address - stub)
            return false;
        const struct inlay_place *place = &inlays->places.items[index];
        *found =
            (struct inlay_address){&inlays->all.items[place->inlay], place, stub, mapping->bias};
        return true;
    }
    return false;
}

void patches_pop(const struct space *space, const struct origin *origin, struct machine *machine)
{
    uint64_t sp = machine_sp(machine) + origin->stack, word;
    for (unsigned depth = sizeof word; depth <= origin->stack; depth += sizeof word) {
        int number = stub_register_below(depth);
        if (number >= 0 && space_read(space, sp - depth, &word, sizeof word))
            machine_set_register(machine, number, word);
    }
    machine_move(machine, origin->original, sp);
}
