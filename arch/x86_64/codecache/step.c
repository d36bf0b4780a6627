/* Steps for x86-64. */
#include "arch/x86_64/codecache/move.h"

enum {
    MOST_INSTRUCTIONS = 8,
};

static void add_way_out(struct block_output *output, struct origin origin, uint32_t exit)
{
    (void)exit;
    move_add_origin(output, origin);
    ADD_BYTES(&output->bytes, 0xe9);
    add_32(&output->bytes, 0 - (move_offset(output) + 4));
}

static bool goes_on(const struct instruction *instruction)
{
    return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;
}

uint64_t step_add(struct block_output *output, const struct step_source *source)
{
    struct mover mover = {output, PTAP_THREAD_STEP_NEXT, PTAP_THREAD_STEP_SPILL,
                          false,  add_way_out,           NULL};
    struct movable instructions[MOST_INSTRUCTIONS];
    uint64_t end = source->address;
    size_t count = 0;
    do {
        struct movable *movable = &instructions[count];
        size_t at = end - source->address;
        if (!movable_decode(movable, source->bytes + at, source->size - at, end) ||
            !movable_can_move(movable) || movable->plain.flags & INSTRUCTION_NO_STEP)
            break;
        move_add_data(output, movable);
        end = instruction_end(&movable->plain);
    } while (goes_on(&instructions[count++].plain) && count < MOST_INSTRUCTIONS &&
             end < source->stop);
    uint64_t start = output->address + output->bytes.length;
    for (size_t index = 0; index < count; index++)
        move_add_instruction(&mover, &instructions[index]);
    move_add_exit_to(&mover, end, 0);
    return count ? start : 0;
}
