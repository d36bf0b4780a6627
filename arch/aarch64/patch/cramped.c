/* The instructions that no jump may replace, although it would fit.

   A landing pad must stay, or an indirect branch to it would fault under BTI. Its hooks are reached
   by a jump on the next instruction, so the function's own jumps to that one are moved too. */
#include "runner/patch/plan/cramped.h"

#include "arch/aarch64/patch/operands.h"

/* A hook between a load-exclusive and its store could make that store fail for ever. */
static void keep_bound_instructions(struct chooser *chooser)
{
    const struct unit *unit = chooser->unit;
    for (size_t index = 0; index < unit->code_count; index++) {
        uint64_t address = chooser->instructions[index].address;
        uint32_t word = chooser->instructions[index].encoding.word;
        chooser->taken[index] |= a64_ends_exclusive(word) && a64_is_exclusive(word);
        for (unsigned bound =
                 operands_count_bound(unit->bytes + (address - unit->start), unit->end - address);
             bound && index + bound < chooser->count; bound--)
            chooser->taken[index + bound] = true;
    }
}

/* A moved call sets x30 before it jumps. That leaves no room for a signed goal, or its modifier. */
static bool is_signed_call_by_link(const struct instruction *instruction)
{
    uint32_t word = instruction->encoding.word;
    return instruction->flow == FLOW_INDIRECT_CALL && a64_goal_is_signed(word) &&
           (a64_goal_register(word) == X30 || a64_field(word, 0, 5) == X30);
}

/* Returns the first instruction from `index` on that is no landing pad, or UNIT_NOWHERE if that
   cannot have a jump. */
static size_t after_landings(const struct chooser *chooser, size_t index)
{
    while (index < chooser->unit->code_count && chooser_can_move(chooser, index) &&
           chooser->instructions[index].flags & INSTRUCTION_LANDING)
        index++;
    return index < chooser->unit->code_count && chooser_can_move(chooser, index) &&
                   !(chooser->instructions[index].flags & INSTRUCTION_FIRST)
               ? index
               : UNIT_NOWHERE;
}

void cramped_prepare(struct chooser *chooser, index_list *needed)
{
    keep_bound_instructions(chooser);
    for (size_t at = 0; at < needed->count; at++) {
        size_t index = needed->items[at];
        const struct instruction *instruction = &chooser->instructions[index];
        chooser->taken[index] |= is_signed_call_by_link(instruction);
        if (!(instruction->flags & INSTRUCTION_LANDING) || !chooser_can_move(chooser, index) ||
            chooser->choices[index].route.landing)
            continue;
        /* A trap is a valid goal for any branch. */
        if (after_landings(chooser, index) == UNIT_NOWHERE) {
            chooser_take(chooser, index, index, WINDOW_TRAP);
            continue;
        }
        chooser->choices[index].route.landing = instruction->encoding.word;
        VECTOR_PUSH(needed, index + 1);
        chooser_list_sources(chooser, index + 1, needed);
    }
}

/* Any other instruction that can be moved has been covered already. */
bool cramped_cover(struct chooser *chooser, size_t index, bool follows_hook)
{
    (void)chooser, (void)index, (void)follows_hook;
    return false;
}
