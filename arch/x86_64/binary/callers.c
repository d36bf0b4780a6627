/* Tells whether a function's callers use its result. Where none does, an optimiser may have made
   the function return nothing, and DWARF still describes the result of the source. */
#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/dwarf/functions.h"
#include "binary/elf/instruction.h"
#include "binary/values/machine.h"

#include <dwarf.h>
#include <string.h>

#define CALL 0xe8
#define JUMP 0xe9
#define BRANCH_SIZE 5
#define INSTRUCTIONS_MOST 200
#define CALLERS_MOST 32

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

/* The search for a use of one register in which a function may return something. */
struct inquiry {
    struct frame *frame;
    unsigned number;
    unsigned callers_left; /* whose own callers may yet be looked at */
};

static bool is_used_by_callers(struct inquiry *inquiry, uint64_t entry);

/* For a caller that leaves the register as it is, and returns. Its result may be dropped too. */
static bool passes_result_on(struct inquiry *inquiry, uint64_t address)
{
    struct code_point *callee = inquiry->frame->point;
    struct function_copy *caller = machine_function_at(callee->binary, address);
    if (!caller || caller->die.addr == callee->subprogram.addr || !inquiry->callers_left)
        return false;
    inquiry->callers_left--;
    struct datatype own = datatype_of(&callee->subprogram), passed = datatype_of(&caller->die);
    uint64_t own_size, passed_size;
    return datatype_size(own, &own_size) && datatype_size(passed, &passed_size) &&
           own_size == passed_size &&
           (datatype_kind(own) == DATATYPE_FLOAT) == (datatype_kind(passed) == DATATYPE_FLOAT) &&
           is_used_by_callers(inquiry, copy_entry(callee->binary, caller));
}

enum use {
    USE_NONE,
    USE_READ,
    USE_OVERWRITTEN,
    USE_UNKNOWN,
};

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

/* The first use of a register on the one way from `address`, which ends where the flow is in doubt.
   It is USE_NONE only if the way leads to a return. */
static enum use next_use(struct binary *binary, uint64_t address, unsigned number)
{
    struct x86_instruction decoded;
    for (unsigned i = 0; i < INSTRUCTIONS_MOST && x86_decode(binary, address, &decoded); i++) {
        enum use use = use_of(&decoded, number);
        ZydisInstructionCategory category = decoded.details.meta.category;
        if (use != USE_NONE || category == ZYDIS_CATEGORY_RET)
            return use;
        address += decoded.details.length;
        if (category == ZYDIS_CATEGORY_UNCOND_BR &&
            decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            address += decoded.operands[0].imm.value.s;
        else if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR ||
                 category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_INTERRUPT ||
                 decoded.details.mnemonic == ZYDIS_MNEMONIC_UD2)
            break;
    }
    return USE_UNKNOWN;
}

bool machine_reads_argument(struct frame *frame, unsigned number)
{
    return next_use(frame->point->binary, frame->point->entry, number) == USE_READ;
}

/* A variadic function stores registers in which it was given nothing. */
static bool takes_argument(struct binary *binary, uint64_t entry, unsigned number)
{
    struct function_copy *function = machine_function_at(binary, entry);
    if (!function)
        return false;
    DIE_EACH_CHILD (child, &function->die)
        if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
            return false;
    return next_use(binary, entry, number) == USE_READ;
}

static bool is_used_from(struct inquiry *inquiry, uint64_t address, unsigned *budget)
{
    struct binary *binary = inquiry->frame->point->binary;
    struct x86_instruction decoded;
    for (; *budget && x86_decode(binary, address, &decoded); --*budget) {
        enum use use = use_of(&decoded, inquiry->number);
        ZydisInstructionCategory category = decoded.details.meta.category;
        if (use != USE_NONE)
            return use == USE_READ;
        /* The register may be the next call's argument, which that function would then read. */
        if (category == ZYDIS_CATEGORY_CALL)
            return inquiry->number != RAX &&
                   decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                   takes_argument(
                       binary, address + decoded.details.length + decoded.operands[0].imm.value.s,
                       inquiry->number);
        if (category == ZYDIS_CATEGORY_RET)
            return passes_result_on(inquiry, address);
        address += decoded.details.length;
        if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR)
            continue;
        unsigned share = category == ZYDIS_CATEGORY_COND_BR ? *budget / 2 : *budget - 1;
        *budget -= share;
        if (decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            is_used_from(inquiry, address + decoded.operands[0].imm.value.s, &share))
            return true;
        if (category == ZYDIS_CATEGORY_UNCOND_BR)
            return false;
        *budget += share;
    }
    return false;
}

static const struct call *calls_to(struct frame *frame, uint64_t entry, size_t *count)
{
    const struct calls *calls = calls_of(frame->catalog);
    size_t low = COUNT_BELOW(&calls->all, target, entry);
    *count = COUNT_UP_TO(&calls->all, target, entry) - low;
    return *count ? &calls->all.items[low] : NULL;
}

size_t machine_return_addresses(struct frame *frame, uint64_t *addresses, size_t most)
{
    size_t count, found = 0;
    const struct call *calls = calls_to(frame, frame->point->entry, &count);
    for (size_t i = 0; i < count && found < most; i++)
        if (!calls[i].is_jump)
            addresses[found++] = calls[i].address + BRANCH_SIZE;
    return found;
}

static bool is_used_by_callers(struct inquiry *inquiry, uint64_t entry)
{
    size_t count;
    const struct call *calls = calls_to(inquiry->frame, entry, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned budget = INSTRUCTIONS_MOST;
        if (calls[i].is_jump ? passes_result_on(inquiry, calls[i].address)
                             : is_used_from(inquiry, calls[i].address + BRANCH_SIZE, &budget))
            return true;
    }
    return !count;
}

bool machine_result_is_used(struct frame *frame, unsigned number)
{
    return is_used_by_callers(&(struct inquiry){frame, number, CALLERS_MOST}, frame->point->entry);
}

/* A `pop` may only be freeing the frame, and an instruction that sets flags may be there for them.
 */
static bool is_there_to_set(struct binary *binary, uint64_t address, unsigned number)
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

/* Either a caller reads the register, or the function sets it and has no use for it itself. */
bool machine_result_is_in(struct frame *frame, unsigned number)
{
    struct code_point *point = frame->point;
    size_t count;
    const struct call *calls = calls_to(frame, frame->point->entry, &count);
    for (size_t i = 0; i < count; i++)
        if (!calls[i].is_jump &&
            next_use(point->binary, calls[i].address + BRANCH_SIZE, number) == USE_READ)
            return true;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&point->subprogram, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, point->binary, start, end)
            if (is_there_to_set(point->binary, each.address, number) &&
                next_use(point->binary, instruction_end(&each), number) == USE_NONE)
                return true;
    return false;
}
