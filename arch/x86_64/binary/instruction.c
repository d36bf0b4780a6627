/* Decodes x86-64 instructions, with Zydis, as far as control flow and fixed addresses go. */
#include "arch/x86_64/binary/instruction.h"

#include "arch/x86_64/binary/forms.h"
#include "arch/x86_64/binary/registers.h"
#include "arch/x86_64/binary/unknown.h"
#include "binary/elf/state.h"

#include <string.h>

enum {
    STACK_REGISTER = 4,      /* as operands number it */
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

static bool has_relative_operand(const ZydisDecodedInstruction *decoded)
{
    return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod == 0 &&
           decoded->raw.modrm.rm == 5 && decoded->raw.disp.size == 32;
}

/* An indirect call is moved as a push and a jump, so its operand must survive the push. */
static bool call_can_move(const ZydisDecodedInstruction *decoded)
{
    if (decoded->raw.modrm.reg != 2 || decoded->address_width != 64)
        return false;
    if (decoded->raw.modrm.rm != STACK_REGISTER || decoded->raw.rex.B)
        return true;
    return decoded->raw.modrm.mod != 3 &&
           (decoded->raw.sib.base != STACK_REGISTER || decoded->raw.disp.value >= 0);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    bool direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_HALT;
    default:
        return direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static uint16_t flags_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return INSTRUCTION_FILLER;
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_FILLER | INSTRUCTION_NO_STEP | INSTRUCTION_STOPS;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return INSTRUCTION_STOPS;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_INT:
        return INSTRUCTION_SYSTEM_CALL | INSTRUCTION_NO_STEP;
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return INSTRUCTION_NO_STEP;
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSTRUCTION_LANDING;
    case ZYDIS_MNEMONIC_LEA:
        return has_relative_operand(decoded) ? INSTRUCTION_ADDRESS : 0;
    case ZYDIS_MNEMONIC_MOV:
        return decoded->raw.imm[0].size >= 32 ? INSTRUCTION_ADDRESS : 0;
    case ZYDIS_MNEMONIC_CALL:
        return decoded->raw.imm[0].is_relative || call_can_move(decoded) ? 0 : INSTRUCTION_FIXED;
    default:
        return 0;
    }
}

static void take_immediate(const ZydisDecodedInstruction *decoded, struct x86_form *form,
                           enum x86_target target, int64_t *constant)
{
    form->target = target;
    form->constant_offset = decoded->raw.imm[0].offset;
    form->constant_size = decoded->raw.imm[0].size / 8;
    form->is_signed = decoded->raw.imm[0].is_signed;
    *constant = decoded->raw.imm[0].value.s;
}

static void take_displacement(const ZydisDecodedInstruction *decoded, struct x86_form *form,
                              enum x86_target target, int64_t *constant)
{
    form->target = target;
    form->constant_offset = decoded->raw.disp.offset;
    form->constant_size = sizeof(int32_t);
    form->is_signed = true;
    *constant = decoded->raw.disp.value;
}

