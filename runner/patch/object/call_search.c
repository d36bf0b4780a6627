/* Finding the system calls that are to be announced. Nearly every one has a constant number,
   and most of those are left alone. One that takes any number, as syscall(2) does, gets a hook that
   looks at the number. A hook goes on a long instruction before the call where there is one, so
   that no thread sleeps in a stub. */
#include "runner/patch/object/call_search.h"

#include "abi/user/calls.h"
#include "machine/patch/jumps.h"
#include "runner/patch/object/call_code.h"

struct finder {
    struct binary *binary;
    struct hooks *hooks;
    struct unit unit;
    bool wants_remaps;
};

/* The last instruction before `end` that writes the register, by address; or UNIT_NOWHERE. */
static size_t last_writer(const struct finder *finder, size_t end, unsigned wanted,
                          struct register_write *write)
{
    while (end-- > 0)
        if (call_code_writes(&finder->unit, end, wanted, write))
            return end;
    return UNIT_NOWHERE;
}

/* The constant that the register holds at instruction `end`, or CALL_CODE_UNKNOWN. */
static long constant_in(const struct finder *finder, size_t end, unsigned wanted)
{
    struct register_write write = {CALL_CODE_UNKNOWN, wanted, false};
    while (write.constant == CALL_CODE_UNKNOWN && write.copied != CALL_CODE_NO_REGISTER)
        if ((end = last_writer(finder, end, write.copied, &write)) == UNIT_NOWHERE)
            return CALL_CODE_UNKNOWN;
    return write.constant;
}

/* The first instruction from which control runs straight on to `call`. */
static size_t straight_run(const struct unit *unit, size_t call)
{
    const struct instruction *instructions = unit->instructions.items;
    bool *targeted = unit_jump_targets(unit);
    size_t first = call;
    while (first > 0 && !targeted[first] && instructions[first - 1].flow == FLOW_NEXT &&
           !(instructions[first - 1].flags & INSTRUCTION_NO_STEP) &&
           instructions[call].address - instructions[first - 1].address <= CALLS_MOST_LEAD)
        first--;
    free(targeted);
    return first;
}

/* The instruction to hook, among `first` to `call`: the last that is as long as a jump, or else the
   last that leaves room for a jump before the call. */
static size_t choose_hooked(const struct unit *unit, size_t first, size_t call)
{
    const struct instruction *instructions = unit->instructions.items;
    for (size_t index = call; index-- > first;)
        if (instructions[index].length >= JUMP_SIZE)
            return index;
    for (size_t index = call; index-- > first;)
        if (instructions[call].address - instructions[index].address >= JUMP_SIZE)
            return index;
    return call;
}

/* The first instruction from `first` on that comes after the loading of four arguments. */
static size_t after_arguments(const struct finder *finder, size_t first, size_t call)
{
    static const unsigned arguments[] = {PTAP_CALL_FIRST_ARGUMENT, PTAP_CALL_SECOND_ARGUMENT,
                                         PTAP_CALL_THIRD_ARGUMENT, PTAP_CALL_FOURTH_ARGUMENT};
    struct register_write write;
    for (size_t index = 0; index < COUNT_OF(arguments); index++) {
        size_t loaded = last_writer(finder, call, arguments[index], &write);
        first = loaded != UNIT_NOWHERE && loaded >= first ? loaded + 1 : first;
    }
    return first;
}

static void note_unseen(struct finder *finder, size_t call, uint16_t which)
{
    VECTOR_PUSH(finder->hooks, {finder->unit.instructions.items[call].address, PTAP_NONE,
                                PTAP_HOOK_CALL, .flags = which << PTAP_CALL_SHIFT});
}

/* Whether the hook decides by the call's arguments. A loader opens and maps only libraries. */
static bool depends_on_arguments(const struct finder *finder, long number)
{
    return finder->wants_remaps && (ptap_call_touches_code(number) || ptap_call_opens(number));
}

