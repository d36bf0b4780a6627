/* Tells whether a function's callers use its result. Where none does, an optimiser may have made
   the function return nothing, and DWARF still describes the result of the source. */
#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/dwarf/functions.h"
#include "binary/values/machine.h"

#include <string.h>

#define CALL 0xe8
#define JUMP 0xe9
#define BRANCH_SIZE 5
#define INSTRUCTIONS_MOST 200

struct call {
    uint64_t target, address;
    bool is_jump;
};

struct calls {
    VECTOR(struct call) all; /* sorted by target */
    bool are_found;
};

static int compare_calls(const void *left, const void *right)
{
    const struct call *first = left, *second = right;
    if (first->target != second->target)
        return first->target > second->target ? 1 : -1;
    return (first->address > second->address) - (first->address < second->address);
}

/* Bytes that only look like a call almost never lead to the start of a function. */
static void find_calls(struct binary *binary, const struct binary_segment *segment,
                       struct calls *calls, struct arena *arena)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, segment->address, &size);
    for (size_t i = 0; bytes && i + BRANCH_SIZE <= size; i++) {
        if (bytes[i] != CALL && bytes[i] != JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, bytes + i + 1, sizeof distance);
        struct call call = {segment->address + i + BRANCH_SIZE + distance, segment->address + i,
                            bytes[i] == JUMP};
        if (call.target - segment->address < size)
            VECTOR_PUSH_IN(arena, &calls->all, call);
    }
}

static const struct calls *calls_of(struct catalog *catalog)
{
    struct calls *calls = catalog_note(catalog, "calls", sizeof *calls);
    if (calls->are_found)
        return calls;
    size_t count;
    const struct binary_segment *segments = binary_segments(catalog_binary(catalog), &count);
    for (size_t i = 0; i < count; i++)
        if (segments[i].executable)
            find_calls(catalog_binary(catalog), &segments[i], calls, catalog_arena(catalog));
    VECTOR_SORT(&calls->all, compare_calls);
    calls->are_found = true;
    return calls;
}

/* For a caller that leaves the register as it is, and returns. */
static bool passes_result_on(const struct code_point *callee, uint64_t address)
{
    struct function_copy *caller = machine_function_at(callee->binary, address);
    return caller && caller->die.addr != callee->subprogram.addr &&
           datatype_kind(datatype_of(&caller->die)) != DATATYPE_VOID;
}

enum use {
    USE_NONE,
    USE_READ,
    USE_OVERWRITTEN,
};

static enum use use_of(const struct x86_instruction *decoded, unsigned number)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    bool clears = (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_PXOR ||
                   mnemonic == ZYDIS_MNEMONIC_XORPS) &&
                  operands[0].type == operands[1].type &&
                  operands[0].reg.value == operands[1].reg.value;
    enum use use = USE_NONE;
    for (unsigned i = 0; mnemonic != ZYDIS_MNEMONIC_NOP && i < decoded->details.operand_count;
         i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (x86_64_register_number(operand->mem.base) == number ||
             x86_64_register_number(operand->mem.index) == number))
            return USE_READ;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            x86_64_register_number(operand->reg.value) != number)
            continue;
        if (!clears && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            return USE_READ;
        use = USE_OVERWRITTEN;
    }
    return use;
}

static bool is_used_from(const struct code_point *callee, uint64_t address, unsigned number,
                         unsigned *budget)
{
    struct x86_instruction decoded;
    for (; *budget && x86_decode(callee->binary, address, &decoded); --*budget) {
        enum use use = use_of(&decoded, number);
        ZydisInstructionCategory category = decoded.details.meta.category;
        if (use != USE_NONE)
            return use == USE_READ;
        if (category == ZYDIS_CATEGORY_CALL) /* it may be the next call's argument */
            return number != RAX;
        if (category == ZYDIS_CATEGORY_RET)
            return passes_result_on(callee, address);
        address += decoded.details.length;
        if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR)
            continue;
        unsigned share = category == ZYDIS_CATEGORY_COND_BR ? *budget / 2 : *budget - 1;
        *budget -= share;
        if (decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            is_used_from(callee, address + decoded.operands[0].imm.value.s, number, &share))
            return true;
        if (category == ZYDIS_CATEGORY_UNCOND_BR)
            return false;
        *budget += share;
    }
    return false;
}

static const struct call *calls_to(struct frame *frame, size_t *count)
{
    const struct calls *calls = calls_of(frame->catalog);
    uint64_t entry = frame->point->entry;
    size_t low = COUNT_BELOW(&calls->all, target, entry);
    *count = COUNT_UP_TO(&calls->all, target, entry) - low;
    return *count ? &calls->all.items[low] : NULL;
}

size_t machine_return_addresses(struct frame *frame, uint64_t *addresses, size_t most)
{
    size_t count, found = 0;
    const struct call *calls = calls_to(frame, &count);
    for (size_t i = 0; i < count && found < most; i++)
        if (!calls[i].is_jump)
            addresses[found++] = calls[i].address + BRANCH_SIZE;
    return found;
}

bool machine_result_is_used(struct frame *frame, unsigned number)
{
    size_t count;
    const struct call *calls = calls_to(frame, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned budget = INSTRUCTIONS_MOST;
        if (calls[i].is_jump
                ? passes_result_on(frame->point, calls[i].address)
                : is_used_from(frame->point, calls[i].address + BRANCH_SIZE, number, &budget))
            return true;
    }
    return !count || number >= ST0;
}
