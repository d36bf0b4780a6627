/* Finding and joining an object's units, and keeping their plans. */
#include "runner/patch/object/units.h"

#include "runner/patch/plan/make.h"

uint32_t object_known_unit_at(const struct object *object, uint64_t address)
{
    size_t count = COUNT_UP_TO(&object->unit_starts, address, address);
    uint32_t number = count ? object->unit_starts.items[count - 1].number : PTAP_NONE;
    return count && address < object->units.items[number].part.end ? number : PTAP_NONE;
}

static uint32_t add_unit(struct object *object, struct unit_part part)
{
    uint32_t number = object->units.count;
    address_index_add(&object->unit_starts, part.start, number);
    VECTOR_PUSH(&object->units,
                {.part = part, .joined_to = number, .span = {part.start, part.end}});
    return number;
}

uint32_t object_unit_at(struct object *object, uint64_t address)
{
    const struct address_index *starts = &object->unit_starts;
    struct unit_part part;
    uint32_t number = object_known_unit_at(object, address);
    if (number != PTAP_NONE)
        return number;
    unit_find_part(object->binary, address, &part);
    size_t count = COUNT_UP_TO(starts, address, part.start);
    if (count && starts->items[count - 1].address == part.start)
        return starts->items[count - 1].number;
    uint64_t next = count < starts->count ? starts->items[count].address : UINT64_MAX;
    if (!part.known)
        part.end = unit_run_end(object->binary, address, next);
    /* A part that runs on past its description, as clone's first does, must leave another's alone.
     */
    else if (next > address && next < part.end)
        part.end = next;
    return add_unit(object, part);
}

void object_add_undescribed(struct object *object, struct ptap_range code)
{
    const struct address_index *starts = &object->unit_starts;
    for (uint64_t at = code.start, start, end; at < code.end; at = end) {
        uint32_t known = object_known_unit_at(object, at);
        size_t count = COUNT_UP_TO(starts, address, at);
        if (known != PTAP_NONE) {
            end = object->units.items[known].part.end;
        } else if (!binary_code_around(object->binary, at, &start, &end)) {
            end = binary_next_code(object->binary, at + 1);
            end = count < starts->count && starts->items[count].address < end
                      ? starts->items[count].address
                      : end;
            end = code.end < end ? code.end : end;
            add_unit(object, (struct unit_part){at, end, false});
        }
    }
}

uint32_t object_leader(const struct object *object, uint32_t unit)
{
    while (object->units.items[unit].joined_to != unit)
        unit = object->units.items[unit].joined_to;
    return unit;
}

void object_members(const struct object *object, uint32_t leader, numbers *members)
{
    const struct address_index *starts = &object->unit_starts;
    struct ptap_range span = object->units.items[leader].span;
    for (size_t at = COUNT_BELOW(starts, address, span.start);
         at < starts->count && starts->items[at].address <= span.end; at++)
        if (object_leader(object, starts->items[at].number) == leader)
            VECTOR_PUSH(members, starts->items[at].number);
}

static bool join_neighbour(struct object *object, uint32_t leader, bool is_above)
{
    struct ptap_range span = object->units.items[leader].span;
    uint32_t edge = object_known_unit_at(object, is_above ? span.end - 1 : span.start);
    struct unit_part part;
    if (edge == PTAP_NONE || !(is_above ? unit_next_part : unit_previous_part)(
                                 object->binary, object->units.items[edge].part, &part))
        return false;
    uint32_t other = object_leader(object, object_unit_at(object, part.start));
    struct hooked_unit *units = object->units.items;
    if (is_above ? units[other].span.start != part.start : units[other].span.end != part.end)
        return false;
    units[other].joined_to = leader;
    units[leader].span = is_above ? (struct ptap_range){span.start, units[other].span.end}
                                  : (struct ptap_range){units[other].span.start, span.end};
    VECTOR_PUSH(&object->changed_units, other);
    VECTOR_PUSH(&object->changed_units, leader);
    return true;
}

bool object_widen(struct object *object, uint32_t leader, uint64_t address)
{
    size_t before = object->changed_units.count;
    while (object->units.items[leader].span.end < address + WINDOW_NEIGHBOURHOOD &&
           join_neighbour(object, leader, true))
        continue;
    while (object->units.items[leader].span.start + WINDOW_NEIGHBOURHOOD > address &&
           join_neighbour(object, leader, false))
        continue;
    return object->changed_units.count > before;
}

