/* Putting stubs into an address space, and giving each window a way to its own. A jump goes
   straight there if it covers only one instruction, and otherwise by way of a shadow. If there is
   no room for a shadow it goes straight there all the same, unless some ways into the window may be
   unknown. With no free address within its reach at all, it goes to a relay in the unused end of
   the code's last page. */
#include "runner/ptrace/patching/stubs.h"

#include "runner/patch/mapping/drawing.h"
#include "runner/patch/mapping/explain.h"
#include "runner/patch/mapping/holes.h"
#include "runner/patch/mapping/shadows.h"
#include "runner/patch/object/units.h"
#include "runner/patch/plan/jumps.h"
#include "runner/patch/plan/stub.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/patching/journal.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/audience.h"

#include <inttypes.h>
#include <string.h>

enum {
    STUB_ALIGNMENT = CANVAS_LONGEST_GAP,
    SPARE_STUB_ROOM = 64 * 1024,
    SEARCH_INTERVAL = 1 << 20, /* of code, between two vain searches for a shadow */
    INJECTION_ROOM = 256,      /* at the very end of the code's last page */
};

struct installer {
    struct injection *injection;
    struct space *space;
    struct holes holes;
    struct canvas canvas;
    struct mapping *mapping;
    /* The fields below are for that mapping. */
    tenant_set secondaries;    /* of the plan that is being installed */
    struct ptap_range reached; /* by that plan's stub */
    size_t left;               /* the bytes still to be given room */
    size_t too_large;          /* a size for which there is no room within reach; or 0 */
    /* By guards: the last jump for which no shadow was found. */
    uint64_t lacks_shadow[WINDOW_ALL_GUARDS + 1];
};

static size_t room_for(size_t stub_size)
{
    return sizeof(struct journal_entry) +
           ((stub_size + STUB_ALIGNMENT - 1) & -(size_t)STUB_ALIGNMENT);
}

static size_t region_size_for(size_t size)
{
    return (sizeof(struct journal_heading) + size + IN_PAGE) & ~IN_PAGE;
}

static bool add_region(struct installer *installer, struct region region)
{
    const struct commons *commons = installer->injection->supervisor->commons;
    if (!regions_map(installer->injection, installer->space, installer->mapping, region))
        return false;
    struct region *added = &VECTOR_LAST(&installer->mapping->regions);
    struct journal_heading heading = {
        JOURNAL_MAGIC,
        added->start + added->used,
        {added->start, added->start + added->size},
        {commons->base, commons->base + commons->size + commons->private_size}};
    canvas_fill(&installer->canvas, heading.address, &heading, sizeof heading);
    added->used += sizeof heading;
    return true;
}

static void note_shadow(struct installer *installer, struct shadow shadow)
{
    VECTOR_PUSH(&installer->mapping->shadows, shadow);
    say_detail(logging_run(installer->injection->supervisor),
               "process %d: shadow %#" PRIx64 "-%#" PRIx64 " is mapped for %s, with guards %#x",
               installer->space->owner, shadow.start, shadow.end,
               binary_path(installer->mapping->object->binary), shadow.guards);
}

static bool add_shadow(struct installer *installer, const struct shadow_need *need)
{
    struct shadow shadow;
    if (!shadows_find(&installer->holes, installer->mapping, need, &shadow))
        return false;
    uint64_t size = shadow.end - shadow.start;
    if (!regions_map(installer->injection, installer->space, installer->mapping,
                     (struct region){shadow.start, size, .used = size}))
        return false;
    note_shadow(installer, shadow);
    return true;
}

/* Where it can, one system call maps the first stubs and the shadow, for a shorter pause. */
static void add_with_shadow(struct installer *installer)
{
    struct mapping *mapping = installer->mapping;
    struct shadow shadow = shadows_best(mapping);
    struct region region = {.start = shadow.start, .used = shadow.end - shadow.start};
    region.size = region.used + region_size_for(installer->left + SPARE_STUB_ROOM);
    if (mapping->bias + mapping->object->end - region.start < STUB_REACH &&
        holes_have(&installer->holes, region.start, region.size) && add_region(installer, region))
        note_shadow(installer, shadow);
}

