/* An instruction that always makes the same call gets hooks only if a probe selects that call. The
   hook for an entry also opens the call, so it is there even if only the return is wanted. */
#include "runner/ptrace/patching/call_hooks.h"

#include "runner/patch/object/calls.h"
#include "runner/patch/object/units.h"
#include "runner/ptrace/space/scopes.h"

#include <string.h>

static void select_site(struct call_selection *selection, const struct ptap_site *site)
{
    uint8_t side = 1U << (site->kind == PTAP_SITE_SYSCALL ? PTAP_CALL_ENTRY : PTAP_CALL_RETURN);
    selection->of_any |= side;
    if (site->flags & PTAP_SITE_ONE_CALL)
        selection->by_number[ptap_call_place(site->parameter)] |= side;
    else
        selection->of_all |= side;
}

void call_hooks_select(const struct supervisor *supervisor, struct space *space)
{
    struct call_selection selection = {0};
    TENANT_EACH (tenant, supervisor,
                 space_hooks_calls(supervisor, space) ? syscalls_are_armed(supervisor, space) : 0) {
        const struct module *module = tenant->run.module;
        for (uint32_t index = 0; index < module->about.site_count && !tenant->run.failed; index++)
            if (MODULE_KIND(module->sites[index].kind) & MODULE_SYSCALL_KINDS &&
                site_is_wanted(tenant, space, index))
                select_site(&selection, &module->sites[index]);
    }
    if (memcmp(&selection, &space->calls.selection, sizeof selection) == 0)
        return;
    space->calls.selection = selection;
    VECTOR_EACH (mapping, &space->mappings)
        mapping->is_unsettled = true;
}

/* A bit for each side that some probe wants. */
static unsigned sides_of(const struct space *space, const struct call_place *place)
{
    const struct call_selection *selection = &space->calls.selection;
    return place->number < 0 ? selection->of_any
                             : selection->of_all | selection->by_number[place->number];
}

static bool concerns_code(const struct call_place *place)
{
    return place->number < 0 || ptap_call_concerns_code(place->number);
}

static bool follows_loader(const struct object *object, const struct call_place *place)
{
    return object->is_only_loader && (concerns_code(place) || ptap_call_closes(place->number));
}

static bool has_entry_hook(const struct space *space, const struct object *object,
                           const struct call_place *place)
{
    return place->way <= CALL_WAY_UNMAPS_STACK &&
           (sides_of(space, place) || concerns_code(place) || follows_loader(object, place));
}

static bool awaits_return(const struct space *space, const struct call_place *place)
{
    return sides_of(space, place) & 1U << PTAP_CALL_RETURN && ptap_call_returns(place->number);
}

static bool has_return_hook(const struct space *space, const struct call_place *place)
{
    return place->way == CALL_WAY_HOOKED && awaits_return(space, place);
}

static const struct call_places *places_of(const struct space *space, const struct mapping *mapping)
{
    static const struct call_places none;
    struct object *object = mapping->object;
    if (!space->calls.selection.of_any)
        return &none;
    if (!object->has_call_places && object->is_vdso)
        call_places_search(&object->call_places, object->binary);
    else if (!object->has_call_places)
        calls_find_places(&object->call_places, object->binary);
    object->has_call_places = true;
    return &object->call_places;
}

/* Code that nothing describes gets units that are as long as can be, for the sake of hops. */
static void add_undescribed(const struct space *space, struct object *object,
                            const struct call_places *places)
{
    struct ptap_range code = {0};
    bool is_wanted = false;
    VECTOR_EACH (place, places) {
        if (!place->before)
            continue;
        if (place->end - place->before > code.end) {
            object_add_undescribed(object, is_wanted ? code : (struct ptap_range){0});
            code.start = place->end - place->before;
            is_wanted = false;
        }
        code.end = place->end + place->after;
        is_wanted |= has_entry_hook(space, object, place);
    }
    object_add_undescribed(object, is_wanted ? code : (struct ptap_range){0});
}

void call_hooks_make_units(const struct space *space, const struct mapping *mapping)
{
    const struct call_places *places = places_of(space, mapping);
    add_undescribed(space, mapping->object, places);
    VECTOR_EACH (place, places) {
        if (has_entry_hook(space, mapping->object, place))
            object_unit_at(mapping->object, place->end - place->previous);
        if (has_return_hook(space, place))
            object_unit_at(mapping->object, place->end);
    }
}

static uint16_t flags_of(const struct space *space, const struct object *object,
                         const struct call_place *place)
{
    uint16_t flags = (concerns_code(place) ? PTAP_SYSCALL_CONCERNS_CODE : 0) |
                     (follows_loader(object, place) ? PTAP_SYSCALL_IN_LOADER : 0);
    if (!awaits_return(space, place))
        return flags;
    return flags | PTAP_SYSCALL_AWAITS_RETURN |
           (place->way == CALL_WAY_UNMAPS_STACK ? PTAP_SYSCALL_UNMAPS_STACK : 0);
}

void call_hooks_add(const struct space *space, const struct mapping *mapping,
                    struct ptap_range range, struct hooks *hooks)
{
    const struct call_places *places = places_of(space, mapping);
    for (size_t at = COUNT_BELOW(places, end, range.start);
         at < places->count && places->items[at].end - places->items[at].previous < range.end;
         at++) {
        const struct call_place *place = &places->items[at];
        uint64_t previous = place->end - place->previous;
        if (previous >= range.start && has_entry_hook(space, mapping->object, place))
            VECTOR_PUSH(hooks, {previous, PTAP_NONE, PTAP_HOOK_SYSCALL,
                                .flags = flags_of(space, mapping->object, place)});
        if (place->end < range.end && has_return_hook(space, place))
            VECTOR_PUSH(hooks, {place->end, PTAP_NONE, .kind = PTAP_HOOK_SYSCALL_RETURN});
    }
}

const struct mapping *call_hooks_find_unhooked(const struct space *space, enum call_way way,
                                               uint64_t *address)
{
    VECTOR_EACH (mapping, &space->mappings) {
        const struct call_places *places = places_of(space, mapping);
        VECTOR_EACH (place, places)
            if (place->way == way && sides_of(space, place)) {
                *address = place->end - PTAP_CALL_SIZE;
                return mapping;
            }
    }
    return NULL;
}
