/* Moving a few instructions for a step. */
#include "runner/codecache/move.h"

static bool goes_on(const struct instruction *instruction)
{
    return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;
}

uint64_t step_add(struct block_output *output, const struct step_source *source)
{
    struct mover mover = {output, .is_step = true};
    struct movable instructions[STEP_MOST_INSTRUCTIONS];
    uint64_t end = source->address;
    size_t count = 0;
    do {
        struct movable *movable = &instructions[count];
        size_t at = end - source->address;
        if (!movable_decode(movable, source->bytes + at, source->size - at, end) ||
            !movable_can_move(movable) || movable->plain.flags & INSTRUCTION_NO_STEP ||
            (count && movable->bound))
            break;
        move_add_data(output, movable);
        end = instruction_end(&movable->plain);
    } while (goes_on(&instructions[count++].plain) && count < STEP_MOST_INSTRUCTIONS &&
             end < source->stop);
    uint64_t start = output->address + output->bytes.length;
    for (size_t index = 0; index < count; index++)
        move_add_instruction(&mover, &instructions[index]);
    move_add_exit_to(&mover, end, 0);
    return count ? start : 0;
}
