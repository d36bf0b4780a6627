/* x86-64 instructions in full, for the files of binary/ that are named for that processor. */
#ifndef PTAP_ARCH_X86_64_BINARY_INSTRUCTION_H
#define PTAP_ARCH_X86_64_BINARY_INSTRUCTION_H

#include "binary/elf/instruction.h"

#include <Zydis/Zydis.h>

struct x86_instruction {
    ZydisDecodedInstruction details;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(const struct binary *binary, uint64_t address, struct x86_instruction *decoded);
/* What instruction_decode() makes of the same bytes. */
struct instruction x86_summarize(const ZydisDecodedInstruction *decoded, uint64_t address);
/* Turns that into what instruction_at() gives: in relocatable code, no constant is an address. */
void x86_mind_relocation(const struct binary *binary, struct instruction *instruction);
/* Like instruction_decode(), but only for the instructions that Zydis knows. */
bool x86_decode_known(const uint8_t *bytes, size_t size, uint64_t address,
                      struct instruction *instruction);

#endif
