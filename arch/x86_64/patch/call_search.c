/* Finding the system calls that are to be announced. Nearly every `syscall` has a constant number,
   and most of those are left alone. One that takes any number, as syscall(2) does, gets a hook that
   looks at the number. A hook goes on a long instruction before the call where there is one, so
   that no thread sleeps in a stub. */
#include "runner/patch/object/call_search.h"

#include "abi/user/calls.h"
#include "arch/x86_64/patch/call_code.h"
#include "machine/patch/jumps.h"

#include <string.h>

enum {
    LOAD_EAX = 0xb8,
};

struct finder {
    struct binary *binary;
    struct hooks *hooks;
    struct unit unit;
    bool wants_remaps;
};

/* The last instruction before `end` that writes the register, by address; or UNIT_NOWHERE. */
static size_t last_writer(const struct finder *finder, size_t end, ZydisRegister wanted,
                          struct decoded *decoded)
{
    while (end-- > 0)
        if (call_code_writes(&finder->unit, end, wanted, decoded))
            return end;
    return UNIT_NOWHERE;
}

/* The constant that the register holds at instruction `end`, or CALL_CODE_UNKNOWN. */
static long constant_in(const struct finder *finder, size_t end, ZydisRegister wanted)
{
    struct decoded decoded;
    long value = CALL_CODE_UNKNOWN;
    while (value == CALL_CODE_UNKNOWN && wanted != ZYDIS_REGISTER_NONE &&
           (end = last_writer(finder, end, wanted, &decoded)) != UNIT_NOWHERE)
        value = call_code_source(&decoded, &wanted);
    return value;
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

/* musl, and glibc from 2.41, send read, write and their like through one function, which starts by
   loading the flag for cancellation. None of the announced calls goes that way. */
static bool is_cancellation_point(const struct unit *unit)
{
    const struct instruction *first = unit->instructions.items;
    first += first->flags & INSTRUCTION_LANDING ? 1 : 0;
    return first->length == 2 &&
           memcmp(unit->bytes + (first->address - unit->start), "\x8b\x07", 2) == 0;
}

/* The first instruction from `first` on that comes after the loading of four arguments. */
static size_t after_arguments(const struct finder *finder, size_t first, size_t call)
{
    static const ZydisRegister arguments[] = {ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
                                              ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_R10};
    struct decoded decoded;
    for (size_t index = 0; index < COUNT_OF(arguments); index++) {
        size_t loaded = last_writer(finder, call, arguments[index], &decoded);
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
    struct decoded decoded;
    const struct unit *unit = &finder->unit;
    long number = constant_in(finder, call, ZYDIS_REGISTER_RAX);
    size_t first = straight_run(unit, call);
    size_t numbered = last_writer(finder, call, ZYDIS_REGISTER_RAX, &decoded);
    size_t loaded = last_writer(finder, call, ZYDIS_REGISTER_RDI, &decoded);
    if (number == CALL_CODE_UNKNOWN) {
        if (!unit->known || is_cancellation_point(unit)) {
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
        long argument = constant_in(finder, call, ZYDIS_REGISTER_RDI);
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

/* Whether the call comes straight after `mov $NUMBER, %eax`, with a number that is of no interest.
 */
static bool is_plainly_ordinary(const struct finder *finder, const uint8_t *call, size_t room)
{
    uint32_t number;
    if (room <= sizeof number || call[-1 - (int)sizeof number] != LOAD_EAX)
        return false;
    memcpy(&number, call - sizeof number, sizeof number);
    return number < PTAP_CALL_UNSEEN_OPEN && !ptap_call_is_announced(number, false, 0) &&
           !depends_on_arguments(finder, number);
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

/* rdgsbase and wrgsbase: f3, perhaps a REX prefix, 0f ae, and a register with /1 or /3. */
static void find_uses_of_gs(struct finder *finder, const uint8_t *code, size_t size,
                            uint64_t address)
{
    for (const uint8_t *at = code + 2; (at = memchr(at + 1, 0xae, code + size - at - 2));) {
        const uint8_t *start = (at[-2] & 0xf0) == 0x40 ? at - 3 : at - 2;
        size_t room = start - code;
        if (at[-1] == 0x0f && (at[1] & 0xe8) == 0xc8 && *start == 0xf3 &&
            confirm(finder, start, address + room, room, at + 2 - start) != UNIT_NOWHERE &&
            finder->unit.known)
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
            find_uses_of_gs(&finder, code, size, segment->address);
        }
    }
    unit_release(&finder.unit);
}