/* Maps room for all the stubs that are left, and as much again as the mapping has; or else the most
   that some hole has, which must be at least `size`. */
static bool add_room(struct installer *installer, size_t size, bool is_far)
{
    size_t wanted = installer->left + SPARE_STUB_ROOM;
    VECTOR_EACH (region, &installer->mapping->regions)
        wanted += region->used < region->size && region->secondaries == installer->secondaries
                      ? region->size
                      : 0;
    for (;; wanted /= 2) {
        struct region region = {.size = region_size_for(wanted > size ? wanted : size),
                                .secondaries = installer->secondaries};
        region.start = is_far ? 0
                              : holes_choose(&installer->holes, installer->mapping,
                                             installer->reached, region.size);
        if (STUB_USES_GAPS && !is_far && !region.start) {
            region.start = holes_choose_gap(&installer->holes, installer->mapping,
                                            installer->reached, region.size);
            region.is_in_gap = true;
        }
        if ((is_far || region.start) && add_region(installer, region))
            return true;
        if (region.size == region_size_for(size))
            return false;
    }
}

static bool is_near(struct ptap_range reached, const struct region *region)
{
    return region->start + region->used + STUB_REACH >= reached.end &&
           region->start + region->size <= reached.start + STUB_REACH;
}

static struct region *region_with_room(struct installer *installer, size_t size, bool is_far)
{
    VECTOR_EACH (region, &installer->mapping->regions)
        if (region->secondaries == installer->secondaries && region->size - region->used >= size &&
            (is_far || is_near(installer->reached, region)))
            return region;
    if (STUB_REACHES_DATA && !is_far && installer->too_large &&
        region_size_for(size) >= installer->too_large)
        return NULL;
    if (add_room(installer, size, is_far))
        return &VECTOR_LAST(&installer->mapping->regions);
    installer->too_large = region_size_for(size);
    return NULL;
}

/* Returns the address after the entry, or 0 if there is no room. */
static uint64_t add_entry(struct installer *installer, struct journal_entry entry, bool is_far)
{
    struct region *region = region_with_room(installer, entry.size, is_far);
    if (!region)
        return 0;
    uint64_t address = region->start + region->used;
    region->used += entry.size;
    canvas_fill(&installer->canvas, address, &entry, sizeof entry);
    return address + sizeof entry;
}

/* Puts in the journal a range that stays mapped for as long as those secondaries do. */
static void record_memory(struct installer *installer, struct ptap_range range,
                          tenant_set secondaries)
{
    tenant_set former = installer->secondaries;
    installer->secondaries = secondaries;
    add_entry(installer, (struct journal_entry){room_for(0), JOURNAL_MEMORY, range}, true);
    installer->secondaries = former;
}

/* Tracing needs guards too, since the code cache goes on in the program's code at addresses that it
   has learnt earlier. */
static bool needs_guards(const struct supervisor *supervisor, const struct plan *plan)
{
    bool has_guards = false;
    VECTOR_EACH (window, &plan->windows)
        has_guards |= window->guards != 0;
    return has_guards && (plan->needs_guards || supervisor->tracing_tenant);
}

