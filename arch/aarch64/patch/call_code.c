/* Reading the code around an `svc` instruction. */
#include "runner/patch/object/call_code.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

#include <string.h>

static struct register_write describe(const struct a64_operation *operation, unsigned number)
{
    struct register_write write = {CALL_CODE_UNKNOWN, CALL_CODE_NO_REGISTER, false};
    if (operation->value != number)
        return write;
    bool is_whole = operation->kind == A64_MOVE && operation->size >= 4 && !operation->skip &&
                    !operation->place && !operation->keeps_rest;
    write.is_move = is_whole || operation->kind == A64_CONSTANT || operation->kind == A64_LOAD;
    if (operation->kind == A64_CONSTANT)
        write.constant = (uint32_t)operation->constant;
    else if (is_whole && operation->source == A64_ZERO)
        write.constant = 0;
    else if (is_whole && operation->source < A64_SP)
        write.copied = operation->source;
    return write;
}

bool call_code_writes(const struct unit *unit, size_t index, unsigned number,
                      struct register_write *write)
{
    const struct instruction *at = &unit->instructions.items[index];
    struct a64_operation operation = a64_operation_of(at->encoding.word);
    *write = describe(&operation, number);
    return operation.writes & a64_bit(number) ||
           (instruction_is_call(at) && !call_code_outlasts_calls(number)) ||
           (number == PTAP_CALL_RESULT && at->flags & INSTRUCTION_SYSTEM_CALL);
}

bool call_code_outlasts_calls(unsigned number)
{
    return number >= A64_FIRST_PRESERVED && number != A64_LINK;
}

/* Files are mapped, and code is copied, with its alignment. */
static const uint8_t *next_word(const uint8_t *at, const uint8_t *end, uint32_t mask,
                                uint32_t wanted)
{
    uint32_t word;
    for (at += -(uintptr_t)at % A64_SIZE; end - at >= A64_SIZE; at += A64_SIZE) {
        memcpy(&word, at, sizeof word);
        if ((word & mask) == wanted)
            return at;
    }
    return NULL;
}

/* Linux takes no notice of the instruction's constant. */
const uint8_t *call_code_next(const uint8_t *at, const uint8_t *end)
{
    return next_word(at, end, 0xffe0001f, 0xd4000001);
}

long call_code_plain_number(const uint8_t *call, size_t room)
{
    uint32_t word = A64_NOP;
    if (room >= sizeof word)
        memcpy(&word, call - sizeof word, sizeof word);
    struct a64_operation operation = a64_operation_of(word);
    return describe(&operation, PTAP_CALL_NUMBER).constant;
}

/* The flag's address is the first argument. */
bool call_code_is_cancellation_point(const struct unit *unit)
{
    const struct instruction *first = unit->instructions.items;
    first += first->flags & INSTRUCTION_LANDING && unit->instructions.count > 1 ? 1 : 0;
    return first->encoding.word == 0xb9400000; /* ldr w0, [x0] */
}

/* msr tpidr_el0. A thread's context is found by its thread pointer. */
const uint8_t *call_code_next_use_of_slot(const uint8_t *at, const uint8_t *end, size_t *size)
{
    *size = A64_SIZE;
    return next_word(at, end, 0xffffffe0, 0xd51bd040);
}
