/* The registers that an instruction's operands use, and operands that count from its address. */
#ifndef PTAP_ARCH_X86_64_PATCH_OPERANDS_H
#define PTAP_ARCH_X86_64_PATCH_OPERANDS_H

#include <Zydis/Zydis.h>

enum {
    NO_REGISTER = 0xff,
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* From DWARF's number for a register to the one in instructions. */
unsigned register_encoding(unsigned number);
/* DWARF's number for the general register that the name or operand is a part of; or NO_REGISTER. */
unsigned register_number(ZydisRegister name);
unsigned operand_register(const ZydisDecodedOperand *operand);
#include <stdbool.h>
#include <stdint.h>

/* Whether an operand is that 64-bit register or a part of it, or has it for its base. */
bool operands_use_register(const ZydisDecodedOperand *operands, size_t count, ZydisRegister wanted);

/* An instruction that had an operand relative to its own address, and now takes that operand's
   address from a register for which it has no other use. */
struct rebased {
    uint8_t bytes[16];
    uint8_t base, base_in_dwarf;
    bool uses_stack;
};

void instruction_rebase(const uint8_t *bytes, size_t length, struct rebased *rebased);

#endif
