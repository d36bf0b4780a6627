/* Builds the deterministic automaton that says whether a pattern occurs. A state is the set of
   steps that can be reached; bytes that no set tells apart share a class. */
#include "support/table.h"
#include "translator/regex/regex.h"

#include <string.h>

/* Together these keep both the table and the time to build it small. */
#define CELLS_MAX 8192
#define STEPS_MAX 2000

struct builder {
    struct arena *arena;
    const struct ptap_regex *program;
    uint8_t *classes;
    uint8_t examples[256]; /* a byte of each class */
    size_t class_count;
    struct table states; /* from a flag for each step, and one for being the start, to a number */
    bool *reached;
    bool matched;
};

static void find_classes(struct builder *builder, size_t set_count)
{
    struct table signatures = {0};
    bool *signature = arena_allocate(builder->arena, set_count + 1);
    for (int byte = 0; byte < 256; byte++) {
        for (size_t set = 0; set < set_count; set++)
            signature[set] = ptap_regex_set_has(&builder->program->sets[set], byte);
        signature[set_count] = byte == 0;
        void **place = table_slot_bytes(&signatures, signature, set_count + 1);
        if (!*place) {
            builder->examples[builder->class_count] = byte;
            *place = &builder->examples[builder->class_count++];
        }
        builder->classes[byte] = (uint8_t *)*place - builder->examples;
    }
    table_release(&signatures);
}

static void reach(struct builder *builder, unsigned index, bool at_begin, bool at_end)
{
    if (builder->reached[index])
        return;
    builder->reached[index] = true;
    const struct ptap_regex_step *step = &builder->program->steps[index];
    if (step->operation == PTAP_REGEX_MATCH)
        builder->matched = true;
    if (step->operation == PTAP_REGEX_SPLIT || step->operation == PTAP_REGEX_JUMP)
        reach(builder, step->first, at_begin, at_end);
    if (step->operation == PTAP_REGEX_SPLIT)
        reach(builder, step->second, at_begin, at_end);
    if (step->operation == PTAP_REGEX_SAVE || (step->operation == PTAP_REGEX_BEGIN && at_begin) ||
        (step->operation == PTAP_REGEX_END && at_end))
        reach(builder, index + 1, at_begin, at_end);
}

/* The state that `reached` stands for, which is added if it is new. */
static uint16_t reached_state(struct builder *builder)
{
    size_t count = builder->program->step_count;
    bool can_go_on = builder->reached[count];
    for (size_t i = 0; i < count; i++) {
        unsigned operation = builder->program->steps[i].operation;
        builder->reached[i] &= operation == PTAP_REGEX_BYTE || operation == PTAP_REGEX_END ||
                               operation == PTAP_REGEX_MATCH;
        can_go_on |= builder->reached[i];
    }
    if (!can_go_on)
        return PTAP_REGEX_REJECTED;
    void **place = table_slot_bytes(&builder->states, builder->reached, count + 1);
    if (!*place)
        *place = (void *)(PTAP_REGEX_START + builder->states.entries.count - 1);
    return (uintptr_t)*place;
}

static uint16_t transition(struct builder *builder, const bool *from, unsigned char byte)
{
    const struct ptap_regex *program = builder->program;
    memset(builder->reached, 0, program->step_count + 1);
    builder->matched = from[program->step_count - 1];
    for (unsigned i = 0; i < program->step_count; i++) {
        const struct ptap_regex_step *step = &program->steps[i];
        if (from[i] && !byte)
            reach(builder, i, from[program->step_count], true);
        else if (from[i] && step->operation == PTAP_REGEX_BYTE &&
                 ptap_regex_set_has(&program->sets[step->first], byte))
            reach(builder, i + 1, false, false);
    }
    if (byte)
        reach(builder, 0, false, false);
    if (builder->matched)
        return PTAP_REGEX_ACCEPTED;
    return byte ? reached_state(builder) : PTAP_REGEX_REJECTED;
}

static void fill_table(struct builder *builder, struct regex *regex)
{
    uint16_t *table = arena_allocate(builder->arena, CELLS_MAX * sizeof *table);
    size_t state = PTAP_REGEX_START;
    for (size_t done = 0; done < builder->states.entries.count; done++, state++) {
        if ((state + 1) * builder->class_count > CELLS_MAX)
            return;
        const bool *from = (const bool *)builder->states.entries.items[done].key;
        for (size_t i = 0; i < builder->class_count; i++)
            table[state * builder->class_count + i] =
                transition(builder, from, builder->examples[i]);
    }
    regex->state_count = state;
    regex->program.transitions = table;
    regex->program.classes = builder->classes;
    regex->program.class_count = builder->class_count;
}

void regex_add_automaton(struct arena *arena, struct regex *regex)
{
    size_t count = regex->program.step_count;
    if (count > STEPS_MAX)
        return;
    struct builder builder = {arena, &regex->program, .classes = arena_allocate(arena, 256),
                              .reached = arena_allocate(arena, count + 1)};
    find_classes(&builder, regex->set_count);
    reach(&builder, 0, true, false);
    builder.reached[count] = true;
    reached_state(&builder);
    fill_table(&builder, regex);
    table_release(&builder.states);
}
