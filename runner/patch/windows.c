/* Choosing the windows: runs of whole instructions, long enough for a jump, that control enters
   only at the top. A jump of the unit's own into the middle of a window is allowed if that jump is
   moved too, so covering one instruction can lead to covering others. What cannot get a jump gets
   a hop to a pad, and failing that a trap. A pad is five bytes that nothing runs: padding, or the
   far end of a long window, made if need be for no other reason. */
#include "runner/patch/plan.h"

#include <string.h>

enum {
    LOOK_AROUND = 5, /* instructions on each side; each is at least a byte */
    DEEPEST = 3,
    MOST_SOURCES = 32,
    ATTEMPTS = 2000, /* for one hook, over all depths */
    PAD_SEARCH = 24, /* a pad starts within this many bytes of where the search for it does */
    REDIRECT_COST = 16,
    NO_STEP_COST = 8,
};

struct change {
    size_t index;
    struct choice before;
};

struct chooser {
    const struct unit *unit;
    struct padding *padding;
    VECTOR(uint64_t) pads;
    const struct instruction *instructions;
    size_t count;
    struct choice *choices;
    bool *barrier;        /* it cannot be in the middle of a window */
    bool *taken;          /* it belongs to a hop, a pad or a trap */
    size_t *first_source; /* lists of the jumps to each instruction, ending in UNIT_NOWHERE */
    size_t *next_source;
    VECTOR(struct change) journal;
    unsigned attempts;
};

struct candidate {
    size_t first, last;
    unsigned cost;
};

static bool cover(struct chooser *chooser, size_t index, unsigned depth);

static void undo(struct chooser *chooser, size_t mark)
{
    while (chooser->journal.count > mark) {
        const struct change *change = &chooser->journal.items[--chooser->journal.count];
        chooser->choices[change->index] = change->before;
    }
}

static bool can_move(const struct chooser *chooser, size_t index)
{
    return !chooser->taken[index] && !(chooser->instructions[index].flags & INSTRUCTION_FIXED);
}

static unsigned cost_of(const struct chooser *chooser, size_t first, size_t last)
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
    for (size_t first = index; index - first <= LOOK_AROUND && can_move(chooser, first); first--) {
        size_t last = index;
        while (!is_long_enough(chooser, first, last) && last + 1 < chooser->count &&
               !chooser->barrier[last + 1] && can_move(chooser, last + 1))
            last++;
        if (is_long_enough(chooser, first, last) && !chooser->choices[first].dead)
            candidates[count++] = (struct candidate){first, last, cost_of(chooser, first, last)};
        if (chooser->barrier[first] || chooser->choices[first].covered)
            break;
    }
    return count;
}

static bool try_candidate(struct chooser *chooser, const struct candidate *candidate,
                          unsigned depth)
{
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
        undo(chooser, mark);
    }
    return false;
}

static bool is_free_padding(const struct chooser *chooser, size_t index)
{
    return index < chooser->count && chooser->choices[index].dead &&
           !chooser->choices[index].covered && !chooser->taken[index];
}

static bool overlaps_pad(const struct chooser *chooser, uint64_t start, size_t size)
{
    VECTOR_EACH (pad, &chooser->pads)
        if (start < *pad + JUMP_SIZE && *pad < start + size)
            return true;
    return false;
}

static uint64_t pad_in_padding(struct chooser *chooser, size_t first)
{
    uint64_t pad = chooser->instructions[first].address;
    for (size_t last = first; is_free_padding(chooser, last); last++)
        if (instruction_end(&chooser->instructions[last]) - pad >= JUMP_SIZE) {
            memset(chooser->taken + first, true, last + 1 - first);
            return pad;
        }
    return 0;
}

