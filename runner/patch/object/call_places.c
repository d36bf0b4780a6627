/* Finding every system call, and the number that it is reached with. A number counts as a constant
   only if every way to the instruction brings the same, since a place whose number no probe has
   selected is left alone. */
#include "runner/patch/object/call_places.h"

#include "abi/user/call_kinds.h"
#include "abi/user/probed_calls.h"
#include "runner/patch/object/call_code.h"

#include <sys/syscall.h>

enum {
    LEAD = 256,
    OUT_OF_STEP = 32, /* so many bytes at the start of a lead may be decoded wrongly */
    /* Data hardly ever decodes as so many bytes of likely instructions; but it may as the fewer. */
    SURE_CODE = 128,
    LIKELY_CODE = 32,
    LONGEST_RUN = 64, /* from the loading of the number to the call */
    MOST_AROUND = 96, /* of the code that is taken with a call, on each side */
    MOST_VISITS = 500,
    NEAR_EXIT = 32,
};

#define UNSEEN (-2L)

/* A search backward from a call, along every way that leads there. */
struct walk {
    const struct unit *unit;
    bool *targeted;
    uint32_t *visited; /* by instruction: a bit for each register that has been followed there */
    unsigned visits;
    bool follows_copies;
    long number;
};

static bool follow_into(struct walk *walk, size_t index, unsigned wanted);

/* These two return false once the number is known not to be a constant. */
static bool follow_out_of(struct walk *walk, size_t index, unsigned wanted)
{
    struct register_write write;
    if (instruction_is_call(&walk->unit->instructions.items[index]) &&
        !call_code_outlasts_calls(wanted))
        return false;
    if (!call_code_writes(walk->unit, index, wanted, &write))
        return follow_into(walk, index, wanted);
    if (write.constant == CALL_CODE_UNKNOWN)
        return walk->follows_copies && write.copied != CALL_CODE_NO_REGISTER &&
               follow_into(walk, index, write.copied);
    walk->number = walk->number == UNSEEN ? write.constant : walk->number;
    return walk->number == write.constant;
}

static bool follow_into(struct walk *walk, size_t index, unsigned wanted)
{
    const struct unit *unit = walk->unit;
    const struct instruction *instructions = unit->instructions.items;
    uint32_t bit = 1U << wanted;
    if (walk->visited[index] & bit)
        return true;
    walk->visited[index] |= bit;
    if (!index || ++walk->visits > MOST_VISITS)
        return false;
    bool is_fallen_into = !instruction_ends_flow(&instructions[index - 1]);
    if (is_fallen_into && !follow_out_of(walk, index - 1, wanted))
        return false;
    for (size_t source = 0; walk->targeted[index] && source < unit->instructions.count; source++)
        if (unit_jump_target(unit, &instructions[source]) == index &&
            !follow_out_of(walk, source, wanted))
            return false;
    return is_fallen_into || walk->targeted[index] ||
           instructions[index].flags & INSTRUCTION_FILLER;
}

/* `previous` is the instruction before the call. The call itself may be in the next unit. */
static int32_t number_after(const struct unit *unit, size_t previous)
{
    size_t count = unit->instructions.count;
    struct walk walk = {unit, unit_jump_targets(unit),
                        memory_allocate(count * sizeof *walk.visited),
                        .follows_copies = unit->known, .number = UNSEEN};
    VECTOR_EACH (instruction, &unit->instructions)
        walk.follows_copies &= instruction->flow != FLOW_INDIRECT_JUMP;
    bool is_constant = previous + 1 < count ? follow_into(&walk, previous + 1, PTAP_CALL_NUMBER)
                                            : follow_out_of(&walk, previous, PTAP_CALL_NUMBER);
    free(walk.targeted);
    free(walk.visited);
    return is_constant && walk.number >= 0 && walk.number < PTAP_CALL_NUMBERS ? (int32_t)walk.number
                                                                              : -1;
}

static bool is_likely(const struct instruction *instruction)
{
    return !(instruction->flags & INSTRUCTION_UNLIKELY) || instruction->flow == FLOW_HALT;
}

/* How many bytes of likely instructions lead up to the one at `call`. */
static uint64_t likely_length(const struct unit *unit, size_t call, bool starts_in_step)
{
    const struct instruction *instructions = unit->instructions.items;
    size_t first = call;
    while (first && is_likely(&instructions[first - 1]))
        first--;
    return starts_in_step && instructions[first].address == unit->start
               ? SURE_CODE
               : instructions[call].address - instructions[first].address;
}

/* How many of the bytes from `address` on are code. Past the end of the flow that is known only of
   padding, unless plenty of likely instructions follow. */
static uint8_t code_length(struct binary *binary, uint64_t address)
{
    struct instruction each = {.address = address};
    uint64_t sure = 0, likely = 0;
    bool flows = true;
    while (instruction_end(&each) - address < MOST_AROUND + SURE_CODE / 2) {
        if (!instruction_at(binary, instruction_end(&each), &each) || !is_likely(&each))
            return sure;
        uint64_t length = instruction_end(&each) - address;
        likely = length <= MOST_AROUND ? length : likely;
        sure = flows ? likely : sure;
        flows &= instruction_goes_on(&each) && !instruction_is_call(&each);
    }
    return likely;
}

