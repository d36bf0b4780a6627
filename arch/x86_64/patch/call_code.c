#include "arch/x86_64/patch/call_code.h"

#include <string.h>

ZydisRegister call_code_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
               ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
               : ZYDIS_REGISTER_NONE;
}

bool call_code_writes(const struct unit *unit, size_t index, ZydisRegister wanted,
                      struct decoded *decoded)
{
    const struct instruction *at = &unit->instructions.items[index];
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, unit->bytes + (at->address - unit->start),
                                             at->length, &decoded->instruction,
                                             decoded->operands))) {
        *decoded = (struct decoded){0};
        return true;
    }
    bool writes = wanted == ZYDIS_REGISTER_RAX &&
                  (instruction_is_call(at) || at->flags & INSTRUCTION_SYSTEM_CALL);
    for (size_t operand = 0; operand < decoded->instruction.operand_count; operand++)
        writes |= decoded->operands[operand].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                  call_code_register(&decoded->operands[operand]) == wanted;
    return writes;
}

long call_code_source(const struct decoded *decoded, ZydisRegister *wanted)
{
    const ZydisDecodedOperand *source = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    bool is_whole = decoded->operands[0].size >= 32;
    if (is_whole && mnemonic == ZYDIS_MNEMONIC_XOR && call_code_register(source) == *wanted)
        return 0;
    if (is_whole && mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (uint32_t)source->imm.value.u;
    *wanted = is_whole && mnemonic == ZYDIS_MNEMONIC_MOV ? call_code_register(source)
                                                         : ZYDIS_REGISTER_NONE;
    return CALL_CODE_UNKNOWN;
}

size_t call_code_decode_up_to(struct unit *unit, const uint8_t *bytes, uint64_t address,
                              size_t lead, size_t size)
{
    struct instruction instruction;
    unit->instructions.count = 0;
    *unit = (struct unit){address - lead, address + size, bytes - lead, unit->instructions, 0, 0};
    for (uint64_t at = unit->start; at <= address;)
        if (instruction_decode(unit->bytes + (at - unit->start), unit->end - at, at,
                               &instruction)) {
            VECTOR_PUSH(&unit->instructions, instruction);
            at += instruction.length;
        } else {
            unit->instructions.count = 0;
            at++;
        }
    return unit_find(unit, address);
}

/* The second byte is the rarer. */
const uint8_t *call_code_next(const uint8_t *at, const uint8_t *end)
{
    while (at + 1 < end && (at = memchr(at + 1, 0x05, end - at - 1)))
        if (at[-1] == 0x0f)
            return at - 1;
    return NULL;
}
