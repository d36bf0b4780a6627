/* Writing jumps into a paused address space, and taking them out. The order leaves the program
   sound at every step, should the supervisor be killed: stubs, then threads, then the jumps. */
#include "runner/supervisor/parts.h"

#include <string.h>

static const struct plan *plan_of(const struct mapping *mapping, uint32_t number)
{
    return number ? mapping->object->plans.items[number - 1] : NULL;
}

static void make_room(struct mapping *mapping)
{
    while (mapping->active.count < mapping->object->units.count)
        VECTOR_PUSH(&mapping->active, 0);
    while (mapping->stubs.count < mapping->object->plans.count)
        VECTOR_PUSH(&mapping->stubs, 0);
}

void patches_reserve(struct injection *injection, struct space *space,
                     const struct changes *changes)
{
    VECTOR_EACH (mapping, &space->mappings) {
        size_t size = 0, count = 0;
        bool split = false;
        make_room(mapping);
        VECTOR_EACH (change, changes) {
            if (change->mapping != mapping || !change->plan ||
                mapping->stubs.items[change->plan - 1])
                continue;
            size += plan_of(mapping, change->plan)->stub.length;
            count++;
            VECTOR_EACH (window, &plan_of(mapping, change->plan)->windows)
                split |= window->split;
        }
        if (size && !regions_reserve(injection, space, mapping, size, count) && injection->thread)
            say_warning(injection->supervisor,
                        "process %d has no room for code within 2 GiB of %s: probes there will "
                        "not fire",
                        space->owner, binary_path(mapping->object->binary));
        else if (split)
            regions_add_shadow(injection, space, mapping);
    }
}

static uint64_t jump_of(const struct mapping *mapping, const struct window *window)
{
    return mapping->bias + (window->kind == WINDOW_HOP ? window->pad : window->start);
}

/* Where the window's second jump is, if it has one in the shadow. */
static uint64_t shadow_of(const struct mapping *mapping, const struct window *window)
{
    return window->split && mapping->shadow ? jump_of(mapping, window) + JUMP_SIZE + mapping->shadow
                                            : 0;
}

static bool reaches(uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - (from + JUMP_SIZE));
    return distance == (int32_t)distance;
}

static bool is_trap(const struct mapping *mapping, const struct window *window, uint64_t stub)
{
    uint64_t shadow = shadow_of(mapping, window);
    return window->kind == WINDOW_TRAP ||
           (window->split && !(shadow && reaches(shadow, stub + window->stub_offset)));
}

/* Draws the plan's windows over `code`, which is the object's from `base` on. */
static void draw(const struct mapping *mapping, uint32_t number, uint8_t *code, uint64_t base)
{
    uint64_t stub = mapping->stubs.items[number - 1];
    /* First, since a pad may lie in another window. */
    VECTOR_EACH (window, &plan_of(mapping, number)->windows)
        stub_write_traps(code + (window->start - base), window->size);
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        uint64_t jump = jump_of(mapping, window);
        if (is_trap(mapping, window, stub))
            continue;
        if (window->kind == WINDOW_HOP)
            stub_write_hop(code + (window->start - base), window->start, window->pad);
        stub_write_jump(code + (jump - mapping->bias - base), jump,
                        window->split ? shadow_of(mapping, window) : stub + window->stub_offset);
    }
}

static bool write_stub(const struct supervisor *supervisor, const struct space *space,
                       struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    if (mapping->stubs.items[number - 1])
        return true;
    uint64_t stub = regions_take(mapping, plan->stub.length);
    uint8_t *bytes = memory_allocate(plan->stub.length);
    if (stub &&
        stub_link(plan, stub, mapping->bias, (uint64_t)supervisor->module->marks.enter, bytes) &&
        space_write(space, stub, bytes, plan->stub.length))
        mapping->stubs.items[number - 1] = stub;
    free(bytes);
    return mapping->stubs.items[number - 1];
}

static void write_shadow(const struct space *space, const struct mapping *mapping, uint32_t number)
{
    uint64_t stub = mapping->stubs.items[number - 1];
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        uint8_t jump[JUMP_SIZE];
        if (!window->split || is_trap(mapping, window, stub))
            continue;
        stub_write_jump(jump, shadow_of(mapping, window), stub + window->stub_offset);
        space_write(space, shadow_of(mapping, window), jump, sizeof jump);
    }
}

static void move_threads_in(struct supervisor *supervisor, const struct space *space,
                            const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    VECTOR_EACH (thread, &space->threads) {
        if (!(*thread)->stopped)
            continue;
        const struct machine *machine = thread_machine(*thread);
        uint64_t pc = machine_pc(machine) - mapping->bias;
        const struct window *window = plan_window_at(plan, pc);
        const struct place *label = window && window->start != pc ? plan_label(plan, pc) : NULL;
        if (label) {
            machine_move(thread_change(*thread), mapping->stubs.items[number - 1] + label->offset,
                         machine_sp(machine));
            thread_settle(supervisor, *thread);
        }
    }
}

/* A second jump is about to be rewritten, so nothing may be waiting to run it. */
static void move_threads_back(struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (thread, &space->threads) {
        uint64_t window;
        if (!(*thread)->stopped)
            continue;
        if (patches_detour(space, machine_pc(thread_machine(*thread)), &window))
            machine_move(thread_change(*thread), window, machine_sp(thread_machine(*thread)));
        thread_settle(supervisor, *thread);
    }
}

/* Takes the bytes that differ between `from` and `to` into `code`, if it has `from` there. */
static bool carry_over(uint8_t *code, const uint8_t *from, const uint8_t *to, size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (from[at] != to[at] && code[at] != from[at])
            return false;
    for (size_t at = 0; at < size; at++)
        if (from[at] != to[at])
            code[at] = to[at];
    return true;
}

