/* New instructions come in a few regular encodings, which give an instruction's length whatever it
   does, and hold no branches. That is enough to find the code that follows one. */
#include "arch/x86_64/binary/unknown.h"

#include "arch/x86_64/binary/instruction.h"

#include <string.h>

enum {
    ESCAPE = 0x0f,
    REX = 0x40,
    EVEX = 0x62,
    LONG_VEX = 0xc4,
    SHORT_VEX = 0xc5,
    REX2 = 0xd5,
    ABSOLUTE_JUMP = 0xa1, /* after REX2 */
};

/* The tables of opcodes, as VEX and EVEX number them. */
enum map {
    MAP_0F = 1,
    MAP_0F38 = 2,
    MAP_0F3A = 3,
    MAP_PROMOTED = 4, /* APX's forms of the integer instructions */
    MAP_SYSTEM = 7,
};

static bool is_among(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* `opcode` is followed by its ModRM byte. */
static size_t immediate_size(enum map map, const uint8_t *opcode, bool is_16_bits)
{
    bool is_test = (opcode[1] >> 3 & 7) < 2;
    if (map == MAP_0F)
        return is_among(*opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6");
    if (map != MAP_PROMOTED)
        return map == MAP_SYSTEM ? 4 : map == MAP_0F3A;
    if (is_among(*opcode, "\x69\x81") || (*opcode == 0xf7 && is_test))
        return is_16_bits ? 2 : 4;
    return is_among(*opcode, "\x24\x2c\x6b\x80\x83\xc0\xc1") || (*opcode == 0xf6 && is_test);
}

/* Of a ModRM byte, with the index and the displacement that it calls for. */
static size_t operand_size(const uint8_t *operand)
{
    unsigned mode = *operand >> 6;
    bool has_index = mode != 3 && (*operand & 7) == 4;
    bool lacks_base = mode == 0 && (operand[has_index] & 7) == 5;
    return 1 + has_index + (mode == 2 || lacks_base ? 4 : mode == 1);
}

/* Where the opcode lies, counted from the end of the legacy prefixes; or 0. */
static size_t find_opcode(const uint8_t *code, enum map *map)
{
    size_t escape = (*code & 0xf0) == REX;
    if (*code == SHORT_VEX) {
        *map = MAP_0F;
        return 2;
    }
    if (*code == LONG_VEX || *code == EVEX) {
        *map = code[1] & (*code == EVEX ? 7 : 0x1f);
        return !*map || *map > MAP_SYSTEM ? 0 : *code == EVEX ? 4 : 3;
    }
    if (code[escape] != ESCAPE)
        return 0;
    *map = code[escape + 1] == 0x38 ? MAP_0F38 : code[escape + 1] == 0x3a ? MAP_0F3A : MAP_0F;
    if (*map != MAP_0F)
        return escape + 2;
    /* These three are the groups to which instructions are still added. */
    return is_among(code[escape + 1], "\x01\xae\xc7") ? escape + 1 : 0;
}

static bool measure(const uint8_t *bytes, const uint8_t *code, struct instruction *instruction)
{
    enum map map;
    const uint8_t *opcode = code + find_opcode(code, &map);
    if (opcode == code)
        return false;
    const uint8_t *operand_end = opcode + 1 + operand_size(opcode + 1);
    bool is_16_bits = *code == EVEX && (code[2] & 0x83) == 1;
    instruction->length = operand_end - bytes + immediate_size(map, opcode, is_16_bits);
    if ((opcode[1] & 0xc7) == 5) {
        int32_t distance;
        memcpy(&distance, operand_end - sizeof distance, sizeof distance);
        instruction->target = instruction_end(instruction) + distance;
        instruction->flags |= INSTRUCTION_RELATIVE;
    }
    return true;
}

/* REX2 only gives an old instruction more registers, so this decodes the old one in its place. */
static bool decode_without_rex2(uint8_t *bytes, uint8_t *code, struct instruction *instruction)
{
    bool is_escaped = code[1] & 0x80;
    code[0] = REX | (code[1] & 0xf);
    code[1] = is_escaped ? ESCAPE : code[0];
    if (!x86_decode_known(bytes, INSTRUCTION_MOST_SIZE, instruction->address, instruction))
        return false;
    if (!is_escaped && code[2] == ABSOLUTE_JUMP) {
        instruction->flow = FLOW_INDIRECT_JUMP;
        instruction->flags |= INSTRUCTION_FIXED;
    }
    return true;
}

bool x86_decode_unknown(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction)
{
    uint8_t copy[2 * INSTRUCTION_MOST_SIZE] = {0}, *code = copy;
    struct instruction found = {.address = address};
    size = size < INSTRUCTION_MOST_SIZE ? size : INSTRUCTION_MOST_SIZE;
    memcpy(copy, bytes, size);
    while (is_among(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"))
        code++;
    if (!(*code == REX2 ? decode_without_rex2(copy, code, &found) : measure(copy, code, &found)) ||
        found.length > size)
        return false;
    /* To rewrite an operand, or to step over the instruction, takes a full decoding. */
    found.flags |= INSTRUCTION_UNLIKELY | INSTRUCTION_NO_STEP |
                   (found.flags & INSTRUCTION_RELATIVE ? INSTRUCTION_FIXED : 0);
    *instruction = found;
    return true;
}
