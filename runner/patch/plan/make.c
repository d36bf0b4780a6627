/* Making a plan: decoding the unit, finding its entrances, choosing its windows, building its stub.
 */
#include "runner/patch/plan/make.h"

#include "binary/unwind/resumptions.h"
#include "runner/patch/code/entrances.h"
#include "runner/patch/plan/stub.h"
#include "runner/patch/plan/windows.h"

#include <string.h>

enum {
    ENOUGH_FOR_SIGNALS = 16, /* instructions of a loop that are not moved */
};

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
        struct ptap_range pieces[WINDOW_MOST_PIECES];
        for (size_t index = window_pieces(window, pieces); index-- > 0;)
            extend(plan, pieces[index].start, pieces[index].end - pieces[index].start);
    }
}

/* Whether each window will be one instruction, as for hooks before system calls on instructions
   that have room for a jump. Only an approach then depends on the unit's entrances. */
static bool needs_no_entrances(const struct unit *unit, const struct hook *hooks, size_t count)
{
    for (const struct hook *hook = hooks; hook < hooks + count; hook++) {
        if (WINDOWS_ARE_SINGLE && hook->kind != PTAP_HOOK_SYSCALL)
            continue;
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
        if (needs_no_entrances(&part, request->hooks, request->hook_count))
            memset(entered + first, true, count - first);
        else
            *has_unknown_ways |= !entrances_find(&part, request->crossings, weeds, entered + first);
        if (index)
            unit_release(&part);
    }
    return entered;
}

/* Under a wildcard most functions have hooks only at their start, and a jump fits there. Returns
   the entrances of that head, or NULL if the whole function has to be looked at. */