static struct ptap_range extent_of(const struct space *space, const struct change *change)
{
    const struct mapping *mapping = change->mapping;
    const struct hooked_unit *unit = &mapping->object->units.items[change->unit];
    const struct plan *plans[] = {plan_of(mapping, mapping->active.items[change->unit]),
                                  plan_of(mapping, change->plan)};
    struct ptap_range extent = {UINT64_MAX, 0};
    if (space->has_leftovers)
        extent = (struct ptap_range){unit->start, unit->end};
    for (size_t index = 0; index < COUNT_OF(plans); index++)
        if (plans[index]) {
            extent.start = plans[index]->start < extent.start ? plans[index]->start : extent.start;
            extent.end = plans[index]->end > extent.end ? plans[index]->end : extent.end;
        }
    return extent;
}

/* Only bytes that are what they should be are changed: the code may have been changed by its own
   program or by a kernel probe, or replaced. Where a killed ptap has been, the file decides. */
static bool rewrite(struct supervisor *supervisor, const struct space *space,
                    const struct change *change)
{
    const struct mapping *mapping = change->mapping;
    struct ptap_range extent = extent_of(space, change);
    uint32_t old = mapping->active.items[change->unit];
    size_t size = extent.end - extent.start, available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, extent.start, &available);
    if (!original || available < size)
        return false;
    uint8_t *code = memory_allocate(3 * size), *before = code + size, *after = before + size;
    memcpy(before, original, size);
    memcpy(after, original, size);
    if (old)
        draw(mapping, old, before, extent.start);
    if (change->plan)
        draw(mapping, change->plan, after, extent.start);
    bool done = space_read(space, mapping->bias + extent.start, code, size);
    const struct hooked_unit *unit = &mapping->object->units.items[change->unit];
    for (size_t at = 0; space->has_leftovers && !old && at < size; at++)
        if (before[at] != after[at] || extent.start + at - unit->start < unit->end - unit->start)
            code[at] = before[at];
    done = done && carry_over(code, before, after, size);
    if (done && change->plan) {
        write_shadow(space, mapping, change->plan);
        move_threads_in(supervisor, space, mapping, change->plan);
    }
    done = done && space_write(space, mapping->bias + extent.start, code, size);
    free(code);
    return done;
}

static void apply(struct supervisor *supervisor, const struct space *space, struct change change)
{
    struct mapping *mapping = change.mapping;
    const struct plan *plan = plan_of(mapping, change.plan);
    const char *problem = NULL;
    if (plan && !plan->windows.count)
        change.plan = 0;
    else if (plan && plan->moves_calls && space->shadow_stack)
        problem = "it needs a call moved, which a shadow stack does not allow";
    else if (plan && !write_stub(supervisor, space, mapping, change.plan))
        problem = "there is no room for its stub within reach";
    if (!problem && change.plan != mapping->active.items[change.unit] &&
        !rewrite(supervisor, space, &change))
        problem = "its code cannot be written, or is not what its file has";
    if (!problem || !change.plan)
        mapping->active.items[change.unit] = change.plan;
    struct binary_symbol symbol = {.name = "the code"};
    uint64_t start = mapping->object->units.items[change.unit].start;
    if (!problem || !change.plan || !task_live_thread(space->owner))
        return;
    binary_symbol_at(mapping->object->binary, start, &symbol);
    say_warning(supervisor, "cannot probe %s at %#llx in %s: %s", symbol.name,
                (unsigned long long)start, binary_path(mapping->object->binary), problem);
}

void patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes)
{
    move_threads_back(supervisor, space);
    VECTOR_EACH (change, changes)
        apply(supervisor, space, *change);
}

void patches_remove(struct supervisor *supervisor, struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        for (uint32_t unit = 0; unit < mapping->active.count; unit++)
            if (mapping->active.items[unit])
                apply(supervisor, space, (struct change){mapping, unit, 0});
}

void patches_report(struct supervisor *supervisor, const struct space *space,
                    const struct mapping *mapping)
{
    enum {
        ENTRIES,
        EXITS,
        GROUPS
    };
    static const char *const names[GROUPS] = {"entries and statements", "exits"};
    const struct object *object = mapping->object;
    size_t counts[GROUPS][WINDOW_TRAP + 1] = {{0}};
    uint64_t last[GROUPS] = {0};
    for (size_t unit = 0; unit < mapping->active.count; unit++) {
        uint32_t number = mapping->active.items[unit];
        const struct hook *hook = object->hooks.items + object->units.items[unit].first_hook;
        for (size_t left = number ? object->units.items[unit].hook_count : 0; left--; hook++) {
            const struct window *window = plan_window_at(plan_of(mapping, number), hook->address);
            int group = hook->kind >= PTAP_ACTION_TAIL ? EXITS : ENTRIES;
            if (!window || hook->site == PTAP_NONE || hook->address == last[group])
                continue;
            last[group] = hook->address;
            counts[group][is_trap(mapping, window, mapping->stubs.items[number - 1])
                              ? WINDOW_TRAP
                              : window->kind]++;
        }
    }
    for (int group = 0; group < GROUPS; group++)
        if (last[group])
            say_note(supervisor, "process %d: %s in %s: %zu by jump, %zu by hop, %zu by trap",
                     space->owner, names[group], binary_path(object->binary),
                     counts[group][WINDOW_JUMP], counts[group][WINDOW_HOP],
                     counts[group][WINDOW_TRAP]);
}
