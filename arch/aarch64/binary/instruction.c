/* Decodes arm64 instructions as far as control flow and fixed addresses go. */
#include "arch/aarch64/binary/instruction.h"

#include "arch/aarch64/binary/operation.h"

#include <string.h>

enum {
    FARTHEST_PAGE = 32,      /* instructions between an adrp and its use */
    LONGEST_STACK_CHECK = 8, /* instructions */
    GOROUTINE = 28,          /* Go's register for the running one */
    GO_STACK_GUARD = 16,     /* in a goroutine's record; the next word guards the system stack */
    LOWER_OR_SAME = 9,       /* conditions */
    ALWAYS = 14,
};

static const struct distance_field {
    uint8_t lowest, bits;
} distance_fields[] = {
    [A64_RELATIVE_JUMP] = {0, 26},    [A64_RELATIVE_BRANCH] = {5, 19},
    [A64_RELATIVE_TEST] = {5, 14},    [A64_RELATIVE_COMPARE] = {5, 9},
    [A64_RELATIVE_LITERAL] = {5, 19}, [A64_RELATIVE_ADDRESS] = {5, 19},
    [A64_RELATIVE_PAGE] = {5, 19},
};

static bool is_conditional_branch(uint32_t word)
{
    return (word & 0xff000000) == 0x54000000;
}

enum a64_relative_form a64_relative_form(uint32_t word)
{
    if ((word & 0x7c000000) == 0x14000000)
        return A64_RELATIVE_JUMP;
    if (is_conditional_branch(word) || (word & 0x7e000000) == 0x34000000)
        return A64_RELATIVE_BRANCH;
    if ((word & 0x7e000000) == 0x36000000)
        return A64_RELATIVE_TEST;
    if ((word & 0x7e000000) == 0x74000000)
        return A64_RELATIVE_COMPARE;
    if ((word & 0x3b000000) == 0x18000000)
        return A64_RELATIVE_LITERAL;
    if ((word & 0x1f000000) == 0x10000000)
        return word >> 31 ? A64_RELATIVE_PAGE : A64_RELATIVE_ADDRESS;
    return A64_ABSOLUTE;
}

/* adr and adrp keep the two lowest bits of their distance apart from the rest. */
uint64_t a64_relative_target(uint32_t word, uint64_t address)
{
    enum a64_relative_form form = a64_relative_form(word);
    struct distance_field field = distance_fields[form];
    uint64_t distance = a64_signed_field(word, field.lowest, field.bits) * A64_SIZE;
    if (form >= A64_RELATIVE_ADDRESS)
        distance += a64_field(word, 29, 2);
    return form == A64_RELATIVE_PAGE ? ((address >> A64_PAGE_BITS) + distance) << A64_PAGE_BITS
                                     : address + distance;
}

bool a64_retarget(uint32_t *word, uint64_t address, uint64_t target)
{
    enum a64_relative_form form = a64_relative_form(*word);
    struct distance_field field = distance_fields[form];
    unsigned unit = form == A64_RELATIVE_PAGE ? A64_PAGE_BITS : 0;
    uint32_t distance = (target >> unit) - (address >> unit);
    uint32_t mask = ((1U << field.bits) - 1) << field.lowest;
    uint32_t changed = (*word & ~mask) | (distance >> 2 << field.lowest & mask);
    if (form >= A64_RELATIVE_ADDRESS)
        changed = (changed & ~(3U << 29)) | (distance & 3) << 29;
    if (form == A64_ABSOLUTE || a64_relative_target(changed, address) != target)
        return false;
    *word = changed;
    return true;
}

static void summarize_relative(struct instruction *instruction, enum a64_relative_form form)
{
    uint32_t word = instruction->encoding.word;
    if (form == A64_RELATIVE_PAGE)
        return;
    instruction->target = a64_relative_target(word, instruction->address);
    if (form == A64_RELATIVE_ADDRESS)
        instruction->flags = INSTRUCTION_ADDRESS | INSTRUCTION_RELATIVE;
    else if (form == A64_RELATIVE_LITERAL)
        instruction->flags = INSTRUCTION_RELATIVE;
    else if (form == A64_RELATIVE_JUMP)
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
    else if (is_conditional_branch(word) && a64_field(word, 0, 4) >= ALWAYS)
        instruction->flow = FLOW_JUMP;
    else
        instruction->flow = FLOW_BRANCH;
}

static void summarize_indirect(struct instruction *instruction)
{
    static const enum flow flows[] = {FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL, FLOW_RETURN};
    unsigned kind = a64_field(instruction->encoding.word, 21, 3);
    instruction->flow = kind < COUNT_OF(flows) ? flows[kind] : FLOW_HALT;
    instruction->flags = kind < COUNT_OF(flows) ? 0 : INSTRUCTION_UNLIKELY;
}

static void summarize_exception(struct instruction *instruction)
{
    uint32_t kind = instruction->encoding.word & 0xffe0001f;
    bool is_system_call = kind == 0xd4000001, is_breakpoint = kind == 0xd4200000;
    instruction->flow = is_system_call ? FLOW_NEXT : FLOW_HALT;
    instruction->flags = INSTRUCTION_NO_STEP | (is_system_call  ? INSTRUCTION_SYSTEM_CALL
                                                : is_breakpoint ? 0
                                                                : INSTRUCTION_UNLIKELY);
}