/* Five bytes of a window, after its own jump, that start inside instruction `index`. */
static uint64_t pad_in_window(struct chooser *chooser, size_t index)
{
    const struct choice *choices = chooser->choices;
    size_t first = index, last = index;
    if (!choices[index].covered)
        return 0;
    while (!choices[first].opens)
        first--;
    while (choices[last + 1].covered && !choices[last + 1].opens && last < index + JUMP_SIZE)
        last++;
    for (uint64_t pad = chooser->instructions[index].address + 1;
         pad < instruction_end(&chooser->instructions[index]); pad++)
        if (choices[first].kind == WINDOW_JUMP &&
            pad >= chooser->instructions[first].address + JUMP_SIZE &&
            pad + JUMP_SIZE <= instruction_end(&chooser->instructions[last]) &&
            !overlaps_pad(chooser, pad, JUMP_SIZE))
            return pad;
    return 0;
}

/* Makes a window from `first` on, just for the pad in it. */
static uint64_t pad_by_eviction(struct chooser *chooser, size_t first, unsigned most_cost)
{
    uint64_t start = chooser->instructions[first].address, pad = 0;
    size_t last = first;
    if (!can_move(chooser, first) || chooser->choices[first].dead)
        return 0;
    while (instruction_end(&chooser->instructions[last]) - start <= 2 * JUMP_SIZE)
        if (++last == chooser->count || chooser->barrier[last] || !can_move(chooser, last))
            return 0;
    chooser->attempts = 0;
    chooser->journal.count = 0;
    if (cost_of(chooser, first, last) <= most_cost &&
        try_candidate(chooser, &(struct candidate){first, last, 0}, 0))
        for (size_t index = first; index <= last && !pad; index++)
            pad = pad_in_window(chooser, index);
    if (!pad)
        undo(chooser, 0);
    return pad;
}

static uint64_t pad_by_cheap_eviction(struct chooser *chooser, size_t first)
{
    return pad_by_eviction(chooser, first, NO_STEP_COST);
}

static uint64_t pad_by_any_eviction(struct chooser *chooser, size_t first)
{
    return pad_by_eviction(chooser, first, 2 * REDIRECT_COST);
}

/* Takes a pad that a hop from instruction `near` reaches. */
static uint64_t take_pad(struct chooser *chooser, size_t near)
{
    static uint64_t (*const ways[])(struct chooser *, size_t) = {
        pad_in_padding, pad_in_window, pad_by_cheap_eviction, pad_by_any_eviction};
    uint64_t from = chooser->instructions[near].address + HOP_SIZE, pad = 0;
    uint64_t lowest = from > HOP_REACH ? from - HOP_REACH : 0, highest = from + HOP_REACH;
    for (size_t way = 0; way < COUNT_OF(ways) && !pad; way++)
        for (size_t index = near > HOP_REACH ? near - HOP_REACH : 0;
             index < chooser->count && !pad &&
             chooser->instructions[index].address + PAD_SEARCH <= highest;
             index++)
            if (chooser->instructions[index].address >= lowest)
                pad = ways[way](chooser, index);
    while (!pad && chooser->unit->known &&
           (pad = padding_borrow(chooser->padding, chooser->unit, lowest, highest)) &&
           overlaps_pad(chooser, pad, JUMP_SIZE)) {
        lowest = pad + JUMP_SIZE;
        pad = 0;
    }
    if (pad)
        VECTOR_PUSH(&chooser->pads, pad);
    return pad;
}

static void take_window(struct chooser *chooser, size_t first, size_t last, enum window_kind kind,
                        uint64_t pad)
{
    for (size_t index = first; index <= last; index++)
        chooser->choices[index].covered = chooser->taken[index] = true;
    chooser->choices[first].opens = true;
    chooser->choices[first].kind = kind;
    chooser->choices[first].pad = pad;
}

/* Whether the instruction at `index` and the one before it can share a hop. A thread may be put
   back at one that cannot be stepped, and the hop's second byte is no trap. */
