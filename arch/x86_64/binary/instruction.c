/* Decodes x86-64 instructions, with Zydis, as far as control flow and fixed addresses go. */
#include "arch/x86_64/binary/instruction.h"

#include "binary/elf/internal.h"

enum {
    LONGEST_STACK_CHECK = 8, /* instructions */
    GO_STACK_GUARD = 16,     /* in a goroutine's record; the next word guards the system stack */
};

bool x86_decode(const struct binary *binary, uint64_t address, struct x86_instruction *decoded)
{
    ZydisDecoder decoder;
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->details,
                                                        decoded->operands));
}

static enum flow flow_of(const ZydisDecodedInstruction *details)
{
    switch (details->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_RET:
        return FLOW_END;
    default:
        return details->mnemonic == ZYDIS_MNEMONIC_UD2 || details->mnemonic == ZYDIS_MNEMONIC_HLT ||
                       details->mnemonic == ZYDIS_MNEMONIC_INT3
                   ? FLOW_END
                   : FLOW_ON;
    }
}

static bool is_unlikely(const ZydisDecodedInstruction *details)
{
    bool is_zeros = details->length == 2 && details->mnemonic == ZYDIS_MNEMONIC_ADD &&
                    !details->opcode && !details->raw.modrm.mod && !details->raw.modrm.reg &&
                    !details->raw.modrm.rm;
    return is_zeros || details->meta.category == ZYDIS_CATEGORY_IO ||
           details->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
           details->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           (details->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED &&
            details->mnemonic != ZYDIS_MNEMONIC_HLT);
}

struct instruction x86_summarize(const struct binary *binary, const struct x86_instruction *decoded,
                                 uint64_t address)
{
    const ZydisDecodedInstruction *details = &decoded->details;
    struct instruction summary = {address, address + details->length, .flow = flow_of(details),
                                  .is_nop = details->mnemonic == ZYDIS_MNEMONIC_NOP,
                                  .is_unlikely = is_unlikely(details)};
    for (size_t i = 0; i < details->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        bool is_constant = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (is_constant && operand->imm.is_relative) {
            summary.target = summary.next + operand->imm.value.s;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   operand->mem.base == ZYDIS_REGISTER_RIP) {
            summary.reference = summary.next + operand->mem.disp.value;
            summary.takes_address = details->mnemonic == ZYDIS_MNEMONIC_LEA;
        } else if (is_constant && details->mnemonic == ZYDIS_MNEMONIC_MOV && !summary.reference &&
                   elf64_getehdr(binary->file.elf)->e_type == ET_EXEC) {
            summary.reference = operand->imm.value.u;
            summary.takes_address = true;
        }
    }
    return summary;
}

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, address, &decoded))
        return false;
    *instruction = x86_summarize(binary, &decoded, address);
    return true;
}

static bool compares_with_guard(const struct x86_instruction *decoded)
{
    const ZydisDecodedOperand *left = &decoded->operands[0], *right = &decoded->operands[1];
    return decoded->details.mnemonic == ZYDIS_MNEMONIC_CMP &&
           left->type == ZYDIS_OPERAND_TYPE_REGISTER && right->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (left->reg.value == ZYDIS_REGISTER_RSP || left->reg.value == ZYDIS_REGISTER_R12 ||
            left->reg.value == ZYDIS_REGISTER_RAX) &&
           (right->mem.disp.value == GO_STACK_GUARD ||
            right->mem.disp.value == GO_STACK_GUARD + sizeof(uint64_t));
}

uint64_t go_after_stack_check(const struct binary *binary, uint64_t entry)
{
    struct x86_instruction decoded;
    bool compared = false;
    uint64_t address = entry;
    for (int i = 0; i < LONGEST_STACK_CHECK && x86_decode(binary, address, &decoded); i++) {
        ZydisMnemonic mnemonic = decoded.details.mnemonic;
        address += decoded.details.length;
        if (compared && mnemonic == ZYDIS_MNEMONIC_JBE)
            return address;
        if (mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        compared = compares_with_guard(&decoded);
        bool prepares = (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA ||
                         mnemonic == ZYDIS_MNEMONIC_SUB) &&
                        decoded.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                        (decoded.operands[0].reg.value == ZYDIS_REGISTER_R12 ||
                         decoded.operands[0].reg.value == ZYDIS_REGISTER_R14 ||
                         decoded.operands[0].reg.value == ZYDIS_REGISTER_RCX);
        if (!compared && !prepares && mnemonic != ZYDIS_MNEMONIC_JB)
            break;
    }
    return entry;
}