static bool *decode_head(const struct plan_request *request, struct unit *unit)
{
    struct binary *binary = request->padding->binary;
    struct unit_part function = request->parts[0];
    if (WINDOWS_ARE_SINGLE || request->part_count != 1 || !function.known ||
        request->variant == PLAN_CROWDED || binary_is_preempted(binary))
        return NULL;
    for (size_t index = 0; index < request->hook_count; index++)
        if (request->hooks[index].address != function.start ||
            request->hooks[index].kind != PTAP_HOOK_ENTRY)
            return NULL;
    if (!unit_decode_head(binary, function, JUMP_SIZE, unit))
        return NULL;
    if (!entrances_spare_head(unit, function, request->crossings)) {
        unit_release(unit);
        return NULL;
    }
    bool *entered = memory_allocate(unit->instructions.count);
    entered[0] = true;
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

/* Go preempts a goroutine only in its own code. Without a supervisor, a loop that lay wholly in the
   stub would hold up the whole program. So such a loop's head opens a window, and each turn passes
   through that. Returns whether an entrance was added, so that the choice must be made again. */
static bool keep_loops_preemptible(const struct unit *unit, struct choice *choices, bool *entered)
{
    bool has_added = false;
    for (size_t last = 0; last < unit->instructions.count; last++) {
        size_t head = unit_jump_target(unit, &unit->instructions.items[last]), first = last;
        if (head > last || !choices[last].covered)
            continue;
        while (first > head && choices[first - 1].covered)
            first--;
        if (first > head)
            continue;
        choices[head].is_revisited = choices[head].opens && choices[head].kind != WINDOW_TRAP;
        has_added |= !choices[head].opens && !entered[head];
        entered[head] = true;
    }
    return has_added;
}

/* A processor takes interrupts at some instructions and hardly ever at others. So Go's signal may
   never find a loop in its own code if that has little left but jumps. A call lets Go in anyway. */
static void invite_signals(const struct unit *unit, struct choice *choices)
{
    for (size_t last = 0; last < unit->instructions.count; last++) {
        size_t head = unit_jump_target(unit, &unit->instructions.items[last]), left = 0;
        for (size_t index = head; index <= last && left < ENOUGH_FOR_SIGNALS; index++)
            left += instruction_is_call(&unit->instructions.items[index]) ? ENOUGH_FOR_SIGNALS
                                                                          : !choices[index].covered;
        for (size_t index = head; index <= last && left < ENOUGH_FOR_SIGNALS; index++)
            choices[index].invites_signals = true;
    }
}

static bool has_way_past_hook(const struct unit *unit, const struct choice *choices,
                              const bool *entered, size_t previous)
{
    const struct instruction *instructions = unit->instructions.items;
    bool has_way = previous + 1 < unit->instructions.count && entered[previous + 1];
    for (size_t source = 0; source < unit->instructions.count; source++)
        has_way |= instruction_is_direct_jump(&instructions[source]) && !choices[source].covered &&
                   instructions[source].target == instruction_end(&instructions[previous]);
    return has_way;
}

static void list_call_hooks(struct plan *plan, const struct unit *unit,
                            const struct choice *choices, const bool *entered,
                            const struct plan_request *request)
{
    for (size_t at = 0; at < request->hook_count; at++) {
        struct hook hook = request->hooks[at];
        size_t index = hook_probes_calls(&hook) ? unit_find(unit, hook.address) : UNIT_NOWHERE;
        if (index == UNIT_NOWHERE)
            continue;
        if (hook.kind == PTAP_HOOK_SYSCALL) {
            plan->misses_calls |= has_way_past_hook(unit, choices, entered, index);
            hook.address = instruction_end(&unit->instructions.items[index]) + PTAP_CALL_SIZE;
        }
        VECTOR_PUSH(&plan->call_hooks, hook);
    }
    plan->is_only_for_calls = plan->call_hooks.count == request->hook_count;
}

static struct plan *make(const struct plan_request *request, bool weeds)
{
    struct plan *plan = memory_allocate(sizeof *plan);
    struct unit unit = {0};
    bool *entered =
        decode_head(request, &unit) ?: decode_parts(request, weeds, &unit, &plan->needs_guards);
    if (entered) {
        bool is_preempted = binary_is_preempted(request->padding->binary);
        struct choice *choices = NULL;
        do {
            free(choices);
            choices = memory_allocate((unit.instructions.count + 1) * sizeof *choices);
            windows_choose(&unit, entered, request, choices);
        } while (is_preempted && keep_loops_preemptible(&unit, choices, entered));
        if (is_preempted)
            invite_signals(&unit, choices);
        stub_build(plan, &unit, choices, request);
        find_extent(plan);
        list_trapped(plan, &unit, choices, request);
        list_call_hooks(plan, &unit, choices, entered, request);
        plan->needs_guards |= is_preempted;
        free(choices);
        free(entered);
    }
    for (size_t index = 0; index < request->hook_count; index++) {
        const struct hook *hook = &request->hooks[index];
        plan->secondaries |= 1U << hook_tenant(hook) & ~PRIMARY;
        plan->is_vital |= hook_is_vital(hook);
        if (!plan_label(plan, hook->address))
            VECTOR_PUSH(&plan->uncovered, hook->address);
    }
    unit_release(&unit);
    return plan;
}

/* Whether no window is a trap or counts on bytes beyond itself, and no call is missed. Those may be
   due to an entrance that is mere chance. */
static bool is_plain(const struct plan *plan)
{
    VECTOR_EACH (window, &plan->windows)
        if (window->kind == WINDOW_TRAP || window->size < window_span(window))
            return false;
    return !plan->misses_calls;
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
    /* A wildcard can make 100,000 plans, which last for the whole run. */
    VECTOR_TRIM(&plan->windows);
    VECTOR_TRIM(&plan->origins);
    VECTOR_TRIM(&plan->links);
    plan->stub.capacity = plan->stub.bytes ? plan->stub.length + 1 : 0;
    plan->stub.bytes = memory_trim(plan->stub.bytes, plan->stub.capacity);
    return plan;
}
