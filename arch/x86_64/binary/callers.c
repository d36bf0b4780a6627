/* The calls in x86-64 code, and what an instruction does with a register. */
#include "binary/conventions/callers.h"

#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/binary/registers.h"

#include <string.h>

#define CALL 0xe8
#define JUMP 0xe9
#define BRANCH_SIZE 5

/* Bytes that only look like a call almost never lead to the start of a function. */
void machine_find_calls(const uint8_t *code, size_t size, uint64_t address, direct_call_list *calls,
                        struct arena *arena)
{
    for (size_t i = 0; i + BRANCH_SIZE <= size; i++) {
        if (code[i] != CALL && code[i] != JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, code + i + 1, sizeof distance);
        struct direct_call call = {address + i + BRANCH_SIZE + distance, address + i, BRANCH_SIZE,
                                   code[i] == JUMP};
        if (call.target - address < size)
            VECTOR_PUSH_IN(arena, calls, call);
    }
}

static enum use use_of(const struct x86_instruction *decoded, unsigned number)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    bool clears = (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_PXOR ||
                   mnemonic == ZYDIS_MNEMONIC_XORPS) &&
                  operands[0].type == operands[1].type &&
                  operands[0].reg.value == operands[1].reg.value;
    /* A conversion keeps the upper part of a vector register, which no compiler counts on. */
    bool converts = decoded->details.meta.category == ZYDIS_CATEGORY_CONVERT &&
                    operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                    x86_64_register_number(operands[0].reg.value) >= XMM0;
    enum use use = USE_NONE;
    for (unsigned i = 0; mnemonic != ZYDIS_MNEMONIC_NOP && i < decoded->details.operand_count;
         i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (x86_64_register_number(operand->mem.base) == number ||
             x86_64_register_number(operand->mem.index) == number))
            return USE_READ;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            (operand->reg.value == ZYDIS_REGISTER_ST0
                 ? ST0
                 : x86_64_register_number(operand->reg.value)) != number)
            continue;
        if (!clears && !(i == 0 && converts) && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            return USE_READ;
        use = USE_OVERWRITTEN;
    }
    return use;
}

enum use machine_use_at(const struct binary *binary, uint64_t address, unsigned number,
                        struct instruction *instruction)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, address, &decoded))
        return USE_UNKNOWN;
    *instruction = x86_summarize(&decoded.details, address);
    return use_of(&decoded, number);
}

/* A `pop` may only be freeing the frame, and an instruction that sets flags may be there for them.
 */
bool machine_is_there_to_set(const struct binary *binary, uint64_t address, unsigned number)
{
    struct x86_instruction decoded;
    const ZydisDecodedOperand *first = decoded.operands;
    return x86_decode(binary, address, &decoded) && decoded.details.operand_count_visible &&
           decoded.details.mnemonic != ZYDIS_MNEMONIC_POP &&
           first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           x86_64_register_number(first->reg.value) == number &&
           first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
           (!decoded.details.cpu_flags->modified || use_of(&decoded, number) == USE_OVERWRITTEN);
}
