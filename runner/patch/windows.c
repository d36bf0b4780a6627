/* Choosing the windows: runs of whole instructions, long enough for a jump, that control enters
   only at the top. A jump of the unit's own into the middle of a window is allowed if that jump is
   moved too, so covering one instruction can lead to covering others. What cannot get a jump gets
   a hop, and failing that a trap. */
#include "runner/patch/chooser.h"

#include <string.h>

enum {
    LOOK_AROUND = 5, /* instructions on each side; each is at least a byte */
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

/* A window that touches one that is there already joins it, and so is long enough. */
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

bool chooser_allows_jump(const struct chooser *chooser, uint64_t address)
{
    size_t last =
        chooser->is_crowded ? unit_find(chooser->unit, address + JUMP_SIZE - 1) : UNIT_NOWHERE;
    return last == UNIT_NOWHERE || chooser->choices[last].dead;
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
        chooser->choices[first].stone = 0;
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

bool chooser_is_borrowed(const struct chooser *chooser, size_t index)
{
    const struct instruction *filler = &chooser->instructions[index];
    for (uint64_t at = filler->address;
         filler->flags & INSTRUCTION_FILLER && at < instruction_end(filler); at++)
        if (!padding_is_free(chooser->padding, chooser->unit, at))
            return true;
    return false;
}

static void claim_used_padding(const struct chooser *chooser)
{
    for (size_t index = 0; index < chooser->count; index++) {
        const struct instruction *filler = &chooser->instructions[index];
        for (uint64_t at = filler->address;
             filler->flags & INSTRUCTION_FILLER && at < instruction_end(filler); at++)
            if (chooser->choices[index].covered || pads_overlap(chooser, at, 1))
                padding_claim(chooser->padding, chooser->unit, at);
    }
}

static int compare_indexes(const void *left, const void *right)
{
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    return (first > second) - (first < second);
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
    VECTOR(size_t) needed = {0};
    for (const struct hook *hook = request->hooks; hook < request->hooks + request->hook_count;
         hook++) {
        size_t index = unit_find(unit, hook->address);
        if (index == UNIT_NOWHERE || !chooser_can_move(&chooser, index))
            continue;
        VECTOR_PUSH(&needed, index);
        choices[index].dead = false;
        if (!hook_is_for_arrivals(hook, chooser.instructions[index].flags & INSTRUCTION_FIRST))
            continue;
        chooser.barrier[index] = true;
        for (size_t source = chooser.first_source[index]; source != UNIT_NOWHERE;
             source = chooser.next_source[source])
            VECTOR_PUSH(&needed, source);
    }
    VECTOR_SORT(&needed, compare_indexes);
    VECTOR_EACH (index, &needed)
        chooser_cover(&chooser, *index);
    /* Backward, since a hop of one byte depends on what becomes of the next. */
    for (size_t left = needed.count; left-- > 0;) {
        size_t index = needed.items[left], first = COUNT_WHILE(at, left, needed.items[at] < index);
        bool follows_hook = first && needed.items[first - 1] == index - 1;
        if (!choices[index].covered && chooser_can_move(&chooser, index) &&
            !hops_add(&chooser, index, follows_hook))
            chooser_take(&chooser, index, index, WINDOW_TRAP);
    }
    claim_used_padding(&chooser);
    VECTOR_RELEASE(&chooser.pads);
    VECTOR_RELEASE(&needed);
    VECTOR_RELEASE(&chooser.journal);
    free(chooser.barrier);
    free(chooser.taken);
    free(chooser.first_source);
    free(chooser.next_source);
}