/* False if a window that needs a shadow has none. */
static bool add_shadows(struct installer *installer, const struct plan *plan, struct stub *stub)
{
    struct mapping *mapping = installer->mapping;
    bool has_all = true, is_needed = needs_guards(installer->injection->supervisor, plan);
    VECTOR_EACH (window, &plan->windows) {
        struct shadow_need need = shadows_need_of(mapping, stub, window);
        if (!window->guards || shadows_landing(mapping, mapping->shadows.count, &need))
            continue;
        uint64_t *lacked = &installer->lacks_shadow[window->guards];
        bool is_worth_trying = is_needed || need.jump - *lacked > SEARCH_INTERVAL;
        if (!is_worth_trying || !add_shadow(installer, &need)) {
            *lacked = is_worth_trying ? need.jump : *lacked;
            has_all = false;
            continue;
        }
        const struct shadow *added = &VECTOR_LAST(&mapping->shadows);
        record_memory(installer, (struct ptap_range){added->start, added->end}, 0);
    }
    stub->shadow_count = mapping->shadows.count;
    return has_all || !is_needed;
}

static uint64_t first_relay(const struct mapping *mapping)
{
    return mapping->bias + mapping->object->code_end;
}

static bool add_relays(struct installer *installer, const struct plan *plan, struct stub *stub)
{
    struct mapping *mapping = installer->mapping;
    size_t size = plan->windows.count * RELAY_SIZE, used = mapping->spare_code.count;
    uint64_t address = first_relay(mapping) + used;
    uint8_t *bytes = mapping_spare_code(mapping, used + size + INJECTION_ROOM)
                         ? canvas_view(&installer->canvas, address, size)
                         : NULL;
    if (!bytes)
        return false;
    for (size_t at = 0; at < size; at++)
        VECTOR_PUSH(&mapping->spare_code, bytes[at]);
    for (size_t index = 0; index < plan->windows.count; index++)
        jump_write_relay(bytes + index * RELAY_SIZE,
                         stub->address + plan->windows.items[index].stub_offset);
    canvas_touch(&installer->canvas, address, size);
    stub->relays = address;
    return true;
}

static bool add_ways(struct installer *installer, const struct plan *plan, struct stub *stub)
{
    struct supervisor *supervisor = installer->injection->supervisor;
    if (!plan->is_far)
        return add_shadows(installer, plan, stub);
    if (!planning_allows_traps(supervisor, space_tenants(installer->space)))
        return !needs_guards(supervisor, plan) && add_relays(installer, plan, stub);
    say_in(supervisor, installer->space, say_warning,
           "process %d has no room for code within " JUMP_REACH_IN_WORDS
           " of %s: probes there are reached by "
           "traps, which are slow",
           installer->space->owner, binary_path(installer->mapping->object->binary));
    return true;
}

static bool write_stub(const struct supervisor *supervisor, struct canvas *canvas,
                       const struct mapping *mapping, uint32_t number, struct stub_linking linking)
{
    const struct plan *plan = plan_of(mapping, number);
    linking.stub = stub_of(mapping, number)->address;
    linking.bias = mapping->bias;
    linking.trampoline = (uint64_t)supervisor->module->marks.enter;
    uint8_t *bytes = memory_allocate(plan->stub.length);
    bool is_linked = stub_link(plan, &linking, bytes);
    if (is_linked)
        canvas_fill(canvas, linking.stub, bytes, plan->stub.length);
    free(bytes);
    return is_linked;
}

static size_t room_for_record(const struct journal_pieces *pieces)
{
    return room_for(pieces->count * sizeof *pieces->items);
}

/* The room for a plan's stub, and for its record in the journal. */
static size_t room_for_plan(const struct plan *plan)
{
    struct journal_pieces pieces = {0};
    journal_cut_pieces(plan, NULL, &pieces);
    size_t size = room_for(plan->stub.length) + room_for_record(&pieces);
    VECTOR_RELEASE(&pieces);
    return size;
}

/* Puts in the journal what the plan is going to write. */
static bool add_record(struct installer *installer, uint32_t number)
{
    struct drawing drawing;
    struct journal_pieces pieces = {0};
    if (!drawing_make(installer->mapping, number, &drawing))
        return false;
    journal_cut_pieces(plan_of(installer->mapping, number), drawing.patched, &pieces);
    struct journal_entry entry = {
        room_for_record(&pieces), JOURNAL_CODE, {drawing.address, drawing.address + drawing.size}};
    uint64_t address = add_entry(installer, entry, true);
    if (address)
        canvas_fill(&installer->canvas, address, pieces.items, pieces.count * sizeof *pieces.items);
    VECTOR_RELEASE(&pieces);
    free(drawing.patched);
    return address;
}