/* The kernel restarts a copy or a fill of Armv8.8 by stepping back over its three instructions.
   The signing of Armv9.5 mixes in the address of the instruction that does it. */
static bool is_fixed(uint32_t word)
{
    return (word & 0x3b200c00) == 0x19000400 || (word & 0xfffffbff) == 0xdac1a3fe ||
           (word & 0xffc0001f) == 0xf380001f || word == 0xd50324ff;
}

struct instruction a64_summarize(uint32_t word, uint64_t address)
{
    struct instruction instruction = {.address = address, .length = A64_SIZE, .encoding = {word}};
    enum a64_relative_form form = a64_relative_form(word);
    unsigned group = a64_field(word, 25, 4);
    if (form != A64_ABSOLUTE) {
        summarize_relative(&instruction, form);
    } else if ((word & 0xfe1f0000) == 0xd61f0000) {
        summarize_indirect(&instruction);
    } else if ((word & 0xff000000) == 0xd4000000) {
        summarize_exception(&instruction);
    } else if ((word & 0xffc0001f) == 0x5500001f) { /* retaasppc */
        instruction.flow = FLOW_RETURN;
        instruction.flags = INSTRUCTION_FIXED;
    } else if ((group == 0 && !(word >> 31)) || group == 1 || group == 3) {
        instruction.flow = FLOW_HALT;
        instruction.flags = INSTRUCTION_UNLIKELY | INSTRUCTION_NO_STEP |
                            (word ? 0 : INSTRUCTION_FILLER | INSTRUCTION_STOPS);
    } else if (word == A64_NOP) {
        instruction.flags = INSTRUCTION_FILLER;
    } else if (a64_is_bti(word) || a64_signs_link(word)) {
        instruction.flags = INSTRUCTION_LANDING;
    } else if (is_fixed(word)) {
        instruction.flags = INSTRUCTION_FIXED;
    }
    return instruction;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction)
{
    uint32_t word;
    if (size < sizeof word || address % A64_SIZE)
        return false;
    memcpy(&word, bytes, sizeof word);
    *instruction = a64_summarize(word, address);
    return true;
}

bool a64_word_at(const struct binary *binary, uint64_t address, uint32_t *word)
{
    size_t size;
    const uint8_t *bytes = address % A64_SIZE ? NULL : binary_bytes(binary, address, &size);
    if (!bytes || size < sizeof *word)
        return false;
    memcpy(word, bytes, sizeof *word);
    return true;
}

/* The page that the straight run of code before `address` leaves in a register, or 0. */
static uint64_t page_in(const struct binary *binary, uint64_t address, unsigned number)
{
    uint32_t word;
    for (unsigned count = 0; count < FARTHEST_PAGE; count++) {
        if (!a64_word_at(binary, address -= A64_SIZE, &word))
            break;
        struct instruction earlier = a64_summarize(word, address);
        if (instruction_ends_flow(&earlier) ||
            (instruction_is_call(&earlier) && number < A64_FIRST_PRESERVED))
            break;
        if (a64_operation_of(word).writes & a64_bit(number))
            return a64_relative_form(word) == A64_RELATIVE_PAGE ? a64_relative_target(word, address)
                                                                : 0;
    }
    return 0;
}

static void complete_address(const struct binary *binary, struct instruction *instruction)
{
    uint32_t word = instruction->encoding.word;
    bool adds = (word & 0xffc00000) == 0x91000000, accesses = (word & 0x3b000000) == 0x39000000;
    unsigned base = a64_field(word, 5, 5);
    uint64_t page =
        (adds || accesses) && base < A64_FP ? page_in(binary, instruction->address, base) : 0;
    if (!page)
        return;
    instruction->target = page + a64_operation_of(word).constant;
    instruction->flags |= adds ? INSTRUCTION_ADDRESS : INSTRUCTION_RELATIVE;
}

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
    uint32_t word;
    if (!a64_word_at(binary, address, &word))
        return false;
    *instruction = a64_summarize(word, address);
    complete_address(binary, instruction);
    return true;
}

/* arm64 has no retpolines. */
bool instruction_is_disguised_jump(const struct binary *binary, const struct instruction *call)
{
    (void)binary, (void)call;
    return false;
}

/* Neither gcc nor clang has -fsplit-stack for arm64. */
bool instruction_grows_stack(const struct binary *binary, const struct instruction *call,
                             uint64_t previous)
{
    (void)binary, (void)call, (void)previous;
    return false;
}

/* The check loads the goroutine's guard, and ends by branching if the stack is not above that. */
uint64_t go_after_stack_check(const struct binary *binary, uint64_t entry)
{
    uint32_t word;
    if (!a64_word_at(binary, entry, &word))
        return entry;
    struct a64_operation load = a64_operation_of(word);
    if (load.kind != A64_LOAD || load.source != GOROUTINE ||
        (load.constant != GO_STACK_GUARD && load.constant != GO_STACK_GUARD + sizeof(uint64_t)))
        return entry;
    INSTRUCTION_EACH (each, binary, entry, entry + LONGEST_STACK_CHECK * A64_SIZE) {
        word = each.encoding.word;
        if (is_conditional_branch(word) && a64_field(word, 0, 4) == LOWER_OR_SAME)
            return instruction_end(&each);
        if (each.flow != FLOW_NEXT && each.flow != FLOW_BRANCH)
            break;
    }
    return entry;
}
