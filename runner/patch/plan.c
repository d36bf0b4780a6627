/* Making a plan, and finding one's way about in it. */
#include "runner/patch/plan.h"

#include <string.h>

bool hook_is_for_arrivals(const struct unit *unit, const struct hook *hook)
{
    return hook->kind == PTAP_ACTION_RETURNED || hook->flags & PTAP_ACTION_LOOP_HEAD ||
           (hook->kind <= PTAP_ACTION_ENTRY && hook->address == unit->start);
}

static void find_extent(struct plan *plan)
{
    plan->start = plan->windows.count ? UINT64_MAX : 0;
    VECTOR_EACH (window, &plan->windows) {
        uint64_t start = window->start, end = start + window->size;
        if (window->kind == WINDOW_HOP) {
            start = window->pad < start ? window->pad : start;
            end = window->pad + JUMP_SIZE > end ? window->pad + JUMP_SIZE : end;
        }
        plan->start = start < plan->start ? start : plan->start;
        plan->end = end > plan->end ? end : plan->end;
    }
}

/* Then each window is one instruction, and the search for ways into the unit can be saved. */
static bool has_only_roomy_calls(const struct unit *unit, const struct hook *hooks, size_t count)
{
    for (const struct hook *hook = hooks; hook < hooks + count; hook++) {
        size_t index = unit_find(unit, hook->address);
        if (hook->kind != PTAP_ACTION_CALL || index == UNIT_NOWHERE ||
            unit->instructions.items[index].length < JUMP_SIZE)
            return false;
    }
    return true;
}

struct plan *plan_make(struct padding *padding, struct crossings *crossings,
                       const struct hook *hooks, const struct ptap_action *actions, size_t count)
{
    struct plan *plan = memory_allocate(sizeof *plan);
    struct binary *binary = padding->binary;
    struct unit unit;
    if (unit_decode(binary, hooks->address, &unit)) {
        bool *entered = memory_allocate(unit.instructions.count + 1);
        struct choice *choices = memory_allocate((unit.instructions.count + 1) * sizeof *choices);
        if (has_only_roomy_calls(&unit, hooks, count))
            memset(entered, true, unit.instructions.count);
        else
            unit_find_entrances(&unit, crossings, entered);
        windows_choose(&unit, entered, padding, hooks, count, choices);
        stub_build(plan, &unit, choices, hooks, actions, count);
        find_extent(plan);
        free(choices);
        free(entered);
    }
    for (size_t index = 0; index < count; index++)
        if (!plan_label(plan, hooks[index].address))
            VECTOR_PUSH(&plan->unplaced, hooks[index].address);
    unit_release(&unit);
    return plan;
}

static int compare_window(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct window *window = item;
    return address < window->start ? -1 : address >= window->start + window->size;
}

const struct window *plan_window_at(const struct plan *plan, uint64_t address)
{
    if (!plan->windows.count)
        return NULL;
    return bsearch(&address, plan->windows.items, plan->windows.count, sizeof(struct window),
                   compare_window);
}

static int compare_place(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct place *place = item;
    return (offset > place->offset) - (offset < place->offset);
}

const struct place *places_find(const struct places *places, uint64_t offset)
{
    if (!places->count)
        return NULL;
    return bsearch(&offset, places->items, places->count, sizeof(struct place), compare_place);
}

const struct place *plan_label(const struct plan *plan, uint64_t original)
{
    const struct window *window = plan_window_at(plan, original);
    const struct place *place = window ? places_find(&plan->places, window->stub_offset) : NULL;
    for (; place && place < plan->places.items + plan->places.count; place++)
        if (place->label && place->original >= original)
            return place->original == original ? place : NULL;
    return NULL;
}