/* For code that has no symbol and no unwind data, as most of a stripped musl has not. `unit` is
   what leads up to the call. False if it must be data. */
static bool judge_undescribed(struct binary *binary, const struct unit *unit, size_t call,
                              bool starts_in_step, struct call_place *place)
{
    const struct instruction *instructions = unit->instructions.items;
    uint64_t likely = likely_length(unit, call, starts_in_step);
    size_t first = call, writer = call;
    struct register_write write;
    bool is_moved = false;
    for (; first && instruction_goes_on(&instructions[first - 1]) &&
           !instruction_is_call(&instructions[first - 1]) &&
           !(instructions[first - 1].flags & INSTRUCTION_UNLIKELY) &&
           place->end - instructions[first - 1].address <= LONGEST_RUN;
         first--)
        if (writer == call && call_code_writes(unit, first - 1, PTAP_CALL_NUMBER, &write)) {
            writer = first - 1;
            is_moved = write.is_move;
        }
    place->number = call ? number_after(unit, call - 1) : -1;
    place->previous = call ? place->end - instructions[call - 1].address : 0;
    if (first < call && (likely >= SURE_CODE || (is_moved && place->number >= 0))) {
        while (likely >= SURE_CODE && first &&
               place->end - instructions[first - 1].address <= MOST_AROUND)
            first--;
        place->before = place->end - instructions[first].address;
        place->after = code_length(binary, place->end);
        return true;
    }
    place->way = CALL_WAY_DOUBTFUL;
    return likely >= SURE_CODE || (likely >= LIKELY_CODE && is_moved);
}

/* glibc's clone ends its frame description just before the call. */
static bool judge_described(struct binary *binary, uint64_t address, struct call_place *place)
{
    struct unit unit;
    struct binary_symbol symbol;
    unit_decode(binary, address - 1, &unit);
    size_t count = COUNT_BELOW(&unit.instructions, address, address);
    const struct instruction *previous = count ? &unit.instructions.items[count - 1] : NULL;
    bool is_real = previous && instruction_end(previous) == address;
    if (is_real && address >= unit.end &&
        (previous->flow != FLOW_NEXT || previous->flags & INSTRUCTION_FILLER ||
         (binary_symbol_at(binary, address, &symbol) && symbol.address == address))) {
        place->way = CALL_WAY_DOUBTFUL;
    } else if (is_real) {
        place->number = number_after(&unit, count - 1);
        place->previous = place->end - previous->address;
    }
    unit_release(&unit);
    return is_real;
}

static bool describes_signal_frame(struct binary *binary, uint64_t address)
{
    return !binary_frame_is_inferred(binary, address) &&
           binary_frame_at(binary, address) == BINARY_FRAME_UNKNOWN;
}

static void add(struct call_places *places, struct binary *binary, struct call_place place)
{
    struct call_place none = {0}, *last = places->count ? &VECTOR_LAST(places) : &none;
    if (place.number == SYS_exit)
        place.way = CALL_WAY_ENDS_THREAD;
    else if (place.number == SYS_rt_sigreturn && !describes_signal_frame(binary, place.end - 1))
        place.way = CALL_WAY_BARE_SIGRETURN;
    else if (last->end == place.end - PTAP_CALL_SIZE)
        place.way = CALL_WAY_DOUBTFUL;
    if (last->number == SYS_munmap && last->way == CALL_WAY_HOOKED && place.number == SYS_exit &&
        place.end - last->end <= NEAR_EXIT)
        last->way = CALL_WAY_UNMAPS_STACK;
    VECTOR_PUSH(places, place);
}

static void search_segment(struct call_places *places, struct binary *binary, const uint8_t *code,
                           size_t size, uint64_t base)
{
    struct unit unit = {0};
    uint64_t start, end;
    for (const uint8_t *at = code; (at = call_code_next(at, code + size)); at++) {
        size_t room = at - code;
        uint64_t address = base + room;
        struct call_place place = {.end = address + PTAP_CALL_SIZE, .number = -1};
        size_t call =
            call_code_decode_up_to(&unit, at, address, room < LEAD ? room : LEAD, PTAP_CALL_SIZE);
        if (call == UNIT_NOWHERE && room > OUT_OF_STEP)
            call = call_code_decode_up_to(&unit, at, address, OUT_OF_STEP, PTAP_CALL_SIZE);
        if (call == UNIT_NOWHERE)
            continue;
        bool is_described = binary_code_around(binary, address - 1, &start, &end);
        if (!is_described && binary_code_around(binary, address, &start, &end))
            place.way = CALL_WAY_DOUBTFUL;
        else if (is_described ? !judge_described(binary, address, &place)
                              : !judge_undescribed(binary, &unit, call, unit.start == base, &place))
            continue;
        add(places, binary, place);
    }
    unit_release(&unit);
}

void call_places_search(struct call_places *places, struct binary *binary)
{
    size_t count, size;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *code = binary_bytes(binary, segment->address, &size);
        if (segment->executable && code)
            search_segment(places, binary, code, size, segment->address);
    }
}

bool call_places_may_be_in(const uint8_t *bytes, size_t size)
{
    return call_code_next(bytes, bytes + size);
}
