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

static bool reserve_for(struct injection *injection, struct space *space, struct mapping *mapping,
                        const struct changes *changes)
{
    size_t size = 0, count = 0;
    bool split = false;
    make_room(mapping);
    VECTOR_EACH (change, changes) {
        if (change->mapping != mapping || !change->plan || mapping->stubs.items[change->plan - 1])
            continue;
        size += plan_of(mapping, change->plan)->stub.length;
        count++;
        VECTOR_EACH (window, &plan_of(mapping, change->plan)->windows)
            split |= window->split;
    }
    if (split && !mapping->is_far)
        regions_add_both(injection, space, mapping, size, count);
    if (size && !regions_reserve(injection, space, mapping, size, count))
        return false;
    if (split && !mapping->is_far)
        regions_add_shadow(injection, space, mapping);
    return true;
}

bool patches_reserve(struct injection *injection, struct space *space,
                     const struct changes *changes)
{
    VECTOR_EACH (mapping, &space->mappings) {
        if (reserve_for(injection, space, mapping, changes) || !injection->thread ||
            !task_goes_on(injection->thread->process->pid))
            continue;
        say_warning(injection->supervisor,
                    mapping->is_far
                        ? "process %d has no room for the probes in %s: they will not fire"
                        : "process %d has no room for code within 2 GiB of %s: probes there are "
                          "reached by traps, which are slow",
                    space->owner, binary_path(mapping->object->binary));
        if (!mapping->is_far) {
            mapping->is_far = true;
            return false;
        }
    }
    return true;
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
    return window->kind == WINDOW_TRAP || (window->split && !shadow) ||
           !reaches(shadow ? shadow : jump_of(mapping, window), stub + window->stub_offset);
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

/* Whether `code` has the bytes of `version` wherever those differ from `other`. */
static bool has_version(const uint8_t *code, const uint8_t *version, const uint8_t *other,
                        size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (version[at] != other[at] && code[at] != version[at])
            return false;
    return true;
}

static bool is_drawn(const struct space *space, const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    size_t size = plan->end - plan->start, available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, plan->start, &available);
    if (!original || available < size)
        return false;
    uint8_t *expected = memory_allocate(2 * size), *found = expected + size;
    draw(mapping, number, memcpy(expected, original, size), plan->start);
    bool is_there = space_read(space, mapping->bias + plan->start, found, size) &&
                    memcmp(found, original, size) != 0 &&
                    has_version(found, expected, original, size);
    free(expected);
    return is_there;
}

bool patches_are_there(const struct space *space, const struct mapping *mapping)
{
    VECTOR_EACH (number, &mapping->active)
        if (*number && is_drawn(space, mapping, *number))
            return true;
    return false;
}

/* One set of changes on its way into a space. */
struct writer {
    struct supervisor *supervisor;
    struct space *space;
    struct canvas stubs, shadows, code;
};

static void write_stub(struct writer *writer, struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    if (!plan || !plan->windows.count || mapping->stubs.items[number - 1])
        return;
    uint64_t stub = regions_take(mapping, plan->stub.length);
    uint8_t *bytes = stub ? canvas_view(&writer->stubs, stub, plan->stub.length) : NULL;
    if (!bytes || !stub_link(plan, stub, mapping->bias,
                             (uint64_t)writer->supervisor->module->marks.enter, bytes))
        return;
    canvas_touch(&writer->stubs, stub, plan->stub.length);
    mapping->stubs.items[number - 1] = stub;
    locations_add(&mapping->stub_starts, stub, number);
}

