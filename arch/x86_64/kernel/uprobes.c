/* What uprobes make of x86-64 instructions. The kernel would refuse some only once a process maps
   the file, and then silently; and it mistakes a few vector instructions for jumps. */

#include "runner/kernel/uprobes.h"

#include "abi/kernel/control.h"

#include <Zydis/Zydis.h>

static bool decode(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, instruction));
}

/* It emulates jumps, calls and nop by their opcodes, without a look at how they are encoded. */
static bool looks_emulated(uint8_t opcode)
{
    return opcode == 0x90 || opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb || opcode >> 4 == 7;
}

bool uprobe_can_step(const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    if (!decode(bytes, size, &instruction))
        return false;
    for (unsigned index = 0; index < instruction.raw.prefix_count; index++) {
        uint8_t prefix = instruction.raw.prefixes[index].value;
        bool is_old_segment = prefix == 0x26 || prefix == 0x2e || prefix == 0x36 || prefix == 0x3e;
        if (is_old_segment || prefix == 0xf0)
            return false;
    }
    if (instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return !looks_emulated(instruction.opcode);
    return instruction.meta.category != ZYDIS_CATEGORY_INTERRUPT &&
           instruction.mnemonic != ZYDIS_MNEMONIC_HLT;
}

bool uprobe_is_switch(const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    return decode(bytes, size, &instruction) && instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK;
}

/* `ret`, or the `rep ret` of older compilers. */
bool uprobe_only_returns(const uint8_t *bytes, size_t size)
{
    return (size > 0 && bytes[0] == 0xc3) || (size > 1 && bytes[0] == 0xf3 && bytes[1] == 0xc3);
}

uint16_t uprobe_jump_condition(const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    bool tests_flags = decode(bytes, size, &instruction) &&
                       instruction.meta.category == ZYDIS_CATEGORY_COND_BR &&
                       (instruction.opcode >> 4 == 7 || instruction.opcode >> 4 == 8);
    return tests_flags ? instruction.opcode & 0xf : PTAP_ALWAYS;
}