/* Returns NULL, or why the plan's stub cannot be used. */
static const char *try_to_install(struct installer *installer, uint32_t number)
{
    const struct plan *plan = plan_of(installer->mapping, number);
    struct stub *stub = stub_of(installer->mapping, number);
    struct journal_entry entry = {.size = room_for(plan->stub.length), .kind = JOURNAL_STUB};
    stub->address = add_entry(installer, entry, plan->is_far);
    if (!stub->address)
        return "there is no room for its stub";
    if (!write_stub(installer->injection->supervisor, &installer->canvas, installer->mapping,
                    number, (struct stub_linking){0}))
        return "its stub cannot reach the code";
    if (!add_ways(installer, plan, stub))
        return plan->is_far ? "it cannot have relays" : "there is no room for a shadow";
    return add_record(installer, number) ? NULL : "it cannot be put in the journal";
}

static bool install(struct installer *installer, const struct change *change)
{
    struct mapping *mapping = installer->mapping;
    struct stub *stub = stub_of(mapping, change->plan);
    const struct plan *plan = plan_of(mapping, change->plan);
    installer->secondaries = plan->secondaries;
    installer->reached = (struct ptap_range){
        mapping->bias + (STUB_REACHES_DATA ? mapping->object->start : plan->start),
        mapping->bias + (STUB_REACHES_DATA ? mapping->object->end : plan->end)};
    const char *obstacle = try_to_install(installer, change->plan);
    stub->is_hopeless = obstacle != NULL;
    installer->left -= room_for_plan(plan);
    if (obstacle)
        explain(logging_run(installer->injection->supervisor), installer->space->owner,
                mapping->object, change->unit, "needs another plan: %s", obstacle);
    else
        address_index_add(&mapping->stub_starts, stub->address, change->plan);
    return !obstacle;
}

static bool is_missing(const struct mapping *mapping, const struct change *change)
{
    return change->mapping == mapping && change->plan && !stub_of(mapping, change->plan)->address &&
           !stub_of(mapping, change->plan)->is_hopeless;
}

static bool install_all(struct installer *installer, const struct changes *changes)
{
    struct mapping *mapping = installer->mapping;
    bool has_guards = false, is_done = true;
    while (mapping->active.count < mapping->object->units.count)
        VECTOR_PUSH(&mapping->active, 0);
    while (mapping->stubs.count < mapping->object->plans.count)
        VECTOR_PUSH(&mapping->stubs, {0});
    VECTOR_EACH (change, changes)
        if (is_missing(mapping, change)) {
            installer->left += room_for_plan(plan_of(mapping, change->plan));
            VECTOR_EACH (window, &plan_of(mapping, change->plan)->windows)
                has_guards |= window->guards != 0;
        }
    if (has_guards && !mapping->shadows.count && !mapping->stub_starts.count)
        add_with_shadow(installer);
    /* There are few relays, and what ptap cannot do without gets them first. */
    VECTOR_EACH (change, changes)
        if (is_missing(mapping, change) && plan_of(mapping, change->plan)->is_far &&
            plan_of(mapping, change->plan)->is_vital)
            is_done &= install(installer, change);
    if (!is_done)
        return false;
    VECTOR_EACH (change, changes)
        if (is_missing(mapping, change))
            is_done &= install(installer, change);
    return is_done;
}