static void add_call(struct finder *finder, size_t call)
{
    struct register_write write;
    const struct unit *unit = &finder->unit;
    long number = constant_in(finder, call, PTAP_CALL_NUMBER);
    size_t first = straight_run(unit, call);
    size_t numbered = last_writer(finder, call, PTAP_CALL_NUMBER, &write);
    size_t loaded = last_writer(finder, call, PTAP_CALL_FIRST_ARGUMENT, &write);
    if (number == CALL_CODE_UNKNOWN) {
        if (!unit->known || call_code_is_cancellation_point(unit)) {
            note_unseen(finder, call, unit->known ? PTAP_CALL_UNSEEN_OPEN : PTAP_CALL_UNSEEN);
            return;
        }
        first = numbered != UNIT_NOWHERE && numbered >= first ? numbered + 1 : first;
    } else if (depends_on_arguments(finder, number)) {
        if (!unit->known) {
            note_unseen(finder, call, PTAP_CALL_UNSEEN);
            return;
        }
        first = after_arguments(finder, first, call);
    } else {
        long argument = constant_in(finder, call, PTAP_CALL_FIRST_ARGUMENT);
        if (!ptap_call_is_announced(number, argument != CALL_CODE_UNKNOWN && loaded >= first,
                                    argument))
            return;
    }
    size_t hooked = choose_hooked(unit, first, call);
    uint16_t flags = (number == CALL_CODE_UNKNOWN ? PTAP_CALL_ANY : number) << PTAP_CALL_SHIFT;
    if (loaded == UNIT_NOWHERE || loaded < hooked)
        flags |= PTAP_CALL_HAS_ARGUMENT;
    if (after_arguments(finder, hooked, call) == hooked)
        flags |= PTAP_CALL_HAS_ARGUMENTS;
    VECTOR_PUSH(finder->hooks, {unit->instructions.items[hooked].address, PTAP_NONE, PTAP_HOOK_CALL,
                                .flags = flags});
}

/* Leaves the code around the instruction in the finder's unit. `room` is what precedes it. */
static size_t confirm(struct finder *finder, const uint8_t *bytes, uint64_t address, size_t room,
                      size_t size)
{
    uint64_t start, end;
    size_t lead = room < CALLS_MOST_LEAD ? room : CALLS_MOST_LEAD;
    size_t index = call_code_decode_up_to(&finder->unit, bytes, address, lead, size);
    if (index == UNIT_NOWHERE)
        index = call_code_decode_up_to(&finder->unit, bytes, address, lead / 2, size);
    if (index == UNIT_NOWHERE || !binary_code_around(finder->binary, address, &start, &end))
        return index;
    unit_release(&finder->unit);
    unit_decode(finder->binary, address, &finder->unit);
    return unit_find(&finder->unit, address);
}

/* Whether the call comes straight after the loading of a number that is of no interest. */
static bool is_plainly_ordinary(const struct finder *finder, const uint8_t *call, size_t room)
{
    long number = call_code_plain_number(call, room);
    return number != CALL_CODE_UNKNOWN && number < PTAP_CALL_UNSEEN_OPEN &&
           !ptap_call_is_announced(number, false, 0) && !depends_on_arguments(finder, number);
}

static void find_calls(struct finder *finder, const uint8_t *code, size_t size, uint64_t address)
{
    for (const uint8_t *at = code; (at = call_code_next(at, code + size)); at++) {
        size_t room = at - code;
        if (is_plainly_ordinary(finder, at, room))
            continue;
        size_t index = confirm(finder, at, address + room, room, PTAP_CALL_SIZE);
        if (index != UNIT_NOWHERE)
            add_call(finder, index);
    }
}

/* Where instructions are aligned, data hardly ever looks like one. */
static void find_uses_of_slot(struct finder *finder, const uint8_t *code, size_t size,
                              uint64_t address)
{
    size_t length;
    for (const uint8_t *at = code; (at = call_code_next_use_of_slot(at, code + size, &length));
         at++) {
        size_t room = at - code;
        if (confirm(finder, at, address + room, room, length) != UNIT_NOWHERE &&
            (finder->unit.known || INSTRUCTION_LEAST_SIZE > 1))
            VECTOR_PUSH(finder->hooks, {address + room, PTAP_NONE, PTAP_HOOK_CALL,
                                        .flags = PTAP_CALL_USES_SLOT_REGISTER << PTAP_CALL_SHIFT});
    }
}

void call_search(struct hooks *hooks, struct binary *binary)
{
    struct finder finder = {.binary = binary, .hooks = hooks};
    /* A loader has its own way to tell of what it maps. */
    finder.wants_remaps = !binary_is_only_loader(binary);
    size_t count, size;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *code = binary_bytes(binary, segment->address, &size);
        if (segment->executable && code && size > JUMP_SIZE) {
            find_calls(&finder, code, size, segment->address);
            find_uses_of_slot(&finder, code, size, segment->address);
        }
    }
    unit_release(&finder.unit);
}
