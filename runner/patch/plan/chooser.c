/* Putting instructions into windows that are long enough for a jump, and that control enters only
   at the top. A jump of the unit's own into the middle of a window is allowed if that jump is moved
   too, so covering one instruction can lead to covering others. */
#include "runner/patch/plan/chooser.h"

#include "runner/patch/plan/jumps.h"

enum {
    LOOK_AROUND = JUMP_SIZE / INSTRUCTION_LEAST_SIZE, /* instructions on each side */
    DEEPEST = 3,
    MOST_SOURCES = 32,
    ATTEMPTS = 2000, /* for one hook, over all depths */
};

struct candidate {
    size_t first, last;
    unsigned cost;
};

static bool cover(struct chooser *chooser, size_t index, unsigned depth);

void chooser_undo(struct chooser *chooser, size_t mark)
{
    while (chooser->journal.count > mark) {
        const struct former_choice *change = &chooser->journal.items[--chooser->journal.count];
        chooser->choices[change->index] = change->before;
    }
}

unsigned chooser_cost(const struct chooser *chooser, size_t first, size_t last)
{
    unsigned cost = 0;
    for (size_t index = first; index <= last; index++) {
        const struct instruction *instruction = &chooser->instructions[index];
        if (!chooser->choices[index].dead && !chooser->choices[index].covered)
            cost +=
                1 + (instruction_is_call(instruction) || instruction->flags & INSTRUCTION_NO_STEP
                         ? NO_STEP_COST
                         : 0);
        for (size_t source = chooser->first_source[index]; index > first && source != UNIT_NOWHERE;
             source = chooser->next_source[source])
            if (!chooser->choices[source].covered && (source < first || source > last))
                cost += REDIRECT_COST;
    }
    return cost;
}

/* A window that overlaps an earlier window joins it, and so is long enough. */
static bool is_long_enough(const struct chooser *chooser, size_t first, size_t last)
{
    return chooser->choices[first].covered || chooser->choices[last].covered ||
           instruction_end(&chooser->instructions[last]) - chooser->instructions[first].address >=
               JUMP_SIZE;
}

static size_t list_candidates(const struct chooser *chooser, size_t index,
                              struct candidate candidates[LOOK_AROUND + 1])
{
    size_t count = 0;
    for (size_t first = index; index - first <= LOOK_AROUND && chooser_can_move(chooser, first);
         first--) {
        size_t last = index;
        while (!is_long_enough(chooser, first, last) && last + 1 < chooser->count &&
               !chooser->barrier[last + 1] && chooser_can_move(chooser, last + 1))
            last++;
        if (is_long_enough(chooser, first, last) && !chooser->choices[first].dead)
            candidates[count++] =
                (struct candidate){first, last, chooser_cost(chooser, first, last)};
        if (chooser->barrier[first] || chooser->choices[first].covered)
            break;
    }
    return count;
}

void chooser_list_sources(const struct chooser *chooser, size_t index, index_list *list)
{
    for (size_t source = chooser->first_source[index]; source != UNIT_NOWHERE;
         source = chooser->next_source[source])
        VECTOR_PUSH(list, source);
}

bool chooser_allows_jump(const struct chooser *chooser, uint64_t address)
{
    return !chooser->is_crowded || !jump_is_demanding(chooser->unit, chooser->choices, address);
}

static bool try_candidate(struct chooser *chooser, const struct candidate *candidate,
                          unsigned depth)
{
    if (!chooser->choices[candidate->first].covered &&
        !chooser_allows_jump(chooser, chooser->instructions[candidate->first].address))
        return false;
    for (size_t index = candidate->first; index <= candidate->last; index++) {
        struct choice *choice = &chooser->choices[index];
        VECTOR_PUSH(&chooser->journal, {index, *choice});
        choice->opens = index == candidate->first && (choice->opens || !choice->covered);
        choice->covered = true;
    }
    for (size_t index = candidate->first + 1; index <= candidate->last; index++)
        for (size_t source = chooser->first_source[index]; source != UNIT_NOWHERE;
             source = chooser->next_source[source])
            if (!cover(chooser, source, depth + 1))
                return false;
    return true;
}

static int compare_costs(const void *left, const void *right)
{
    const struct candidate *first = left, *second = right;
    if (first->cost != second->cost)
        return first->cost < second->cost ? -1 : 1;
    return first->first > second->first ? -1 : 1;
}

static bool cover(struct chooser *chooser, size_t index, unsigned depth)
{
    if (chooser->choices[index].covered)
        return true;
    if (depth > DEEPEST || ++chooser->attempts > ATTEMPTS)
        return false;
    struct candidate candidates[LOOK_AROUND + 1];
    size_t count = list_candidates(chooser, index, candidates), mark = chooser->journal.count;
    qsort(candidates, count, sizeof *candidates, compare_costs);
    for (size_t which = 0; which < count && candidates[which].cost < MOST_SOURCES * REDIRECT_COST;
         which++) {
        if (try_candidate(chooser, &candidates[which], depth))
            return true;
        chooser_undo(chooser, mark);
    }
    return false;
}

bool chooser_cover(struct chooser *chooser, size_t index)
{
    chooser->attempts = 0;
    return cover(chooser, index, 0);
}

bool chooser_cover_run(struct chooser *chooser, size_t first, size_t last)
{
    size_t mark = chooser->journal.count;
    chooser->attempts = 0;
    if (try_candidate(chooser, &(struct candidate){first, last, 0}, 0))
        return true;
    chooser_undo(chooser, mark);
    return false;
}

void chooser_take(struct chooser *chooser, size_t first, size_t last, enum window_kind kind)
{
    for (size_t index = first; index <= last; index++)
        chooser->choices[index].covered = chooser->taken[index] = true;
    chooser->choices[first].opens = true;
    chooser->choices[first].kind = kind;
    if (kind == WINDOW_TRAP)
        chooser->choices[first].route = (struct window_route){0};
}

bool chooser_extend(const struct chooser *chooser, size_t *last, uint64_t end)
{
    while (instruction_end(&chooser->instructions[*last]) < end)
        if (++*last == chooser->count || chooser->barrier[*last] ||
            !chooser_can_move(chooser, *last))
            return false;
    return true;
}

size_t chooser_head(const struct chooser *chooser, size_t index)
{
    while (chooser->choices[index].covered && !chooser->choices[index].opens)
        index--;
    return index;
}

bool chooser_is_borrowed(const struct chooser *chooser, size_t index)
{
    const struct instruction *filler = &chooser->instructions[index];
    for (uint64_t at = filler->address;
         filler->flags & INSTRUCTION_FILLER && at < instruction_end(filler); at++)
        if (!padding_is_free(chooser->padding, chooser->unit, at))
            return true;
    return false;
}

bool chooser_is_reserved(const struct chooser *chooser, uint64_t start, size_t size)
{
    VECTOR_EACH (range, &chooser->reserved)
        if (start < range->end && range->start < start + size)
            return true;
    return false;
}
