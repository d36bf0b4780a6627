/* Disassembly, in Arm's own syntax. */
#include "runner/codecache/text.h"

#include <capstone/capstone.h>
#include <stdio.h>

void instruction_text(const uint8_t *bytes, size_t size, uint64_t address, char *text,
                      size_t capacity)
{
    /* A new one takes far longer than an instruction does. */
    static _Thread_local csh disassembler;
    cs_insn *instruction;
    *text = 0;
    if (!disassembler && cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &disassembler) != CS_ERR_OK)
        return;
    if (cs_disasm(disassembler, bytes, size, address, 1, &instruction)) {
        snprintf(text, capacity, "%s%s%s", instruction->mnemonic, *instruction->op_str ? " " : "",
                 instruction->op_str);
        cs_free(instruction, 1);
    }
}
