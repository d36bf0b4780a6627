/* What each x86-64 instruction of a prologue does to the values that are followed. */
#include "binary/conventions/prologue.h"

#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/binary/registers.h"

static struct pointer address_of(const struct prologue *prologue,
                                 const ZydisDecodedOperand *operand)
{
    unsigned base = x86_64_register_number(operand->mem.base);
    if (base >= RIP || operand->mem.index != ZYDIS_REGISTER_NONE)
        return (struct pointer){0};
    struct pointer address = prologue->pointers[base];
    address.offset += operand->mem.disp.value;
    return address;
}

static bool is_high_byte(ZydisRegister part)
{
    return part >= ZYDIS_REGISTER_AH && part <= ZYDIS_REGISTER_BH;
}

static unsigned register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_64_register_number(operand->reg.value)
                                                        : NO_REGISTER;
}

static void fetch(const struct prologue *prologue, const ZydisDecodedOperand *operand,
                  struct source bytes[REGISTER_BYTES])
{
    unsigned number = register_in(operand);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        prologue_load(prologue, address_of(prologue, operand), operand->size / 8U, bytes);
    else if (number != NO_REGISTER && !is_high_byte(operand->reg.value))
        for (unsigned i = 0; i < operand->size / 8U && i < REGISTER_BYTES; i++)
            bytes[i] = prologue->registers[number][i];
}

static void put(struct prologue *prologue, const ZydisDecodedOperand *operand,
                const struct source bytes[REGISTER_BYTES])
{
    unsigned number = register_in(operand);
    if (number != NO_REGISTER)
        prologue_set(prologue, number, is_high_byte(operand->reg.value) ? NULL : bytes);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        prologue_store(prologue, address_of(prologue, operand), operand->size / 8U, bytes);
}

static bool is_move(const struct x86_instruction *decoded)
{
    switch (decoded->details.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVLPD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVAPS:
        return decoded->details.operand_count_visible == 2;
    default:
        return false;
    }
}

/* Follows the instructions that make the frame. */
static bool move_pointer(struct prologue *prologue, const struct x86_instruction *decoded)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        prologue->pointers[RSP].offset -= 8;
        return true;
    }
    unsigned number = decoded->details.operand_count_visible == 2 ? register_in(to) : NO_REGISTER;
    if (number >= RIP || to->size != 64)
        return false;
    struct pointer pointer = prologue->pointers[number];
    bool is_constant = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        pointer = address_of(prologue, from);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && register_in(from) < RIP)
        pointer = prologue->pointers[register_in(from)];
    else if (is_constant && (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD))
        pointer.offset += mnemonic == ZYDIS_MNEMONIC_ADD ? from->imm.value.s : -from->imm.value.s;
    else if (is_constant && mnemonic == ZYDIS_MNEMONIC_AND && number == RSP &&
             pointer.base == POINTER_ENTRY)
        pointer = (struct pointer){POINTER_ALIGNED, 0};
    else
        return false;
    if (!pointer.base)
        return false;
    prologue_set(prologue, number, NULL);
    prologue->pointers[number] = pointer;
    return true;
}

/* LLVM keeps a truth value by clearing the seven bits that are clear already. */
static bool masks_truth_value(const struct x86_instruction *decoded)
{
    return decoded->details.mnemonic == ZYDIS_MNEMONIC_AND && decoded->operands[0].size == 8 &&
           decoded->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
           decoded->operands[1].imm.value.u == 1;
}

static void run_instruction(struct prologue *prologue, const struct x86_instruction *decoded)
{
    struct source bytes[REGISTER_BYTES] = {{0}};
    if (move_pointer(prologue, decoded) || masks_truth_value(decoded))
        return;
    if (is_move(decoded)) {
        fetch(prologue, &decoded->operands[1], bytes);
        put(prologue, &decoded->operands[0], bytes);
        return;
    }
    for (unsigned i = 0; i < decoded->details.operand_count; i++)
        if (decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            put(prologue, &decoded->operands[i], bytes);
}

static bool ends_run(const struct x86_instruction *decoded)
{
    ZydisInstructionCategory category = decoded->details.meta.category;
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
           category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_STRINGOP;
}

bool machine_prologue_follows(unsigned number)
{
    return number != RSP;
}

bool machine_prologue_step(struct prologue *prologue, const struct binary *binary,
                           uint64_t *address)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, *address, &decoded) || ends_run(&decoded))
        return false;
    run_instruction(prologue, &decoded);
    *address += decoded.details.length;
    return true;
}
