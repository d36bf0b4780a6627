/* Hops, for where there is no room for a jump. A hop is a two-byte jump to a pad: five spare bytes
   nearby, which hold the jump. If none is within its reach, it goes by way of a stone: two spare
   bytes that hold another hop.

   Where there is only one byte, the hop leans on the next for its distance:

       f:  c3        ret           f:  eb        jmp f + 2 + 0x48, where the pad is made
       g:  48 89 f8  mov ...       g:  48 89 f8  mov ...

   If no pad can be made there, the next instruction is patched too, with a first byte that leads
   to a better address. */
#include "runner/patch/plan/cramped.h"

#include "arch/x86_64/patch/assembly.h"
#include "arch/x86_64/patch/pads.h"

#include <string.h>

enum {
    STONES_TO_TRY = 8,
};

/* The prefixes that have no effect on a jump or a hop: REX, and the segment overrides. */
static const uint8_t idle_prefixes[] = {0x40, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46, 0x47,
                                        0x48, 0x49, 0x4a, 0x4b, 0x4c, 0x4d, 0x4e, 0x4f,
                                        0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0};

struct route {
    uint64_t stone, pad;
};

static uint8_t opcode_of(enum window_kind kind)
{
    return kind == WINDOW_JUMP ? JUMP : HOP;
}

static void take_hop(struct chooser *chooser, size_t first, size_t last, struct route route)
{
    chooser_take(chooser, first, last, WINDOW_HOP);
    chooser->choices[first].route.stone = route.stone;
    chooser->choices[first].route.pad = route.pad;
}

/* `is_tried` is set if a stone can be there, whether or not a pad can be reached from it. */
static struct route route_by_stone(struct chooser *chooser, uint64_t hop, uint64_t stone,
                                   bool *is_tried)
{
    size_t mark = chooser->journal.count;
    if (!(*is_tried = pads_take_at(chooser, hop, stone, HOP_SIZE)))
        return (struct route){0};
    uint64_t pad = pads_take(chooser, stone);
    if (!pad) {
        chooser->reserved.count--;
        chooser_undo(chooser, mark);
    }
    return (struct route){stone, pad};
}

static struct route find_route(struct chooser *chooser, uint64_t hop)
{
    struct route route = {.pad = pads_take(chooser, hop)};
    unsigned tried = 0;
    /* The farthest stones are tried first, on each side in turn. */
    for (int step = 2 * HOP_REACH + 1; !route.pad && step > 0 && tried < STONES_TO_TRY; step--) {
        bool is_tried;
        route = route_by_stone(chooser, hop, hop + HOP_SIZE + (step % 2 ? step / 2 : -step / 2),
                               &is_tried);
        tried += is_tried;
    }
    return route;
}

static bool hop_from(struct chooser *chooser, size_t first, size_t last)
{
    memset(chooser->taken + first, true, last + 1 - first);
    struct route route = find_route(chooser, chooser->instructions[first].address);
    memset(chooser->taken + first, false, last + 1 - first);
    if (route.pad)
        take_hop(chooser, first, last, route);
    return route.pad;
}

/* Whether the instruction can be in a hop's window, after another. */
static bool can_follow(const struct chooser *chooser, size_t index)
{
    return index < chooser->count && !chooser->barrier[index] &&
           chooser->first_source[index] == UNIT_NOWHERE && chooser_can_move(chooser, index) &&
           !chooser->choices[index].covered;
}

/* Puts the instruction and the one before it in one window. */
static bool hop_from_pair(struct chooser *chooser, size_t index)
{
    return can_follow(chooser, index) && chooser_can_move(chooser, index - 1) &&
           !chooser->choices[index - 1].covered && hop_from(chooser, index - 1, index);
}

/* Where there is no room for a jump before the stone, makes a window there that a hop leaves. */
static bool hop_over(struct chooser *chooser, uint64_t stone)
{
    size_t count = COUNT_UP_TO(&chooser->unit->instructions, address, stone);
    size_t first = count - 1, last = first;
    if (!count || chooser->instructions[first].address == stone ||
        chooser_is_reserved(chooser, stone, HOP_SIZE))
        return false;
    while (instruction_end(&chooser->instructions[last]) < stone + HOP_SIZE)
        if (!can_follow(chooser, ++last))
            return false;
    for (; chooser->instructions[first].address + HOP_SIZE > stone; first--)
        if (!can_follow(chooser, first))
            return false;
    return chooser_can_move(chooser, first) && !chooser->choices[first].covered &&
           !chooser->choices[first].dead && hop_from(chooser, first, last);
}

/* Makes a one-byte hop at `index`, given that `next` follows it. */
static bool lean_on(struct chooser *chooser, size_t index, uint8_t next)
{
    struct route route = {.pad = hop_target(chooser->instructions[index].address, next)};
    uint64_t hop = chooser->instructions[index].address, target = route.pad;
    bool has_stone = true;
    if (!pads_take_at(chooser, hop, target, JUMP_SIZE))
        route = route_by_stone(chooser, hop, target, &has_stone);
    if (!has_stone && hop_over(chooser, target))
        route = route_by_stone(chooser, hop, target, &has_stone);
    if (route.pad)
        take_hop(chooser, index, index, route);
    return route.pad;
}

