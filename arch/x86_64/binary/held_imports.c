/* What x86-64 instructions do with registers that may hold an import's address. */
#include "binary/conventions/imports.h"

#include "arch/x86_64/binary/instruction.h"

enum {
    PRESERVED = 0xf028, /* by a call: rbx, rbp and r12 to r15, as operands number them */
};

static unsigned number_of(const ZydisDecodedOperand *operand)
{
    ZydisRegister whole =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
            : ZYDIS_REGISTER_NONE;
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64
               ? (unsigned)ZydisRegisterGetId(whole)
               : NO_HOLDER;
}

/* A retpoline jumps to a register's address by calling "mov %REGISTER, (%rsp); ret". */
static unsigned retpoline_register(const struct binary *binary, const struct instruction *call)
{
    struct x86_instruction store;
    struct instruction next;
    const ZydisDecodedOperand *to = &store.operands[0];
    return call->flow == FLOW_CALL && x86_decode(binary, call->target, &store) &&
                   store.details.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RSP &&
                   !to->mem.index && !to->mem.disp.value &&
                   instruction_at(binary, call->target + store.details.length, &next) &&
                   next.flow == FLOW_RETURN
               ? number_of(&store.operands[1])
               : NO_HOLDER;
}

bool instruction_is_disguised_jump(const struct binary *binary, const struct instruction *call)
{
    return retpoline_register(binary, call) != NO_HOLDER;
}

/* The register to whose address the code at `address` jumps at once. */
static unsigned thunk_register(const struct binary *binary, uint64_t address)
{
    struct x86_instruction decoded;
    if (!x86_decode(binary, address, &decoded))
        return NO_HOLDER;
    if ((decoded.details.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
         decoded.details.mnemonic == ZYDIS_MNEMONIC_LFENCE) &&
        !x86_decode(binary, address += decoded.details.length, &decoded))
        return NO_HOLDER;
    struct instruction first = x86_summarize(&decoded.details, address);
    return first.flow == FLOW_INDIRECT_JUMP ? number_of(decoded.operands)
                                            : retpoline_register(binary, &first);
}

struct register_moves machine_register_moves(const struct binary *binary,
                                             struct instruction *instruction, bool leaves)
{
    struct register_moves moves = {.source = NO_HOLDER, .goal = NO_HOLDER};
    struct x86_instruction decoded;
    if (instruction_is_call(instruction) || !x86_decode(binary, instruction->address, &decoded)) {
        moves.written = ~PRESERVED;
    } else {
        for (unsigned i = 0; i < decoded.details.operand_count; i++)
            if (decoded.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                moves.written |= 1U << number_of(&decoded.operands[i]);
        if (decoded.details.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.details.operand_width == 64)
            moves.source = number_of(&decoded.operands[1]);
    }
    if (instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP) {
        if (x86_decode(binary, instruction->address, &decoded))
            moves.goal = number_of(decoded.operands);
    } else if (instruction_is_disguised_jump(binary, instruction)) {
        moves.goal = retpoline_register(binary, instruction);
        instruction->flow = FLOW_RETURN;
    } else if (instruction->flow == FLOW_CALL || (instruction->flow == FLOW_JUMP && leaves)) {
        moves.goal = thunk_register(binary, instruction->target);
    }
    return moves;
}