enum installing stubs_install(struct injection *injection, struct space *space,
                              const struct changes *changes)
{
    bool is_done = true, is_written = true;
    VECTOR_EACH (mapping, &space->mappings) {
        struct installer installer = {.injection = injection,
                                      .space = space,
                                      .holes = {&space->map, space->owner},
                                      .canvas.space = space,
                                      .mapping = mapping};
        is_done &= install_all(&installer, changes);
        is_written &= canvas_finish(&installer.canvas);
    }
    return !is_written || !injection->thread ? INSTALLING_FAILED
           : is_done                         ? INSTALLING_DONE
                                             : INSTALLING_NEEDS_PLANS;
}

void stubs_record_commons(struct injection *injection, struct space *space,
                          const struct tenant *secondary)
{
    const struct commons *commons = secondary->run.commons;
    struct mapping *lasting = space->mappings.items;
    VECTOR_EACH (mapping, &space->mappings)
        if (!mapping->is_piece && binary_is_executable(mapping->object->binary))
            lasting = mapping;
    if (!lasting || !space->mappings.count)
        return;
    struct installer installer = {injection, space, .canvas.space = space, .mapping = lasting};
    record_memory(
        &installer,
        (struct ptap_range){commons->base, commons->base + commons->size + commons->private_size},
        secondary->bit);
    canvas_finish(&installer.canvas);
}

bool stubs_are_active(const struct mapping *mapping, tenant_set secondary)
{
    VECTOR_EACH (number, &mapping->active)
        if (*number && plan_of(mapping, *number)->secondaries & secondary)
            return true;
    return false;
}

void stubs_forget(struct space *space, struct mapping *mapping, tenant_set secondary, bool unmaps)
{
    size_t kept = 0;
    VECTOR_EACH (start, &mapping->stub_starts)
        if (!(plan_of(mapping, start->number)->secondaries & secondary))
            mapping->stub_starts.items[kept++] = *start;
    mapping->stub_starts.count = kept;
    for (uint32_t number = 1; number <= mapping->stubs.count; number++)
        if (plan_of(mapping, number) && plan_of(mapping, number)->secondaries & secondary)
            *stub_of(mapping, number) = (struct stub){0};
    kept = 0;
    VECTOR_EACH (region, &mapping->regions) {
        if (region->secondaries & secondary && unmaps) {
            VECTOR_PUSH(&space->stub_memory.unused, *region);
            continue;
        }
        if (region->secondaries & secondary)
            *region =
                (struct region){region->start, region->size, region->size, 0, region->is_in_gap};
        mapping->regions.items[kept++] = *region;
    }
    mapping->regions.count = kept;
}

void stubs_abandon(struct space *space, struct mapping *mapping)
{
    VECTOR_EACH (region, &mapping->regions)
        VECTOR_PUSH(&space->stub_memory.unused, *region);
    mapping->regions.count = mapping->shadows.count = mapping->active.count = 0;
    mapping->stubs.count = mapping->stub_starts.count = 0;
    mapping->is_unsettled = true;
}

static uint64_t way_to(const void *space, uint64_t address)
{
    uint64_t label = patches_is_within_window(space, address) ? patches_label(space, address) : 0;
    return label ? label : address;
}

void stubs_relink(const struct supervisor *supervisor, const struct space *space,
                  const struct mapping *mapping, uint32_t number)
{
    bool leads_in = false;
    VECTOR_EACH (link, &plan_of(mapping, number)->links)
        leads_in |= link->is_exit && patches_is_within_window(space, mapping->bias + link->value);
    if (!leads_in && !stub_of(mapping, number)->is_relinked)
        return;
    struct canvas canvas = {.space = space};
    write_stub(supervisor, &canvas, mapping, number,
               (struct stub_linking){.way_to = way_to, .data = space});
    canvas_finish(&canvas);
    stub_of(mapping, number)->is_relinked = leads_in;
}

void stubs_remove_relays(const struct space *space, const struct mapping *mapping)
{
    if (mapping->spare_code.count)
        space_write(space, first_relay(mapping), mapping->spare_code.items,
                    mapping->spare_code.count);
}