static bool lean_on_original(struct chooser *chooser, size_t index)
{
    const struct unit *unit = chooser->unit;
    const struct instruction *next = &chooser->instructions[index + 1];
    /* Another unit may yet borrow it. */
    if (next->flags & INSTRUCTION_FILLER)
        return false;
    chooser->taken[index + 1] = true;
    chooser->taken[index + 1] = lean_on(chooser, index, unit->bytes[next->address - unit->start]);
    return chooser->taken[index + 1];
}

/* Makes the window at `head` a byte longer than what leads out of it, if need be by making that a
   hop. */
static bool make_room_for_prefix(struct chooser *chooser, size_t head)
{
    uint64_t start = chooser->instructions[head].address;
    size_t tail = head;
    while (chooser->choices[tail + 1].covered && !chooser->choices[tail + 1].opens)
        tail++;
    size_t last = tail;
    if (chooser->choices[head].kind == WINDOW_JUMP)
        return (!chooser_is_reserved(chooser, start + JUMP_SIZE, 1) &&
                chooser_allows_jump(chooser, start + 1) &&
                chooser_extend(chooser, &last, start + JUMP_SIZE + 1) &&
                chooser_cover_run(chooser, head, last)) ||
               hop_from(chooser, head, tail);
    uint64_t size = instruction_end(&chooser->instructions[tail]) - start;
    if (size != HOP_SIZE || !can_follow(chooser, tail + 1))
        return size > HOP_SIZE && !chooser_is_reserved(chooser, start + HOP_SIZE, 1);
    chooser_take(chooser, head, tail + 1, WINDOW_HOP);
    return true;
}

static bool lean_on_window(struct chooser *chooser, size_t index)
{
    struct choice *next = &chooser->choices[index + 1];
    uint8_t own_prefix = next->route.prefix;
    if (next->kind == WINDOW_TRAP)
        return false;
    if (!own_prefix && lean_on(chooser, index, opcode_of(next->kind)))
        return true;
    if (!own_prefix && !make_room_for_prefix(chooser, index + 1))
        return false;
    for (const uint8_t *prefix = idle_prefixes; *prefix; prefix++) {
        next->route.prefix = *prefix;
        if (lean_on(chooser, index, *prefix))
            return true;
    }
    next->route.prefix = own_prefix;
    return !own_prefix && lean_on(chooser, index, opcode_of(next->kind));
}

static bool hop_onward(struct chooser *chooser, size_t index)
{
    return chooser->instructions[index].length >= HOP_SIZE ? hop_from(chooser, index, index)
                                                           : hop_from_pair(chooser, index + 1);
}

static bool lean(struct chooser *chooser, size_t index)
{
    size_t next = index + 1;
    if (next == chooser->count || chooser->choices[next].dead)
        return false;
    chooser->taken[index] = true;
    if (chooser->choices[next].covered)
        chooser->taken[index] = lean_on_window(chooser, index);
    else
        chooser->taken[index] = chooser_can_move(chooser, next) &&
                                (lean_on_original(chooser, index) ||
                                 ((chooser_cover(chooser, next) || hop_onward(chooser, next)) &&
                                  lean_on_window(chooser, index)));
    return chooser->taken[index];
}

/* A one-byte hop at the instruction before has no choice of where it leads, so it is made first. */
static bool lean_after(struct chooser *chooser, size_t index)
{
    chooser->taken[index] = chooser->taken[index - 1] = true;
    chooser->taken[index - 1] = lean_on(chooser, index - 1, opcode_of(WINDOW_HOP));
    if (lean(chooser, index))
        return true;
    if (chooser->taken[index - 1])
        chooser_take(chooser, index - 1, index - 1, WINDOW_TRAP);
    return false;
}

/* Where the plan's variant forbids a jump, it may allow one that a prefix has moved a byte on. */
static bool jump_after_prefix(struct chooser *chooser, size_t index)
{
    uint64_t start = chooser->instructions[index].address;
    size_t last = index, mark = chooser->journal.count;
    if (chooser_allows_jump(chooser, start) || !chooser_allows_jump(chooser, start + 1) ||
        chooser_is_reserved(chooser, start, JUMP_SIZE + 1) ||
        !chooser_extend(chooser, &last, start + JUMP_SIZE + 1))
        return false;
    struct choice *choice = &chooser->choices[index];
    VECTOR_PUSH(&chooser->journal, {index, *choice});
    choice->covered = choice->opens = true;
    choice->route.prefix = idle_prefixes[0];
    if (chooser_cover_run(chooser, index, last))
        return true;
    chooser_undo(chooser, mark);
    return false;
}

void cramped_prepare(struct chooser *chooser, index_list *needed)
{
    (void)chooser, (void)needed;
}

bool cramped_cover(struct chooser *chooser, size_t index, bool follows_hook)
{
    if (jump_after_prefix(chooser, index))
        return true;
    bool follows_short_hook = follows_hook && chooser->instructions[index - 1].length < HOP_SIZE;
    if (chooser->instructions[index].length >= HOP_SIZE)
        return (follows_short_hook && hop_from_pair(chooser, index)) ||
               hop_from(chooser, index, index);
    if (hop_from_pair(chooser, index) || hop_from_pair(chooser, index + 1))
        return true;
    return follows_short_hook && chooser->barrier[index - 1] &&
                   !chooser->choices[index - 1].covered && chooser_can_move(chooser, index - 1)
               ? lean_after(chooser, index)
               : lean(chooser, index);
}