static void write_shadow(struct writer *writer, const struct mapping *mapping, uint32_t number)
{
    uint64_t stub = mapping->stubs.items[number - 1];
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        uint8_t jump[JUMP_SIZE];
        if (!window->split || is_trap(mapping, window, stub))
            continue;
        stub_write_jump(jump, shadow_of(mapping, window), stub + window->stub_offset);
        canvas_write(&writer->shadows, shadow_of(mapping, window), jump, sizeof jump);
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
        const struct window *window =
            pc >= plan->start && pc < plan->end ? plan_window_at(plan, pc) : NULL;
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
    if (!has_version(code, from, to, size))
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
static bool rewrite(struct writer *writer, const struct change *change)
{
    const struct space *space = writer->space;
    const struct mapping *mapping = change->mapping;
    struct ptap_range extent = extent_of(space, change);
    uint32_t old = mapping->active.items[change->unit];
    size_t size = extent.end - extent.start, available = 0;
    const uint8_t *original = binary_bytes(mapping->object->binary, extent.start, &available);
    uint8_t *code = original && available >= size
                        ? canvas_view(&writer->code, mapping->bias + extent.start, size)
                        : NULL;
    if (!code)
        return false;
    uint8_t *before = memory_allocate(2 * size), *after = before + size;
    memcpy(before, original, size);
    memcpy(after, original, size);
    if (old)
        draw(mapping, old, before, extent.start);
    if (change->plan)
        draw(mapping, change->plan, after, extent.start);
    const struct hooked_unit *unit = &mapping->object->units.items[change->unit];
    for (size_t at = 0; space->has_leftovers && !old && at < size; at++)
        if (before[at] != after[at] || extent.start + at - unit->start < unit->end - unit->start)
            code[at] = before[at];
    bool done = carry_over(code, before, after, size);
    if (done && change->plan) {
        write_shadow(writer, mapping, change->plan);
        move_threads_in(writer->supervisor, space, mapping, change->plan);
    }
    if (done)
        canvas_touch(&writer->code, mapping->bias + extent.start, size);
    free(before);
    return done;
}

static void apply(struct writer *writer, struct change change)
{
    const struct space *space = writer->space;
    struct mapping *mapping = change.mapping;
    const struct plan *plan = plan_of(mapping, change.plan);
    const char *problem = NULL;
    if (plan && !plan->windows.count)
        change.plan = 0;
    else if (plan && (!mapping->stubs.items[change.plan - 1] || writer->stubs.has_failed))
        problem = "there is no room for its stub within reach";
    if (!problem && change.plan != mapping->active.items[change.unit] && !rewrite(writer, &change))
        problem = "its code is not what its file has";
    if (!problem || !change.plan)
        mapping->active.items[change.unit] = change.plan;
    struct binary_symbol symbol = {.name = "the code"};
    uint64_t start = mapping->object->units.items[change.unit].start;
    if (!problem || !change.plan || !task_goes_on(space->owner))
        return;
    binary_symbol_at(mapping->object->binary, start, &symbol);
    say_warning(writer->supervisor, "cannot probe %s at %#llx in %s: %s", symbol.name,
                (unsigned long long)start, binary_path(mapping->object->binary), problem);
}

static void write_all(struct supervisor *supervisor, struct space *space,
                      const struct changes *changes)
{
    struct writer writer = {supervisor,
                            space,
                            {.space = space},
                            {.space = space},
                            {.space = space, .first = &writer.shadows}};
    VECTOR_EACH (change, changes)
        write_stub(&writer, change->mapping, change->plan);
    canvas_finish(&writer.stubs);
    VECTOR_EACH (change, changes)
        apply(&writer, *change);
    canvas_finish(&writer.shadows);
    if (!canvas_finish(&writer.code) && task_goes_on(space->owner))
        say_warning(supervisor,
                    "the code of process %d cannot be written: probes there will not fire",
                    space->owner);
}

void patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes)
{
    move_threads_back(supervisor, space);
    write_all(supervisor, space, changes);
}

void patches_remove(struct supervisor *supervisor, struct space *space)
{
    struct changes changes = {0};
    VECTOR_EACH (mapping, &space->mappings)
        for (uint32_t unit = 0; unit < mapping->active.count; unit++)
            if (mapping->active.items[unit])
                VECTOR_PUSH(&changes, {mapping, unit, 0});
    write_all(supervisor, space, &changes);
    VECTOR_RELEASE(&changes);
}

void patches_wipe(struct space *space)
{
    struct canvas canvas = {.space = space};
    VECTOR_EACH (mapping, &space->mappings) {
        mapping->active.count = 0;
        VECTOR_EACH (unit, &mapping->object->units) {
            uint64_t start = mapping->bias + unit->start;
            size_t size = unit->end - unit->start, available = 0;
            const uint8_t *original =
                binary_bytes(mapping->object->binary, unit->start, &available);
            const uint8_t *code = available >= size ? canvas_view(&canvas, start, size) : NULL;
            if (original && code && memcmp(code, original, size) != 0)
                canvas_write(&canvas, start, original, size);
        }
    }
    canvas_finish(&canvas);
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
