/* Choosing a unit's windows. Each hook gets a jump if it can, or else a hop, or else a trap. */
#include "runner/patch/plan/windows.h"

#include "runner/patch/plan/cramped.h"

#include <string.h>

static void find_sources_and_padding(struct chooser *chooser, const struct unit *unit,
                                     const bool *entered)
{
    memset(chooser->first_source, 0xff, chooser->count * sizeof(size_t));
    for (size_t index = 0; index < chooser->count; index++) {
        size_t target = unit_jump_target(unit, &chooser->instructions[index]);
        if (target != UNIT_NOWHERE) {
            chooser->next_source[index] = chooser->first_source[target];
            chooser->first_source[target] = index;
        }
    }
    for (size_t index = 1; index < chooser->count; index++)
        chooser->choices[index].dead = chooser->instructions[index].flags & INSTRUCTION_FILLER &&
                                       !entered[index] &&
                                       chooser->first_source[index] == UNIT_NOWHERE &&
                                       (chooser->choices[index - 1].dead ||
                                        instruction_ends_flow(&chooser->instructions[index - 1]));
}

static void claim_used_padding(const struct chooser *chooser)
{
    for (size_t index = 0; index < chooser->count; index++) {
        const struct instruction *filler = &chooser->instructions[index];
        for (uint64_t at = filler->address;
             filler->flags & INSTRUCTION_FILLER && at < instruction_end(filler); at++)
            if (chooser->choices[index].covered || chooser_is_reserved(chooser, at, 1))
                padding_claim(chooser->padding, chooser->unit, at);
    }
}

static int compare_indexes(const void *left, const void *right)
{
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    return (first > second) - (first < second);
}

/* A signal handler returns to the end of a system call, or to its start to make it again. */
static void bar_system_calls(struct chooser *chooser)
{
    for (size_t index = 1; index < chooser->count; index++)
        chooser->barrier[index] |=
            ((chooser->instructions[index - 1].flags | chooser->instructions[index].flags) &
             INSTRUCTION_SYSTEM_CALL) != 0;
}

/* The system call after instruction `previous` stays where it is, unless it has a hook of its own:
   cancellation and unwinders go by its address. Whatever leads to it is moved. */
static void need_ways_into_call(struct chooser *chooser, const struct plan_request *request,
                                size_t previous, index_list *needed)
{
    uint64_t call = instruction_end(&chooser->instructions[previous]);
    size_t below = COUNT_WHILE(at, request->hook_count, request->hooks[at].address < call);
    if (previous + 1 < chooser->count)
        chooser->taken[previous + 1] |=
            below == request->hook_count || request->hooks[below].address != call;
    for (size_t source = 0; source < chooser->count; source++)
        if (instruction_is_direct_jump(&chooser->instructions[source]) &&
            chooser->instructions[source].target == call)
            VECTOR_PUSH(needed, source);
}

void windows_choose(const struct unit *unit, const bool *entered,
                    const struct plan_request *request, struct choice *choices)
{
    size_t size = unit->instructions.count;
    struct chooser chooser = {.unit = unit,
                              .padding = request->padding,
                              .is_crowded = request->variant == PLAN_CROWDED,
                              .instructions = unit->instructions.items,
                              .count = size,
                              .choices = choices,
                              .barrier = memcpy(memory_allocate(size), entered, size),
                              .taken = memory_allocate(size),
                              .first_source = memory_allocate(size * sizeof(size_t)),
                              .next_source = memory_allocate(size * sizeof(size_t))};
    find_sources_and_padding(&chooser, unit, entered);
    for (size_t index = 0; index < size; index++)
        chooser.taken[index] = chooser_is_borrowed(&chooser, index);
    bar_system_calls(&chooser);
    index_list needed = {0};
    for (const struct hook *hook = request->hooks; hook < request->hooks + request->hook_count;
         hook++) {
        size_t index = unit_find(unit, hook->address);
        if (index == UNIT_NOWHERE || !chooser_can_move(&chooser, index))
            continue;
        VECTOR_PUSH(&needed, index);
        choices[index].dead = false;
        if (hook->kind == PTAP_HOOK_SYSCALL)
            need_ways_into_call(&chooser, request, index, &needed);
        if (!hook_is_for_arrivals(hook, chooser.instructions[index].flags & INSTRUCTION_FIRST))
            continue;
        chooser.barrier[index] = true;
        chooser_list_sources(&chooser, index, &needed);
    }
    cramped_prepare(&chooser, &needed);
    VECTOR_SORT(&needed, compare_indexes);
    VECTOR_EACH (index, &needed)
        chooser_cover(&chooser, *index);
    /* This goes backward, since a cramped window may count on what becomes of the next instruction.
     */
    for (size_t left = needed.count; left-- > 0;) {
        size_t index = needed.items[left], first = COUNT_WHILE(at, left, needed.items[at] < index);
        bool follows_hook = first && needed.items[first - 1] == index - 1;
        if (!choices[index].covered && chooser_can_move(&chooser, index) &&
            !cramped_cover(&chooser, index, follows_hook))
            chooser_take(&chooser, index, index, WINDOW_TRAP);
    }
    claim_used_padding(&chooser);
    VECTOR_RELEASE(&chooser.reserved);
    VECTOR_RELEASE(&needed);
    VECTOR_RELEASE(&chooser.journal);
    free(chooser.barrier);
    free(chooser.taken);
    free(chooser.first_source);
    free(chooser.next_source);
}
