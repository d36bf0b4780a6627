/* Decoding x86-64, with Zydis. */
#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/patch/assembly.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    LONGEST_COMPUTATION = 48,
};

static bool uses_register(const ZydisDecodedOperand *operands, size_t count, ZydisRegister wanted)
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

/* The bit that extends the base register meant nothing, and now must be off. */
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
           uses_register(operands, decoded.operand_count, spare->name))
        spare++;
    *rebased = (struct rebased){
        .base = ZydisRegisterGetId(spare->name),
        .base_in_dwarf = spare->in_dwarf,
        .uses_stack = uses_register(operands, decoded.operand_count, ZYDIS_REGISTER_RSP)};
    uint8_t *copy = memcpy(rebased->bytes, bytes, length),
            *operand = copy + decoded.raw.modrm.offset;
    *operand = 0x80 | (*operand & 0x38) | rebased->base;
    memset(copy + decoded.raw.disp.offset, 0, sizeof(int32_t));
    clear_base_extension(&decoded, copy);
}

static bool is_arithmetic(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_OR ||
           mnemonic == ZYDIS_MNEMONIC_LEA;
}

bool instruction_computes_from(const uint8_t *source, size_t size)
{
    bool is_lea = source[-1] == 0x8d;
    uint8_t rex = source[is_lea ? -2 : -1];
    unsigned number = (is_lea ? *source >> 3 & 7 : *source & 7) +
                      ((rex & 0xf0) == 0x40 && rex & (is_lea ? 4 : 1) ? 8 : 0);
    ZydisRegister loaded = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, number);
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t at = JUMP_SIZE; at < size && at < LONGEST_COMPUTATION &&
                                ZYAN_SUCCESS(ZydisDecoderDecodeFull(
                                    &decoder, source + at, size - at, &decoded, operands)) &&
                                x86_summarize(&decoded, 0).flow == FLOW_NEXT;
         at += decoded.length) {
        size_t first = decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
        if (is_arithmetic(decoded.mnemonic) &&
            uses_register(operands + first, decoded.operand_count_visible - first, loaded))
            return true;
        if (operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands->actions == ZYDIS_OPERAND_ACTION_WRITE && uses_register(operands, 1, loaded))
            break;
    }
    return false;
}

static inline bool is_sought(const struct crossing_search *search, uint64_t address)
{
    return address - search->start < search->end - search->start;
}

/* `last` is the byte before 32 bits. These are mov to a register, to memory at one, and push. */
static bool has_immediate(const uint8_t *last)
{
    return (*last & 0xf8) == 0xb8 || *last == 0x68 || last[-1] == 0xc7;
}

void instruction_scan_long(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
                           const struct crossing_search *search)
{
    const struct crossing_search sought = *search; /* a copy can stay in registers */
    for (size_t at = 1; at + JUMP_SIZE <= size; at++) {
        int32_t field;
        memcpy(&field, bytes + at + 1, sizeof field);
        uint64_t source = address + at, target = source + JUMP_SIZE + field;
        if (is_fixed && is_sought(&sought, field) && has_immediate(bytes + at))
            sought.found(sought.data, (struct crossing){source, field, CROSSING_ADDRESS});
        if (!is_sought(&sought, target))
            continue;
        if (bytes[at] == 0xe8)
            sought.found(sought.data, (struct crossing){source, target, CROSSING_CALL});
        else if (bytes[at] == 0xe9 || (bytes[at - 1] == 0x0f && (bytes[at] & 0xf0) == 0x80))
            sought.found(sought.data, (struct crossing){source, target, CROSSING_JUMP});
        else if (bytes[at - 1] == 0x8d && (bytes[at] & 0xc7) == 0x05) /* lea field(%rip) */
            sought.found(sought.data, (struct crossing){source, target, CROSSING_ADDRESS});
    }
}

void instruction_scan_short(const uint8_t *bytes, size_t size, uint64_t address,
                            const struct crossing_search *search)
{
    for (size_t at = 0; at + HOP_SIZE <= size; at++) {
        uint64_t target = address + at + HOP_SIZE + (int8_t)bytes[at + 1];
        if (is_sought(search, target) && (bytes[at] == 0xeb || (bytes[at] & 0xf0) == 0x70))
            search->found(search->data, (struct crossing){address + at, target, CROSSING_JUMP});
    }
}