static bool can_pair(const struct chooser *chooser, size_t index)
{
    return index < chooser->count && !chooser->barrier[index] &&
           !(chooser->instructions[index].flags & INSTRUCTION_NO_STEP &&
             !chooser->choices[index].dead && chooser->instructions[index - 1].length < HOP_SIZE) &&
           chooser->first_source[index] == UNIT_NOWHERE && can_move(chooser, index) &&
           can_move(chooser, index - 1) && !chooser->choices[index].covered &&
           !chooser->choices[index - 1].covered;
}

static bool hop(struct chooser *chooser, size_t index)
{
    size_t first = index, last = index;
    if (chooser->instructions[index].length < HOP_SIZE) {
        if (can_pair(chooser, index))
            first--;
        else if (can_pair(chooser, index + 1))
            last++;
        else
            return false;
    }
    chooser->taken[first] = chooser->taken[last] = true;
    uint64_t pad = take_pad(chooser, first);
    chooser->taken[first] = chooser->taken[last] = false;
    if (pad)
        take_window(chooser, first, last, WINDOW_HOP, pad);
    return pad;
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

static void respect_borrowed_padding(struct chooser *chooser)
{
    for (size_t index = 0; index < chooser->count; index++) {
        const struct instruction *filler = &chooser->instructions[index];
        for (uint64_t at = filler->address;
             chooser->choices[index].dead && at < instruction_end(filler); at++)
            chooser->taken[index] |= !padding_is_free(chooser->padding, chooser->unit, at);
    }
}

static void claim_used_padding(const struct chooser *chooser)
{
    for (size_t index = 0; index < chooser->count; index++) {
        const struct instruction *filler = &chooser->instructions[index];
        for (uint64_t at = filler->address;
             filler->flags & INSTRUCTION_FILLER && at < instruction_end(filler); at++)
            if (chooser->choices[index].covered || overlaps_pad(chooser, at, 1))
                padding_claim(chooser->padding, chooser->unit, at);
    }
}

void windows_choose(const struct unit *unit, const bool *entered, struct padding *padding,
                    const struct hook *hooks, size_t count, struct choice *choices)
{
    size_t size = unit->instructions.count;
    struct chooser chooser = {.unit = unit,
                              .padding = padding,
                              .instructions = unit->instructions.items,
                              .count = size,
                              .choices = choices,
                              .barrier = memcpy(memory_allocate(size), entered, size),
                              .taken = memory_allocate(size),
                              .first_source = memory_allocate(size * sizeof(size_t)),
                              .next_source = memory_allocate(size * sizeof(size_t))};
    find_sources_and_padding(&chooser, unit, entered);
    respect_borrowed_padding(&chooser);
    VECTOR(size_t) needed = {0};
    for (const struct hook *hook = hooks; hook < hooks + count; hook++) {
        size_t index = unit_find(unit, hook->address);
        if (index == UNIT_NOWHERE || !can_move(&chooser, index))
            continue;
        VECTOR_PUSH(&needed, index);
        choices[index].dead = false;
        if (!hook_is_for_arrivals(unit, hook))
            continue;
        chooser.barrier[index] = true;
        for (size_t source = chooser.first_source[index]; source != UNIT_NOWHERE;
             source = chooser.next_source[source])
            VECTOR_PUSH(&needed, source);
    }
    VECTOR_EACH (index, &needed) {
        chooser.attempts = 0;
        chooser.journal.count = 0;
        cover(&chooser, *index, 0);
    }
    VECTOR_EACH (index, &needed)
        if (!choices[*index].covered && can_move(&chooser, *index) && !hop(&chooser, *index))
            take_window(&chooser, *index, *index, WINDOW_TRAP, 0);
    claim_used_padding(&chooser);
    VECTOR_RELEASE(&chooser.pads);
    VECTOR_RELEASE(&needed);
    VECTOR_RELEASE(&chooser.journal);
    free(chooser.barrier);
    free(chooser.taken);
    free(chooser.first_source);
    free(chooser.next_source);
}
