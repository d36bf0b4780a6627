/* Writing jumps into a paused address space, and taking them out. The order leaves the program
   sound at every step, should the supervisor be killed: stubs, then threads, then the jumps. */
#include "binary/slack.h"
#include "runner/supervisor/parts.h"

#include <string.h>

/* Draws the plan's windows over `code`, which is the object's from `base` on. */
static void draw(const struct mapping *mapping, uint32_t number, uint8_t *code, uint64_t base)
{
    /* First, since a pad may lie in another window. */
    VECTOR_EACH (window, &plan_of(mapping, number)->windows)
        stub_write_traps(code + (window->start - base), window->size);
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        uint64_t landing = stubs_landing(mapping, number, window), start = window->start;
        uint8_t hop[HOP_SIZE];
        if (!landing)
            continue;
        if (window->prefix)
            code[start++ - base] = window->prefix;
        if (window->stone)
            stub_write_hop(code + (window->stone - base), window->stone, window->pad);
        stub_write_hop(hop, start, window->stone ? window->stone : window->pad);
        if (window->kind == WINDOW_HOP)
            memcpy(code + (start - base), hop, window->size < HOP_SIZE ? window->size : HOP_SIZE);
        stub_write_jump(code + (window_jump(window) - base), mapping->bias + window_jump(window),
                        landing);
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
    const uint8_t *original =
        binary_bytes_with_slack(mapping->object->binary, plan->start, &available);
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
    struct canvas shadows, code;
    const struct change *stuck; /* one whose old jumps could not be taken out */
};