static void find_target(const ZydisDecodedInstruction *decoded, struct x86_form *form,
                        int64_t *constant)
{
    const struct ZydisDecodedInstructionRawImm_ *immediate = &decoded->raw.imm[0];
    if (immediate->is_relative) {
        take_immediate(decoded, form, X86_TARGET_RELATIVE, constant);
        form->encoding.opcode_offset = immediate->offset - 1;
        if (immediate->size == 32)
            form->encoding.relative_field = immediate->offset;
        else if (immediate->size != 8)
            form->flags |= INSTRUCTION_FIXED;
    } else if (has_relative_operand(decoded)) {
        take_displacement(decoded, form, X86_TARGET_RELATIVE, constant);
        form->encoding.relative_field = decoded->raw.disp.offset;
        form->flags |= INSTRUCTION_RELATIVE;
        if (decoded->mnemonic != ZYDIS_MNEMONIC_LEA)
            form->flags &= ~INSTRUCTION_ADDRESS;
    } else if (form->flags & INSTRUCTION_ADDRESS) {
        take_immediate(decoded, form, X86_TARGET_ABSOLUTE, constant);
    } else if (decoded->raw.disp.size == 32) {
        take_displacement(decoded, form, X86_TARGET_IF_POSITIVE, constant);
    }
    if (form->flow == FLOW_INDIRECT_CALL)
        form->encoding.opcode_offset = decoded->raw.modrm.offset;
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

static struct x86_form form_of(const ZydisDecodedInstruction *decoded, int64_t *constant)
{
    struct x86_form form = {.length = decoded->length,
                            .flow = flow_of(decoded),
                            .flags = flags_of(decoded) |
                                     (is_unlikely(decoded) ? INSTRUCTION_UNLIKELY : 0),
                            .encoding.sets_direction = decoded->mnemonic == ZYDIS_MNEMONIC_STD};
    *constant = 0;
    find_target(decoded, &form, constant);
    return form;
}

static inline void fill_in(struct instruction *instruction, const struct x86_form *form,
                           int64_t constant, uint64_t address)
{
    instruction->address = address;
    if (form->target == X86_TARGET_IF_POSITIVE && constant < 0)
        constant = 0;
    instruction->target =
        constant + (form->target == X86_TARGET_RELATIVE ? address + form->length : 0);
    instruction->flags = form->flags;
    instruction->length = form->length;
    instruction->flow = form->flow;
    instruction->encoding = form->encoding;
}

struct instruction x86_summarize(const ZydisDecodedInstruction *decoded, uint64_t address)
{
    int64_t constant;
    struct instruction instruction;
    struct x86_form form = form_of(decoded, &constant);
    fill_in(&instruction, &form, constant, address);
    return instruction;
}

/* How many of its bytes decide an instruction's form; 0 if a constant has a say too. */
static size_t deciding_bytes(const ZydisDecodedInstruction *decoded)
{
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_CALL && decoded->attributes & ZYDIS_ATTRIB_HAS_SIB))
        return 0;
    return decoded->raw.disp.size     ? decoded->raw.disp.offset
           : decoded->raw.imm[0].size ? decoded->raw.imm[0].offset
                                      : decoded->length;
}

__attribute__((noinline)) static bool decode_and_learn(const uint8_t *bytes, size_t size,
                                                       uint64_t address,
                                                       struct instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    int64_t constant;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
        return false;
    struct x86_form form = form_of(&decoded, &constant);
    if (deciding_bytes(&decoded))
        x86_form_learn(bytes, deciding_bytes(&decoded), &form);
    fill_in(instruction, &form, constant, address);
    return true;
}

static inline int64_t read_constant(const struct x86_form *form, const uint8_t *bytes)
{
    const uint8_t *field = bytes + form->constant_offset;
    int16_t narrow;
    int32_t wide;
    int64_t whole;
    switch (form->constant_size) {
    case 0:
        return 0;
    case 1:
        return (int8_t)*field;
    case sizeof narrow:
        memcpy(&narrow, field, sizeof narrow);
        return narrow;
    case sizeof wide:
        memcpy(&wide, field, sizeof wide);
        return form->is_signed ? (int64_t)wide : (uint32_t)wide;
    default:
        memcpy(&whole, field, sizeof whole);
        return whole;
    }
}

bool x86_decode_known(const uint8_t *bytes, size_t size, uint64_t address,
                      struct instruction *instruction)
{
    const struct x86_form *form = x86_form_find(bytes, size);
    if (!form)
        return decode_and_learn(bytes, size, address, instruction);
    fill_in(instruction, form, read_constant(form, bytes), address);
    return true;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction)
{
    return x86_decode_known(bytes, size, address, instruction) ||
           x86_decode_unknown(bytes, size, address, instruction);
}

void x86_mind_relocation(const struct binary *binary, struct instruction *instruction)
{
    if ((instruction->flags & (INSTRUCTION_ADDRESS | INSTRUCTION_RELATIVE)) ==
            INSTRUCTION_ADDRESS &&
        elf64_getehdr(binary->file.elf)->e_type != ET_EXEC)
        instruction->flags &= ~INSTRUCTION_ADDRESS;
}

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    if (!bytes || !instruction_decode(bytes, size, address, instruction))
        return false;
    x86_mind_relocation(binary, instruction);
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

/* __morestack takes two sizes in r10 and r11, and finds the body by passing over the one byte of a
   return instruction. */
bool instruction_grows_stack(const struct binary *binary, const struct instruction *call,
                             uint64_t previous)
{
    struct x86_instruction decoded;
    if (!instruction_is_call(call) || !x86_decode(binary, instruction_end(call), &decoded) ||
        decoded.details.mnemonic != ZYDIS_MNEMONIC_RET || !x86_decode(binary, previous, &decoded) ||
        !decoded.details.operand_count || decoded.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    unsigned number = x86_64_register_number(decoded.operands[0].reg.value);
    return number == R10 || number == R11;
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
