/* Making a plan, and finding one's way about in it. */
#include "runner/patch/plan.h"

#include "binary/unwind/resumptions.h"

#include <string.h>

bool hook_is_for_arrivals(const struct hook *hook, bool is_first)
{
    return hook->kind == PTAP_HOOK_RETURNED || hook->flags & PTAP_HOOK_LOOP_HEAD ||
           (hook->kind <= PTAP_HOOK_ENTRY && is_first);
}

static void extend(struct plan *plan, uint64_t start, size_t size)
{
    plan->start = start < plan->start ? start : plan->start;
    plan->end = start + size > plan->end ? start + size : plan->end;
}

static void find_extent(struct plan *plan)
{
    plan->start = plan->windows.count ? UINT64_MAX : 0;
    VECTOR_EACH (window, &plan->windows) {
        extend(plan, window->start, window_span(window));
        if (window->kind == WINDOW_HOP)
            extend(plan, window->pad, JUMP_SIZE);
        if (window->stone)
            extend(plan, window->stone, HOP_SIZE);
    }
}

/* Then each window is one instruction, and the search for ways into the unit can be saved. */
static bool has_only_roomy_calls(const struct unit *unit, const struct hook *hooks, size_t count)
{
    for (const struct hook *hook = hooks; hook < hooks + count; hook++) {
        size_t index = unit_find(unit, hook->address);
        if (hook->kind != PTAP_HOOK_CALL || index == UNIT_NOWHERE ||
            unit->instructions.items[index].length < JUMP_SIZE)
            return false;
    }
    return true;
}

/* Returns the unit's entrances, or NULL if it has no code. */
static bool *decode_parts(const struct plan_request *request, bool weeds, struct unit *unit,
                          bool *has_unknown_ways)
{
    bool *entered = NULL;
    size_t done = 0;
    struct unit part;
    for (size_t index = 0; index < request->part_count &&
                           unit_decode_part(request->padding->binary, request->parts[index], &part);
         index++) {
        if (index)
            unit_append(unit, &part);
        else
            *unit = part;
        size_t count = unit->instructions.count, first = count - part.instructions.count;
        entered = memory_resize(entered, count, sizeof *entered);
        memset(entered + done, true, first - done);
        done = count;
        if (has_only_roomy_calls(&part, request->hooks, request->hook_count))
            memset(entered + first, true, count - first);
        else
            *has_unknown_ways |=
                !unit_find_entrances(&part, request->crossings, weeds, entered + first);
        if (index)
            unit_release(&part);
    }
    return entered;
}

/* A trap serves the hooks at its instruction, or else those that its jump has to bypass. */
static void list_trapped(struct plan *plan, const struct unit *unit, const struct choice *choices,
                         const struct plan_request *request)
{
    for (size_t index = 0; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        if (!choices[index].opens || choices[index].kind != WINDOW_TRAP)
            continue;
        size_t below =
            COUNT_WHILE(at, request->hook_count, request->hooks[at].address < instruction->address);
        bool is_hooked =
            below < request->hook_count && request->hooks[below].address == instruction->address;
        VECTOR_PUSH(&plan->trapped, is_hooked ? instruction->address : instruction->target);
    }
}

static struct plan *make(const struct plan_request *request, bool weeds)
{
    struct plan *plan = memory_allocate(sizeof *plan);
    struct unit unit = {0};
    bool *entered = decode_parts(request, weeds, &unit, &plan->needs_guards);
    if (entered) {
        struct choice *choices = memory_allocate((unit.instructions.count + 1) * sizeof *choices);
        windows_choose(&unit, entered, request, choices);
        stub_build(plan, &unit, choices, request->hooks, request->actions, request->hook_count);
        find_extent(plan);
        list_trapped(plan, &unit, choices, request);
        plan->needs_guards |= binary_is_preempted(request->padding->binary);
        free(choices);
        free(entered);
    }
    for (size_t index = 0; index < request->hook_count; index++) {
        const struct hook *hook = &request->hooks[index];
        plan->is_vital |= hook_is_vital(hook);
        if (!plan_label(plan, hook->address))
            VECTOR_PUSH(&plan->unplaced, hook->address);
    }
    unit_release(&unit);
    return plan;
}

static void plan_free(struct plan *plan)
{
    VECTOR_RELEASE(&plan->windows);
    VECTOR_RELEASE(&plan->origins);
    VECTOR_RELEASE(&plan->links);
    VECTOR_RELEASE(&plan->unplaced);
    VECTOR_RELEASE(&plan->trapped);
    text_release(&plan->stub);
    free(plan);
}

/* If not, it may be because of an entrance that is mere chance. */
static bool is_plain(const struct plan *plan)
{
    VECTOR_EACH (window, &plan->windows)
        if (window->kind == WINDOW_TRAP || window->size < HOP_SIZE)
            return false;
    return true;
}

struct plan *plan_make(const struct plan_request *request)
{
    struct plan *plan = make(request, false);
    if (!is_plain(plan)) {
        plan_free(plan);
        plan = make(request, true);
    }
    if (request->variant == PLAN_FAR)
        stub_make_far(plan);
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
    const struct origin *place = item;
    return (offset > place->offset) - (offset < place->offset);
}

const struct origin *origins_find(const struct origins *origins, uint64_t offset)
{
    if (!origins->count)
        return NULL;
    return bsearch(&offset, origins->items, origins->count, sizeof(struct origin), compare_place);
}

const struct origin *plan_label(const struct plan *plan, uint64_t original)
{
    const struct window *window = plan_window_at(plan, original);
    const struct origin *place = window ? origins_find(&plan->origins, window->stub_offset) : NULL;
    for (; place && place < plan->origins.items + plan->origins.count; place++)
        if (place->label && place->original >= original)
            return place->original == original ? place : NULL;
    return NULL;
}