bool object_forget_entrances(struct object *object, uint32_t leader, uint64_t time)
{
    if (!crossings_forget_seen(&object->crossings, object->units.items[leader].span, time))
        return false;
    VECTOR_PUSH(&object->changed_units, leader);
    return true;
}

/* NULL if the hook is not to be an inlay. One takes about a kilobyte, so a script with very many
   sites gets none. */
static const struct fast_path *fast_path_of(const struct module *primary, struct object *object,
                                            const struct hook *hook)
{
    enum {
        MOST_SITES = 1024
    };
    if (hook->tenant || hook->site == PTAP_NONE || hook_probes_calls(hook) ||
        primary->site_total > MOST_SITES)
        return NULL;
    uint64_t handler =
        hook->kind == PTAP_HOOK_ENTERED ? 0 : (uint64_t)primary->sites[hook->site].handler;
    size_t known = object->fast_paths.entries.count;
    void **path = table_slot_bytes(&object->fast_paths, &handler, sizeof handler);
    if (object->fast_paths.entries.count > known)
        *path = fast_path_find(primary, handler);
    return *path;
}

static struct plan *make_plan(const struct module *const *modules, struct object *object,
                              uint32_t leader, const struct hooks *hooks, enum plan_variant variant)
{
    numbers members = {0};
    VECTOR(struct unit_part) parts = {0};
    VECTOR(struct ptap_action) actions = {0};
    VECTOR(const struct fast_path *) paths = {0};
    object_members(object, leader, &members);
    VECTOR_EACH (member, &members)
        VECTOR_PUSH(&parts, object->units.items[*member].part);
    VECTOR_EACH (hook, hooks) {
        VECTOR_PUSH(&actions, hook_action(modules[hook_tenant(hook)], hook));
        VECTOR_PUSH(&paths, fast_path_of(*modules, object, hook));
    }
    struct plan *plan = plan_make(&(struct plan_request){
        variant, &object->padding, &object->crossings, parts.items, parts.count, hooks->items,
        actions.items, hooks->count, paths.items});
    VECTOR_RELEASE(&members);
    VECTOR_RELEASE(&parts);
    VECTOR_RELEASE(&actions);
    VECTOR_RELEASE(&paths);
    return plan;
}

uint32_t object_plan(const struct module *const *modules, struct object *object, uint32_t leader,
                     const struct hooks *hooks, enum plan_variant variant)
{
    struct ptap_range span = object->units.items[leader].span;
    uint64_t circumstances[] = {span.start, span.end, variant};
    struct text key = {0};
    text_add_bytes(&key, circumstances, sizeof circumstances);
    crossings_describe_seen(&object->crossings, span, &key);
    text_add_bytes(&key, hooks->items, hooks->count * sizeof *hooks->items);
    void **number = table_slot_bytes(&object->plan_numbers, key.bytes, key.length);
    text_release(&key);
    if (!*number) {
        numbers *dropped = &object->dropped_plans;
        uintptr_t index = dropped->count ? dropped->items[--dropped->count] : object->plans.count;
        if (index == object->plans.count)
            VECTOR_PUSH(&object->plans, NULL);
        object->plans.items[index] = make_plan(modules, object, leader, hooks, variant);
        *number = (void *)(index + 1);
    }
    return (uintptr_t)*number;
}

void object_drop_plans(struct object *object, tenant_set secondaries, const bool *is_kept)
{
    struct table kept = {0};
    TABLE_EACH (entry, &object->plan_numbers) {
        uintptr_t index = (uintptr_t)entry->value - 1;
        struct plan **plan = &object->plans.items[index];
        if (is_kept[index] || !((*plan)->secondaries & secondaries)) {
            *table_slot_bytes(&kept, entry->key, entry->key_size) = entry->value;
            continue;
        }
        plan_free(*plan);
        *plan = NULL;
        VECTOR_PUSH(&object->dropped_plans, index);
    }
    table_release(&object->plan_numbers);
    object->plan_numbers = kept;
}
