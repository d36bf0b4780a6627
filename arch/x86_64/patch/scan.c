/* Finding jumps, calls and addresses in x86-64 code by their bytes. */
#include "runner/patch/code/scan.h"

#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/patch/operands.h"
#include "machine/patch/jumps.h"

#include <string.h>

_Static_assert(SCAN_SHORT_REACH == HOP_REACH + HOP_SIZE, "a short transfer is as long as a hop");

enum {
    LONGEST_COMPUTATION = 48,
    STRIDE = 64,
};

static bool is_arithmetic(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_OR ||
           mnemonic == ZYDIS_MNEMONIC_LEA;
}

/* The two bytes before `source` can be read. */
static bool computes_from(const uint8_t *source, size_t size)
{
    bool is_lea = source[-1] == 0x8d;
    uint8_t rex = source[is_lea ? -2 : -1];
    unsigned number = (is_lea ? *source >> 3 & 7 : *source & 7) +
                      ((rex & 0xf0) == 0x40 && rex & (is_lea ? 4 : 1) ? 8 : 0);
    ZydisRegister loaded = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, number);
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t at = JUMP_SIZE; at < size && at < LONGEST_COMPUTATION &&
                                ZYAN_SUCCESS(ZydisDecoderDecodeFull(
                                    &decoder, source + at, size - at, &decoded, operands)) &&
                                x86_summarize(&decoded, 0).flow == FLOW_NEXT;
         at += decoded.length) {
        size_t first = decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
        if (is_arithmetic(decoded.mnemonic) &&
            operands_use_register(operands + first, decoded.operand_count_visible - first, loaded))
            return true;
        if (operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands->actions == ZYDIS_OPERAND_ACTION_WRITE &&
            operands_use_register(operands, 1, loaded))
            break;
    }
    return false;
}

uint64_t scan_source_of(const struct instruction *instruction)
{
    return instruction_end(instruction) - JUMP_SIZE;
}

bool scan_computes_from(struct binary *binary, uint64_t source)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, source - 2, &size);
    return bytes && size > 2 && computes_from(bytes + 2, size - 2);
}

static inline bool is_sought(const struct crossing_search *search, uint64_t address)
{
    return address - search->start < search->end - search->start;
}

/* `last` is the byte before 32 bits. These are mov to a register, to memory at one, and push. */
static bool has_immediate(const uint8_t *last)
{
    return (*last & 0xf8) == 0xb8 || *last == 0x68 || last[-1] == 0xc7;
}

static void scan_each(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
                      const struct crossing_search *search)
{
    const struct crossing_search sought = *search; /* a copy can stay in registers */
    for (size_t at = 1; at + JUMP_SIZE <= size; at++) {
        int32_t field;
        memcpy(&field, bytes + at + 1, sizeof field);
        uint64_t source = address + at, target = source + JUMP_SIZE + field;
        if (is_fixed && is_sought(&sought, field) && has_immediate(bytes + at))
            sought.found(sought.data, (struct crossing){source, field, CROSSING_ADDRESS});
        if (!is_sought(&sought, target))
            continue;
        if (bytes[at] == 0xe8)
            sought.found(sought.data, (struct crossing){source, target, CROSSING_CALL});
        else if (bytes[at] == 0xe9 || (bytes[at - 1] == 0x0f && (bytes[at] & 0xf0) == 0x80))
            sought.found(sought.data, (struct crossing){source, target, CROSSING_JUMP});
        else if (bytes[at - 1] == 0x8d && (bytes[at] & 0xc7) == 0x05) /* lea field(%rip) */
            sought.found(sought.data, (struct crossing){source, target, CROSSING_ADDRESS});
    }
}

/* Whether scan_each() may find something at bytes 1 to STRIDE. It compares only the low 32 bits of
   addresses, and so four fields at a time. */
static bool may_find(const uint8_t *bytes, uint32_t address, uint32_t start, uint32_t length)
{
    typedef uint32_t four __attribute__((vector_size(16)));
    four fields, found = {0}, ends = (four){0, 4, 8, 12} + (address + JUMP_SIZE);
    for (uint32_t row = 1; row <= STRIDE; row += sizeof fields)
#pragma GCC unroll 4
        for (uint32_t column = 0; column < sizeof(uint32_t); column++) {
            memcpy(&fields, bytes + row + column + 1, sizeof fields);
            fields -= start;
            found |= (four)((fields < length) | (fields + ends + (row + column) < length));
        }
    return found[0] | found[1] | found[2] | found[3];
}

void scan_long(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
               const struct crossing_search *search)
{
    uint64_t length = search->end - search->start;
    size_t at = 0;
    for (; length <= UINT32_MAX && at + STRIDE + JUMP_SIZE <= size; at += STRIDE)
        if (may_find(bytes + at, address + at, search->start, length))
            scan_each(bytes + at, STRIDE + JUMP_SIZE, address + at, is_fixed, search);
    scan_each(bytes + at, size - at, address + at, is_fixed, search);
}

void scan_short(const uint8_t *bytes, size_t size, uint64_t address,
                const struct crossing_search *search)
{
    for (size_t at = 0; at + HOP_SIZE <= size; at++) {
        uint64_t target = address + at + HOP_SIZE + (int8_t)bytes[at + 1];
        if (is_sought(search, target) && (bytes[at] == 0xeb || (bytes[at] & 0xf0) == 0x70))
            search->found(search->data, (struct crossing){address + at, target, CROSSING_JUMP});
    }
}