static void write_shadow(struct writer *writer, const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    VECTOR_EACH (window, &plan->windows) {
        uint64_t landing = stubs_landing(mapping, number, window);
        uint64_t goal = stub_of(mapping, number)->address + window->stub_offset;
        uint8_t jump[JUMP_SIZE];
        if (plan->is_far || !landing || landing == goal)
            continue;
        stub_write_jump(jump, landing, goal);
        canvas_write(&writer->shadows, landing, jump, sizeof jump);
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
            machine_move(thread_change(*thread), stub_of(mapping, number)->address + label->offset,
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

/* A thread may still be in the stub of an earlier plan, which leads back into what is now a window.
   One in the trampoline has the stub's address on top of its stack, or in its context. */
static void relink_stubs_in_use(const struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (thread, &space->threads) {
        if (!(*thread)->stopped || !(*thread)->context)
            continue;
        const struct machine *machine = thread_machine(*thread);
        uint64_t clues[4] = {machine_pc(machine), shared_thread(supervisor, *thread)->resume};
        if (module_has_code_at(supervisor->module, machine_pc(machine)))
            space_read(space, machine_sp(machine), clues + 2, 2 * sizeof *clues);
        for (size_t index = 0; index < COUNT_OF(clues); index++)
            VECTOR_EACH (mapping, &space->mappings) {
                uint32_t number = patches_stub_at(mapping, clues[index]);
                if (number)
                    stubs_relink(supervisor, space, mapping, number);
            }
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

static struct ptap_range extent_of(const struct change *change)
{
    const struct mapping *mapping = change->mapping;
    const struct plan *plans[] = {plan_of(mapping, mapping->active.items[change->unit]),
                                  plan_of(mapping, change->plan)};
    struct ptap_range extent = {UINT64_MAX, 0};
    for (size_t index = 0; index < COUNT_OF(plans); index++)
        if (plans[index]) {
            extent.start = plans[index]->start < extent.start ? plans[index]->start : extent.start;
            extent.end = plans[index]->end > extent.end ? plans[index]->end : extent.end;
        }
    return extent;
}

static bool has_windows(const struct plan *plan, const uint8_t *code, const uint8_t *expected,
                        uint64_t base)
{
    VECTOR_EACH (window, &plan->windows)
        if (memcmp(code + (window->start - base), expected + (window->start - base),
                   window_span(window)) != 0)
            return false;
    return true;
}

/* Only bytes that are what they should be are changed: the code may have been changed by its own
   program or by a kernel probe, or replaced. If it has been loaded afresh, there is nothing to take
   out. */
static bool rewrite(struct writer *writer, const struct change *change)
{
    const struct space *space = writer->space;
    const struct mapping *mapping = change->mapping;
    struct ptap_range extent = extent_of(change);
    uint32_t old = mapping->active.items[change->unit];
    size_t size = extent.end - extent.start, available = 0;
    const uint8_t *original =
        binary_bytes_with_slack(mapping->object->binary, extent.start, &available);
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
    if (old && has_version(code, original, before, size))
        memcpy(before, original, size);
    if (change->plan)
        draw(mapping, change->plan, after, extent.start);
    bool done = (!change->plan ||
                 has_windows(plan_of(mapping, change->plan), code, before, extent.start)) &&
                carry_over(code, before, after, size);
    if (done && change->plan) {
        write_shadow(writer, mapping, change->plan);
        move_threads_in(writer->supervisor, space, mapping, change->plan);
    }
    if (done)
        canvas_touch(&writer->code, mapping->bias + extent.start, size);
    free(before);
    return done;
}

static char *describe_place(const struct change *change)
{
    const struct object *object = change->mapping->object;
    struct binary_symbol symbol = {.name = "the code"};
    uint64_t start = object->units.items[change->unit].part.start;
    binary_symbol_at(object->binary, start, &symbol);
    return memory_format("%s at %#llx in %s", symbol.name, (unsigned long long)start,
                         binary_path(object->binary));
}

static void apply(struct writer *writer, const struct change *change)
{
    uint32_t *active = &change->mapping->active.items[change->unit];
    if (change->plan == *active || rewrite(writer, change)) {
        *active = change->plan;
    } else if (!change->plan) {
        writer->stuck = change;
    } else if (task_goes_on(writer->space->owner)) {
        char *place = describe_place(change);
        say_warning(writer->supervisor, "cannot probe %s: its code is not what its file has",
                    place);
        free(place);
    }
}

/* What is taken out goes first, since a unit that has been joined to another gives way to it. */
static bool write_all(struct writer *writer, const struct changes *changes)
{
    writer->shadows = (struct canvas){.space = writer->space};
    writer->code = (struct canvas){.space = writer->space, .first = &writer->shadows};
    VECTOR_EACH (change, changes)
        if (!change->plan)
            apply(writer, change);
    VECTOR_EACH (change, changes)
        if (change->plan)
            apply(writer, change);
    bool has_shadows = canvas_finish(&writer->shadows);
    return canvas_finish(&writer->code) && has_shadows;
}

bool patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes)
{
    move_threads_back(supervisor, space);
    bool is_written =
        write_all(&(struct writer){.supervisor = supervisor, .space = space}, changes);
    relink_stubs_in_use(supervisor, space);
    VECTOR_EACH (change, changes)
        if (change->plan && stub_of(change->mapping, change->plan)->is_relinked)
            stubs_relink(supervisor, space, change->mapping, change->plan);
    return is_written;
}

bool patches_remove(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    struct writer writer = {.supervisor = supervisor, .space = space};
    struct changes changes = {0};
    numbers former = {0};
    VECTOR_EACH (mapping, &space->mappings)
        for (uint32_t unit = 0; unit < mapping->active.count; unit++)
            if (mapping->active.items[unit]) {
                VECTOR_PUSH(&changes, {mapping, unit, 0});
                VECTOR_PUSH(&former, mapping->active.items[unit]);
            }
    bool is_written = write_all(&writer, &changes);
    for (size_t index = 0; !is_written && index < changes.count; index++)
        changes.items[index].mapping->active.items[changes.items[index].unit] = former.items[index];
    char *place = writer.stuck ? describe_place(writer.stuck) : NULL;
    bool is_done = !is_written ? fail(failure, "its memory cannot be written")
                   : place     ? fail(failure, "something else has changed %s", place)
                               : true;
    free(place);
    VECTOR_RELEASE(&changes);
    VECTOR_RELEASE(&former);
    return is_done;
}

void patches_restore(struct canvas *canvas, const struct mapping *mapping, struct ptap_range range)
{
    uint64_t start = mapping->bias + range.start;
    size_t size = range.end - range.start, available = 0;
    const uint8_t *original =
        binary_bytes_with_slack(mapping->object->binary, range.start, &available);
    const uint8_t *code = size && available >= size ? canvas_view(canvas, start, size) : NULL;
    if (original && code && memcmp(code, original, size) != 0)
        canvas_write(canvas, start, original, size);
}

void patches_wipe(struct space *space)
{
    struct canvas canvas = {.space = space};
    VECTOR_EACH (mapping, &space->mappings) {
        mapping->active.count = 0;
        VECTOR_EACH (plan, &mapping->object->plans)
            if ((*plan)->start >= mapping->code.start && (*plan)->end <= mapping->code.end)
                patches_restore(&canvas, mapping,
                                (struct ptap_range){(*plan)->start, (*plan)->end});
    }
    canvas_finish(&canvas);
}
