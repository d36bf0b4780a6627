/* Finding spare bytes for hops to lead to. They are padding, or lie in a window beyond its own
   jump, and that window may be made for no other reason. Except in padding, they never start where
   an instruction did. */
#include "arch/x86_64/patch/pads.h"
#include "binary/unwind/resumptions.h"

#include <string.h>

enum {
    PAD_SEARCH = 24, /* a pad starts within this many bytes of where the search for it does */
};

static bool can_serve(const struct chooser *chooser, uint64_t hop, uint64_t start, size_t size)
{
    return !chooser_is_reserved(chooser, start, size) &&
           binary_allows_detour(chooser->padding->binary, hop, start);
}

static bool is_free_padding(const struct chooser *chooser, size_t index)
{
    return index < chooser->count && chooser->choices[index].dead &&
           !chooser->choices[index].covered && !chooser_is_borrowed(chooser, index);
}

static bool take_padding(struct chooser *chooser, size_t first, uint64_t end)
{
    for (size_t last = first; is_free_padding(chooser, last); last++)
        if (instruction_end(&chooser->instructions[last]) >= end) {
            memset(chooser->taken + first, true, last + 1 - first);
            return true;
        }
    return false;
}

/* Where the jump or hop ends, of a window that opens or would open at `head`. */
static uint64_t jump_end(const struct chooser *chooser, size_t head)
{
    const struct choice *choice = &chooser->choices[head];
    return chooser->instructions[head].address + (choice->route.prefix != 0) +
           (choice->kind == WINDOW_JUMP ? JUMP_SIZE : HOP_SIZE);
}

/* In what follows, instruction `index` has the first byte of [start, end). */

static bool is_in_window(const struct chooser *chooser, size_t index, uint64_t start, uint64_t end)
{
    if (!chooser->choices[index].covered || start < jump_end(chooser, chooser_head(chooser, index)))
        return false;
    while (instruction_end(&chooser->instructions[index]) < end)
        if (!chooser->choices[++index].covered || chooser->choices[index].opens)
            return false;
    return true;
}

static bool evict_for(struct chooser *chooser, size_t index, uint64_t start, uint64_t end)
{
    size_t first, last = index;
    if (!chooser_can_move(chooser, index) || !chooser_extend(chooser, &last, end))
        return false;
    for (first = chooser_head(chooser, index);
         jump_end(chooser, first) > start || chooser->choices[first].dead;
         first = chooser_head(chooser, first - 1))
        if (chooser->barrier[first] || !chooser_can_move(chooser, first - 1))
            return false;
    return chooser_cover_run(chooser, first, last);
}

bool pads_take_at(struct chooser *chooser, uint64_t hop, uint64_t start, size_t size)
{
    size_t count = COUNT_UP_TO(&chooser->unit->instructions, address, start), index = count - 1;
    uint64_t end = start + size;
    if (!count || start >= instruction_end(&chooser->instructions[index]) ||
        (start == chooser->instructions[index].address && !chooser->choices[index].dead) ||
        !can_serve(chooser, hop, start, size) ||
        (size == JUMP_SIZE && !chooser_allows_jump(chooser, start)) ||
        !(take_padding(chooser, index, end) || is_in_window(chooser, index, start, end) ||
          evict_for(chooser, index, start, end)))
        return false;
    VECTOR_PUSH(&chooser->reserved, {start, end});
    return true;
}

static uint64_t pad_in_padding(struct chooser *chooser, uint64_t hop, size_t index)
{
    uint64_t pad = chooser->instructions[index].address;
    return chooser->choices[index].dead && can_serve(chooser, hop, pad, JUMP_SIZE) &&
                   take_padding(chooser, index, pad + JUMP_SIZE)
               ? pad
               : 0;
}

static uint64_t pad_in_window(struct chooser *chooser, uint64_t hop, size_t index)
{
    for (uint64_t pad = chooser->instructions[index].address + !chooser->choices[index].dead;
         pad < instruction_end(&chooser->instructions[index]); pad++)
        if (is_in_window(chooser, index, pad, pad + JUMP_SIZE) &&
            can_serve(chooser, hop, pad, JUMP_SIZE) && chooser_allows_jump(chooser, pad))
            return pad;
    return 0;
}

/* Makes a window from `first` on, just for the pad in it. */
static uint64_t pad_by_cheap_eviction(struct chooser *chooser, uint64_t hop, size_t first)
{
    uint64_t pad = 0;
    size_t last = first, mark = chooser->journal.count;
    if (!chooser_can_move(chooser, first) || chooser->choices[first].dead ||
        !chooser_extend(chooser, &last, jump_end(chooser, first) + JUMP_SIZE + 1) ||
        chooser_cost(chooser, first, last) > NO_STEP_COST ||
        !chooser_cover_run(chooser, first, last))
        return 0;
    for (size_t index = first; index <= last && !pad; index++)
        pad = pad_in_window(chooser, hop, index);
    if (!pad)
        chooser_undo(chooser, mark);
    return pad;
}

static uint64_t borrow_pad(struct chooser *chooser, uint64_t hop, uint64_t lowest, uint64_t highest)
{
    uint64_t pad;
    while ((pad = padding_borrow(chooser->padding, chooser->unit, lowest, highest)) &&
           !can_serve(chooser, hop, pad, JUMP_SIZE))
        lowest = pad + JUMP_SIZE;
    return pad;
}

/* Hops are made from the top down, so the lowest pads are left for those to come. */
uint64_t pads_take(struct chooser *chooser, uint64_t hop)
{
    static uint64_t (*const ways[])(struct chooser *, uint64_t, size_t) = {
        pad_in_padding, pad_in_window, pad_by_cheap_eviction};
    uint64_t from = hop + HOP_SIZE, pad = 0;
    uint64_t lowest = from > HOP_REACH ? from - HOP_REACH : 1, highest = from + HOP_REACH;
    size_t top = COUNT_UP_TO(&chooser->unit->instructions, address, highest - PAD_SEARCH);
    for (size_t way = 0; way < COUNT_OF(ways) && !pad; way++)
        for (size_t index = top;
             index-- > 0 && !pad && chooser->instructions[index].address >= lowest;)
            pad = ways[way](chooser, hop, index);
    pad = pad ? pad : borrow_pad(chooser, hop, lowest, highest);
    if (pad) {
        VECTOR_PUSH(&chooser->reserved, {pad, pad + JUMP_SIZE});
        return pad;
    }
    for (pad = highest; pad >= lowest; pad--)
        if (pads_take_at(chooser, hop, pad, JUMP_SIZE))
            return pad;
    return 0;
}
