/* Reading the code around a `syscall` instruction. */
#include "runner/patch/object/call_code.h"

#include "arch/x86_64/patch/operands.h"

#include <string.h>

enum {
    LOAD_EAX = 0xb8,
};

static struct register_write describe(const struct decoded *decoded, unsigned number)
{
    const ZydisDecodedOperand *source = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    struct register_write write = {CALL_CODE_UNKNOWN, CALL_CODE_NO_REGISTER,
                                   mnemonic == ZYDIS_MNEMONIC_MOV};
    if (decoded->operands[0].size < 32)
        return write;
    if (mnemonic == ZYDIS_MNEMONIC_XOR && operand_register(source) == number)
        write.constant = 0;
    else if (write.is_move && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        write.constant = (uint32_t)source->imm.value.u;
    else if (write.is_move && operand_register(source) != NO_REGISTER)
        write.copied = operand_register(source);
    return write;
}

bool call_code_writes(const struct unit *unit, size_t index, unsigned number,
                      struct register_write *write)
{
    const struct instruction *at = &unit->instructions.items[index];
    struct decoded decoded;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    *write = (struct register_write){CALL_CODE_UNKNOWN, CALL_CODE_NO_REGISTER, false};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, unit->bytes + (at->address - unit->start),
                                             at->length, &decoded.instruction, decoded.operands)))
        return true;
    bool writes =
        number == PTAP_RAX && (instruction_is_call(at) || at->flags & INSTRUCTION_SYSTEM_CALL);
    for (size_t operand = 0; operand < decoded.instruction.operand_count; operand++)
        writes |= decoded.operands[operand].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                  operand_register(&decoded.operands[operand]) == number;
    if (writes)
        *write = describe(&decoded, number);
    return writes;
}

bool call_code_outlasts_calls(unsigned number)
{
    return number == PTAP_RBX || number == PTAP_RBP || number >= PTAP_R12;
}

/* The second byte is the rarer. */
const uint8_t *call_code_next(const uint8_t *at, const uint8_t *end)
{
    while (at + 1 < end && (at = memchr(at + 1, 0x05, end - at - 1)))
        if (at[-1] == 0x0f)
            return at - 1;
    return NULL;
}

long call_code_plain_number(const uint8_t *call, size_t room)
{
    uint32_t number;
    if (room <= sizeof number || call[-1 - (int)sizeof number] != LOAD_EAX)
        return CALL_CODE_UNKNOWN;
    memcpy(&number, call - sizeof number, sizeof number);
    return number;
}

bool call_code_is_cancellation_point(const struct unit *unit)
{
    const struct instruction *first = unit->instructions.items;
    first += first->flags & INSTRUCTION_LANDING ? 1 : 0;
    return first->length == 2 &&
           memcmp(unit->bytes + (first->address - unit->start), "\x8b\x07", 2) == 0;
}

/* rdgsbase and wrgsbase: f3, perhaps a REX prefix, 0f ae, and a register with /1 or /3. */
const uint8_t *call_code_next_use_of_slot(const uint8_t *at, const uint8_t *end, size_t *size)
{
    const uint8_t *first = at;
    for (at++; end - at > 2 && (at = memchr(at + 1, 0xae, end - at - 2));) {
        const uint8_t *start = (at[-2] & 0xf0) == 0x40 && at - first > 2 ? at - 3 : at - 2;
        *size = at + 2 - start;
        if (at[-1] == 0x0f && (at[1] & 0xe8) == 0xc8 && *start == 0xf3)
            return start;
    }
    return NULL;
}
