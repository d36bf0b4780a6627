/* Rewriting an operand that counts from its instruction, so that the instruction can lie anywhere.
 */
#include "arch/x86_64/patch/operands.h"

#include "machine/abi/registers.h"
#include "support/vector.h"

#include <string.h>

static const uint8_t encodings[] = {0, 2, 1, 3, 6, 7, 5, 4};

unsigned register_encoding(unsigned number)
{
    return number < COUNT_OF(encodings) ? encodings[number] : number;
}

unsigned register_number(ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (name == ZYDIS_REGISTER_RAX + register_encoding(number))
            return number;
    return NO_REGISTER;
}

unsigned operand_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_number(operand->reg.value)
                                                        : NO_REGISTER;
}

bool operands_use_register(const ZydisDecodedOperand *operands, size_t count, ZydisRegister wanted)
{
    for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
        ZydisRegister used = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value
                             : operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? operand->mem.base
                                                                          : ZYDIS_REGISTER_NONE;
        if (ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, used) == wanted)
            return true;
    }
    return false;
}

/* A relative operand ignores the bit that extends the base register. It must now be off. */
static void clear_base_extension(const ZydisDecodedInstruction *decoded, uint8_t *bytes)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        bytes[raw->evex.offset + 1] |= 0x20;
    else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
        bytes[raw->xop.offset + 1] |= 0x20;
    else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        bytes[raw->vex.offset + 1] |= raw->vex.size == 3 ? 0x20 : 0;
    else if (decoded->attributes & ZYDIS_ATTRIB_HAS_REX)
        bytes[raw->rex.offset] &= ~1;
}

void instruction_rebase(const uint8_t *bytes, size_t length, struct rebased *rebased)
{
    static const struct spare {
        ZydisRegister name;
        uint8_t in_dwarf;
    } spares[] = {{ZYDIS_REGISTER_RSI, PTAP_RSI},
                  {ZYDIS_REGISTER_RDI, PTAP_RDI},
                  {ZYDIS_REGISTER_RBX, PTAP_RBX}};
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderDecodeFull(&decoder, bytes, length, &decoded, operands);
    const struct spare *spare = spares;
    while (spare + 1 < spares + COUNT_OF(spares) &&
           operands_use_register(operands, decoded.operand_count, spare->name))
        spare++;
    *rebased = (struct rebased){
        .base = ZydisRegisterGetId(spare->name),
        .base_in_dwarf = spare->in_dwarf,
        .uses_stack = operands_use_register(operands, decoded.operand_count, ZYDIS_REGISTER_RSP)};
    uint8_t *copy = memcpy(rebased->bytes, bytes, length),
            *operand = copy + decoded.raw.modrm.offset;
    *operand = 0x80 | (*operand & 0x38) | rebased->base;
    memset(copy + decoded.raw.disp.offset, 0, sizeof(int32_t));
    clear_base_extension(&decoded, copy);
}
